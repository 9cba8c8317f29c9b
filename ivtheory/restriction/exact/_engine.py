"""What the exact engines share: they take one line at a time, and may give it up."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network
from ivtheory.restriction._job import Engine, Functions, Job

Line = tuple[RationalArray, RationalArray]
"""The point and the direction, each as one row."""


class Declined(Exception):
    """This line has turned out too much for this engine, or for the work allowed."""


class ExactEngine(Engine):
    def settle(self, job: Job, lines: Indices) -> None:
        for index in lines.tolist():
            line = job.points[index : index + 1], job.directions[index : index + 1]
            with suppress(Declined):
                job.record_functions(index, self.follow(job.network(index), line, job))
                job.is_open[index] = False

    @abstractmethod
    def follow(self, net: Network, line: Line, job: Job) -> Sequence[Functions]:
        """What `Job.record_functions` takes."""
