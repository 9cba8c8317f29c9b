"""Work that outputs and calls share, kept for as long as its network lives."""

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from ivtheory.networks import Network

_Function = TypeVar("_Function", bound=Callable[..., Any])


def per_network(function: _Function) -> _Function:
    """Remember the result for a network and further arguments. It must not hold the network."""
    # Keyed by identity, as hashing a network reads every weight.
    results: dict[int, dict[Hashable, Any]] = {}

    @functools.wraps(function)
    def remembered(net: Network, *arguments: Hashable) -> Any:
        if id(net) not in results:
            results[id(net)] = {}
            weakref.finalize(net, results.pop, id(net), None)
        known = results[id(net)]
        if arguments not in known:
            known[arguments] = function(net, *arguments)
        return known[arguments]

    return cast("_Function", remembered)
