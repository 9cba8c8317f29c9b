"""Files to and from networks."""

from ivtheory.formats._json import network_from_json, network_to_json
from ivtheory.formats._models import load_network, save_network
from ivtheory.formats._torch import from_torch

__all__ = [
    "from_torch",
    "load_network",
    "network_from_json",
    "network_to_json",
    "save_network",
]
