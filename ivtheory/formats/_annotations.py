"""What a saved network holds beside its function, as JSON values. JSON and ONNX files share it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Extended, exact_text, to_fraction
from ivtheory.networks import Limits, Network

ANNOTATIONS = ("notices", "classes", "divisor", "limits", "input_shape")


def annotations_to_json(net: Network) -> dict[str, Any]:
    """The notices, and whichever of the others the network has."""
    found: dict[str, Any] = {"notices": list(net.notices)}
    if net.classes:
        found["classes"] = list(net.classes)
    if net.input_shape:
        found["input_shape"] = list(net.input_shape)
    if net.divisor is not None:
        found["divisor"] = exact_text(net.divisor)
    if net.limits is not None:
        found["limits"] = [
            [exact_text(end) if isinstance(end, Fraction) else None for end in ends]
            for ends in net.limits
        ]
    return found


def annotated(net: Network, saved: Mapping[str, Any]) -> Network:
    """The network with these annotations. Its own notices follow the saved ones."""
    classes = _strings(saved, "classes") or net.classes
    if len(set(classes)) < len(classes):
        raise IVTheoryError(f"classes is {show(list(classes))}, which names a class twice")
    divisor = to_fraction(saved["divisor"], "divisor") if "divisor" in saved else None
    if divisor is not None and divisor <= 0:
        raise IVTheoryError(f"divisor is {show(saved['divisor'])}, but must be positive")
    return replace(
        net,
        notices=(*_strings(saved, "notices"), *net.notices),
        classes=classes,
        divisor=divisor,
        input_shape=_shape(saved.get("input_shape", list(net.input_shape)), net.input_size),
        limits=_limits(saved["limits"], net.input_size) if "limits" in saved else None,
    )


def _strings(saved: Mapping[str, Any], key: str) -> tuple[str, ...]:
    texts = saved.get(key, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise IVTheoryError(f"{key} is {show(texts)}, but must be a list of strings")
    return tuple(texts)


def _shape(saved: object, size: int) -> tuple[int, ...]:
    if (
        isinstance(saved, list)
        and all(type(length) is int and 0 < length <= size for length in saved)
        and len(saved) <= 32
        and math.prod(saved or [size]) == size
    ):
        return tuple(saved)
    raise IVTheoryError(f"input_shape is {show(saved)}, but must list lengths of product {size:,}")


def _limits(saved: object, size: int) -> Limits:
    def ends(listed: list[Any], absent: float) -> tuple[Extended, ...]:
        return tuple(absent if end is None else to_fraction(end, "a limit") for end in listed)

    match saved:
        case [list(lows), list(highs)] if len(lows) == len(highs) == size:
            return ends(lows, -math.inf), ends(highs, math.inf)
    raise IVTheoryError(f"limits is {show(saved)}, but must be two lists of {size:,} numbers")
