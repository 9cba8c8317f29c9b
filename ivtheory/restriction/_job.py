"""What is asked of some lines, and the one interface of the engines that answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory._support import Progress
from ivtheory.algebra import Interval, PiecewiseLinear
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, NetworkStack
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._lines import Lines

Functions = tuple[PiecewiseLinear, ...]
Chunk = Indices | slice


@dataclass(eq=False)
class Job(ABC):
    """A subclass keeps the results. What an engine records of a line left open is overwritten."""

    net: Network | NetworkStack
    points: Lines | RationalArray
    directions: Lines | RationalArray
    interval: Interval
    max_pieces: int = MAX_PIECES
    per_node: bool = False
    """Whether it is about the nodes on the way, as well as the output."""
    max_work: float = math.inf
    among: int = 0
    """How many lines there are in all, if these are one batch of many."""
    threads: int = 1
    chunk_size: int | None = None
    progress: Progress = lambda done, total: None

    def __post_init__(self) -> None:
        self.is_open = np.ones(len(self.points), dtype=np.bool_)
        self.rechecked = np.zeros(len(self.points), dtype=np.bool_)

    def network(self, line: int) -> Network:
        return self.net if isinstance(self.net, Network) else self.net[line]

    @abstractmethod
    def record_functions(self, line: int, nodes: Sequence[Functions]) -> None:
        """From an exact engine: the output's units or, with `per_node`, those of every node."""


class Engine(ABC):
    is_recheck = True
    """Whether a line that comes to it has been too close a call for floats alone."""

    @abstractmethod
    def takes(self, job: Job) -> bool:
        """Whether it can work on such a job at all. Whether it should is for `_choice` to say."""

    @abstractmethod
    def settle(self, job: Job, lines: Indices) -> None:
        """Record those of these lines that it can vouch for, and close them in `job.is_open`."""
