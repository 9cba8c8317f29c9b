"""Exact checks of what Lipschitz-bounded ReLU networks can and cannot compute."""

import importlib as _importlib
import typing as _typing

from ivtheory import examples
from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import (
    PiecewiseLinear,
    StepFunction,
    intrinsic_variability,
    maximum,
    minimum,
    total_variation,
)
from ivtheory.networks import Network, NetworkStack, maxmin_network
from ivtheory.restriction import BatchResult, batch_variability, restrict, trace

__version__ = "0.3.0"

__all__ = [
    "Attack",
    "Averages",
    "BatchResult",
    "Best",
    "Bound",
    "Certificates",
    "Chord",
    "Claim",
    "Comparison",
    "Dataset",
    "Discovery",
    "Fit",
    "IVTheoryError",
    "LimitError",
    "MinMaxFit",
    "Network",
    "NetworkStack",
    "PiecewiseLinear",
    "Proof",
    "RationalArray",
    "Result",
    "Separation",
    "SeparationClassifier",
    "Separator",
    "StepFunction",
    "Sweep",
    "Training",
    "attack",
    "batch_variability",
    "best_fit",
    "best_radius",
    "certify",
    "check",
    "class_separation",
    "conjecture",
    "discover",
    "examples",
    "fit_min_max",
    "from_torch",
    "intrinsic_variability",
    "least_bound",
    "least_fit_bound",
    "lipschitz_bound",
    "load_box",
    "load_dataset",
    "load_line",
    "load_network",
    "load_point",
    "maximize",
    "maximum",
    "maxmin_network",
    "minimum",
    "replay",
    "restrict",
    "save_network",
    "steepest_slope",
    "sweep",
    "synthesize",
    "total_variation",
    "trace",
    "train",
    "variability_ceilings",
]

if _typing.TYPE_CHECKING:
    from ivtheory.bounds import (
        Attack,
        Certificates,
        Chord,
        attack,
        certify,
        lipschitz_bound,
        steepest_slope,
        variability_ceilings,
    )
    from ivtheory.claims import Claim, Comparison, conjecture
    from ivtheory.data import Dataset, load_box, load_dataset, load_line, load_point
    from ivtheory.formats import from_torch, load_network, save_network
    from ivtheory.linalg import Bound, RationalArray
    from ivtheory.proving import Proof
    from ivtheory.search import (
        Averages,
        Best,
        Discovery,
        Result,
        Sweep,
        check,
        discover,
        maximize,
        replay,
        sweep,
    )
    from ivtheory.separation import Separation, SeparationClassifier, class_separation
    from ivtheory.synthesis import (
        Fit,
        MinMaxFit,
        Separator,
        best_fit,
        best_radius,
        fit_min_max,
        least_bound,
        least_fit_bound,
        synthesize,
    )
    from ivtheory.training import Training, train
else:
    # The rest loads on first use, so that `import ivtheory` needs none of the slow libraries.
    def __getattr__(name: str) -> object:
        if name in ("lessons", "plots", "strategies"):
            return _importlib.import_module(f"ivtheory.{name}")
        if name in __all__:
            for home in (
                "linalg",
                "bounds",
                "synthesis",
                "data",
                "separation",
                "formats",
                "claims",
                "proving",
                "search",
                "training",
            ):
                package = _importlib.import_module(f"ivtheory.{home}")
                if name in package.__all__:
                    globals()[name] = getattr(package, name)
                    return globals()[name]
        raise AttributeError(f"module 'ivtheory' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "lessons", "plots", "strategies"]
