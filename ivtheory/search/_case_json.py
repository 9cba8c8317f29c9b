"""The values of a case, to and from JSON with no rounding.

None, a bool, text, a list and an int up to 2^53 stand for themselves. The others are tagged:

    a larger int      {"integer": "..."}
    Fraction          {"rational": "1/3"}
    float             {"float": "inf"}
    tuple             {"tuple": [...]}
    dict              {"dict": {...}}, whose keys must be text
    PiecewiseLinear   {"function": {"points": [["0", "1/2"]], "left_slope": "0",
                                    "right_slope": "1"}}
    Network           {"network": {...}}, with the members of a network file
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Extended, PiecewiseLinear, exact_text, to_fraction
from ivtheory.formats import network_from_json, network_to_json
from ivtheory.networks import Network

_MAX_DEPTH = 50


def number_text(value: Extended) -> str:
    return str(value) if isinstance(value, float) else exact_text(value)


def write_value(value: object) -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        whole = int(value)
        return whole if abs(whole) <= 2**53 else {"integer": exact_text(whole)}
    if isinstance(value, Fraction):
        return {"rational": exact_text(value)}
    if isinstance(value, float):
        return {"float": repr(float(value))}
    if isinstance(value, PiecewiseLinear):
        points = [[exact_text(t), exact_text(value(t))] for t in value.knots or (Fraction(0),)]
        left, right = exact_text(value.slopes[0]), exact_text(value.slopes[-1])
        return {"function": {"points": points, "left_slope": left, "right_slope": right}}
    if isinstance(value, Network):
        return {"network": network_to_json(value)}
    if type(value) is list:
        return [write_value(item) for item in value]
    if type(value) is tuple:
        return {"tuple": [write_value(item) for item in value]}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"dict": {key: write_value(item) for key, item in value.items()}}
    raise IVTheoryError(
        f"cannot save {show(value)}, of type {type(value).__name__}: a saved case holds numbers, "
        "text, functions and networks, and plain lists, tuples and dicts of them"
    )


def read_value(value: object, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        raise IVTheoryError(f"a value is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, list):
        return [read_value(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [("rational", text)]:
            return to_fraction(text, "a rational")
        case [("integer", text)] if (number := to_fraction(text, "an integer")).denominator == 1:
            return int(number)
        case [("float", str(text))]:
            return _read_float(text)
        case [("function", dict(body))] if body.keys() == {"points", "left_slope", "right_slope"}:
            return PiecewiseLinear(**body)
        case [("network", body)]:
            return network_from_json(body)
        case [("tuple", list(items))]:
            return tuple(read_value(item, depth + 1) for item in items)
        case [("dict", dict(members))]:
            return {key: read_value(item, depth + 1) for key, item in members.items()}
    raise IVTheoryError(f"{show(value)} is no value that a case can hold")


def _read_float(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise IVTheoryError(f"{show(text)} is not a float") from None
    if math.isinf(number) and "inf" not in text.lower():
        raise IVTheoryError(f"{show(text)} is too large for a float")
    return number
