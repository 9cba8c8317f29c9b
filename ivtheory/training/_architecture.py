"""What the training loop needs from a family of networks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ivtheory._support import Array, IVTheoryError
from ivtheory.networks import Network
from ivtheory.training._labelled import Labelled
from ivtheory.training._settings import Settings


class Schedule(NamedTuple):
    """Where a run stands: the share of its steps, and of its penalty or margin, reached so far."""

    progress: float
    strength: float


@dataclass(frozen=True)
class BatchLoss:
    value: float
    correct: int
    gradients: list[Array]
    carried: tuple[Array, ...] = ()


class Architecture(ABC):
    """A family, set up for one run.

    Adam moves the parameters. Carried arrays are handed from step to step, and checkpointed too.
    """

    fixed: ClassVar[Mapping[str, Any]] = {}
    """The settings that have only one meaningful value."""

    def __init__(self, settings: Settings, samples: Labelled) -> None:
        for name, value in self.fixed.items():
            if getattr(settings, name) != value:
                raise IVTheoryError(
                    f"the {settings.architecture} architecture trains with {name}={value}, not "
                    f"{getattr(settings, name)}"
                )
        if "penalty" in self.fixed and not settings.margin:
            raise IVTheoryError(
                f"the {settings.architecture} architecture needs a margin: the radius to certify"
            )
        self.settings, self.samples = settings, samples

    @staticmethod
    def defaults(samples: int) -> dict[str, Any]:
        """The settings that differ from those of `Settings`, for this many samples."""
        return {}

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """How many numbers of each kind a step holds."""

    @abstractmethod
    def start(self, random: np.random.Generator) -> tuple[list[Array], tuple[Array, ...]]:
        """The first parameters and carried arrays."""

    @abstractmethod
    def loss(
        self,
        parameters: Sequence[Array],
        carried: Sequence[Array],
        inputs: Array,
        labels: Array,
        schedule: Schedule,
    ) -> BatchLoss: ...

    def before_step(self, parameters: Sequence[Array], gradients: Sequence[Array]) -> None:  # noqa: B027
        """Change the gradients in place, before Adam sees them."""

    def after_step(self, parameters: Sequence[Array]) -> None:  # noqa: B027
        """Move the parameters, in place, back into the family."""

    @abstractmethod
    def finish(self, parameters: Sequence[Array], carried: Sequence[Array]) -> dict[str, Array]:
        """The arrays that `assemble` takes."""

    @staticmethod
    @abstractmethod
    def assemble(arrays: Mapping[str, Array]) -> Network: ...


def small_batch(samples: int) -> int:
    """A batch size that leaves a small data set enough steps in an epoch."""
    return min(max(samples // 50, 4), 512)
