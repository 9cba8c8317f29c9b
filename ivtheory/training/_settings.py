"""Everything, apart from the data, that decides what a training run produces."""

import math
from dataclasses import dataclass, fields
from numbers import Real

from ivtheory._support import IVTheoryError, require_choice, require_integer, show

METHODS = ("atomic", "path", "paired-sdp")
_ALWAYS_NAMED = {
    "hidden",
    "method",
    "p",
    "penalty",
    "margin",
    "epochs",
    "batch_size",
    "learning_rate",
    "ramp",
    "seed",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A classifier, its loss and its schedule. The defaults are those of ReLU networks.

    The penalty or margin rises from 0 over the first `ramp` of the steps. The learning rate falls
    along a cosine. `shift` is the height and width of inputs that are images, to be moved about.
    """

    hidden: tuple[int, ...] = (500,)
    method: str = "atomic"
    p: float = math.inf
    penalty: float = 0.0
    margin: float = 0.0
    epochs: int = 10
    batch_size: int = 256
    learning_rate: float = 0.008
    ramp: float = 0.4
    seed: int = 0
    architecture: str = "relu"
    shift: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        widths = tuple(require_integer(width, "a hidden width", least=1) for width in self.hidden)
        object.__setattr__(self, "hidden", widths)
        for name, least in (("epochs", 1), ("batch_size", 1), ("seed", 0)):
            object.__setattr__(self, name, require_integer(getattr(self, name), name, least=least))
        for name in ("penalty", "margin", "learning_rate", "ramp"):
            object.__setattr__(self, name, _non_negative(getattr(self, name), name))
        if not widths:
            raise IVTheoryError("hidden is empty, but the network needs a hidden layer")
        require_choice(self.method, "method", METHODS)
        if self.p not in (2, math.inf):
            raise IVTheoryError(f"p={show(self.p)} must be 2 or inf for training")
        if self.p == 2 and self.method != "atomic":
            raise IVTheoryError(f"p=2 needs the atomic method; {self.method} trains for p=inf only")
        if self.penalty and self.margin:
            raise IVTheoryError(
                f"penalty={self.penalty:g} and margin={self.margin:g} name two losses; give one"
            )
        if not self.learning_rate:
            raise IVTheoryError("learning_rate=0 must be above 0")
        if self.ramp > 1:
            raise IVTheoryError(f"ramp={self.ramp:g} is a share of the steps, so at most 1")

    @property
    def certifying_method(self) -> str:
        """A network trained on its path bound is rescaled until its atomic bound equals that."""
        return "atomic" if self.method == "path" else self.method

    def as_text(self) -> dict[str, str]:
        """The settings in a form that survives JSON unchanged, for telling runs apart.

        Saved runs name a fixed set. Any other setting is left out at its default, so that adding
        one orphans none of them.
        """
        texts = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _ALWAYS_NAMED or value != field.default:
                texts[field.name] = (
                    ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
                )
        return texts | {"p": f"{self.p:g}"}


def _non_negative(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise IVTheoryError(f"{name}={show(value)} must be a finite number of at least 0")
    return float(value)
