"""Files to and from networks."""

from ivtheory.formats._json import network_from_json, network_to_json
from ivtheory.formats._models import load_network, save_network

__all__ = [
    "load_network",
    "network_from_json",
    "network_to_json",
    "save_network",
]
