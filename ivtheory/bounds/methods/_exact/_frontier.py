"""The cells that wait to be split, as records in one array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

_BEST_FIRST_BYTES = 2**28


class Frontier:
    """Each record has a `bound`. Those with the greatest go first, or else the latest."""

    def __init__(self, kind: np.dtype[Any]) -> None:
        self._records: Records = np.empty(0, kind)
        self._bounds, self._turns = np.empty((2, 0))
        self._turn = 0

    @property
    def ceiling(self) -> float:
        """The greatest bound, or -inf if no cell waits."""
        return float(self._bounds.max(initial=-np.inf))

    def add(self, records: Records) -> None:
        if (missing := len(records) - int(np.count_nonzero(self._bounds < 0))) > 0:
            more = max(missing, len(self._bounds) // 4)
            self._records.resize(len(self._bounds) + more, refcheck=False)
            self._bounds = np.append(self._bounds, np.full(more, -np.inf))
            self._turns = np.append(self._turns, np.zeros(more))
        places = np.flatnonzero(self._bounds < 0)[: len(records)]
        self._records[places], self._bounds[places] = records, records["bound"]
        self._turns[places[np.argsort(records["bound"])]] = self._turn + np.arange(len(records))
        self._turn += len(records)

    def first(self, count: int, *, latest: bool) -> tuple[NDArray[np.intp], Records]:
        """Places and records. Past a limit the latest always go first, which needs no more room."""
        places = np.flatnonzero(self._bounds >= 0)
        if len(places) > count:
            is_full = len(places) * self._records.itemsize > _BEST_FIRST_BYTES
            keys = (self._turns if latest or is_full else self._bounds)[places]
            places = places[np.argpartition(-keys, count)[:count]]
        return places, self._records[places]

    def drop(self, places: NDArray[np.intp], floor: float) -> None:
        """These, and all whose bound is at most the floor."""
        self._bounds[places] = self._bounds[self._bounds <= floor] = -np.inf
