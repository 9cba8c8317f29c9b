"""Exact checks of what Lipschitz-bounded ReLU networks can and cannot compute."""

from importlib import import_module as _import_module

from ivtheory import examples
from ivtheory._errors import IVTheoryError, LimitError
from ivtheory.algebra import (
    PiecewiseLinear,
    StepFunction,
    intrinsic_variability,
    maximum,
    minimum,
    total_variation,
)
from ivtheory.networks import Network, NetworkStack, maxmin_network

__version__ = "0.1.0"

__all__ = [
    "IVTheoryError",
    "LimitError",
    "Network",
    "NetworkStack",
    "PiecewiseLinear",
    "StepFunction",
    "examples",
    "intrinsic_variability",
    "maximum",
    "maxmin_network",
    "minimum",
    "total_variation",
]

# These load on first use, so that `import ivtheory` needs none of the slow libraries.
_HOMES = {
    "restriction": ("BatchResult", "batch_variability", "restrict", "trace"),
    "formats": ("load_network", "save_network", "load_dataset"),
    "bounds": ("certify", "class_separation", "lipschitz_bound"),
    "synthesis": ("least_bound", "synthesize"),
    "claims": ("Claim", "check"),
}


def __getattr__(name: str) -> object:
    if name in ("lessons", "plots", "strategies"):
        return _import_module(f"ivtheory.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(_import_module(f"ivtheory.{home}"), name)
    raise AttributeError(f"module 'ivtheory' has no attribute {name!r}")
