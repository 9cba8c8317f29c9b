"""A classifier's last steps, from logits to probabilities and labels, which are left off."""

from dataclasses import replace

import numpy as np

from ivtheory.formats._onnx._affine import linear_model
from ivtheory.formats._onnx._call import Call, Operator, Result
from ivtheory.formats._onnx._folding import SOURCES
from ivtheory.formats._onnx._selection import SELECTIONS
from ivtheory.formats._onnx._tensors import element_type
from ivtheory.formats._onnx._values import Constant, Head, Mask, Signal, Unusable, is_real

UNFINISHED = ("complement", "sum")
"""Kinds of head that are only a step towards probabilities, and no output themselves."""

_RESHAPES = {"Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
_PICKS = {"ArrayFeatureExtractor", "Gather", "Slice"}
_LABEL_STEPS = {"Cast", "CategoryMapper", "LabelEncoder", *_RESHAPES, *_PICKS}
# A segmentation model may go on to count the pixels whose label is right.
_LABEL_STEPS |= {"Equal", "OneHot", "ReduceSum"}


def _start(call: Call) -> Head:
    call.ignore("axis", "keepdims", "select_last_index")
    logits = call.tensor(0)
    assert isinstance(logits, Signal)
    if call.operator == "ArgMax":
        return Head(logits, call.label, "label")
    return Head(logits, call.label, "sigmoid" if call.operator == "Sigmoid" else "softmax")


def _linear_classifier(call: Call) -> list[Result]:
    call.ignore("classlabels_ints", "classlabels_strings", "multi_class")
    call.choice("post_transform", "NONE", "SOFTMAX", "LOGISTIC")
    scores = linear_model(call)
    label = Head(scores, call.label, "label")
    is_raw = call.attribute("post_transform") == "NONE"
    return [label, scores if is_raw else Head(scores, call.label, "scores")]


def _zip_map(call: Call) -> Result:
    call.ignore("classlabels_int64s", "classlabels_strings")
    return call.tensor(0)


def follow_head(call: Call) -> Result | list[Result] | None:
    """The result of a node that reads a head, or None if the node makes more of it than a head."""
    heads = [value for value in call.inputs if isinstance(value, Head)]
    head, operator = heads[0], call.operator
    if any(isinstance(value, Signal | Mask) for value in call.inputs):
        return None
    if operator != "Equal" and any(isinstance(value, Unusable) for value in call.inputs):
        return None
    if head.kind == "label":
        return _passed(call, head) if operator in _LABEL_STEPS else None
    if operator in ("Shape", "Size"):
        call.inputs[0] = head.logits
        return SOURCES[operator](call)
    if operator == "Concat" and len(heads) == len(call.inputs):
        return _joined(call, heads)
    if operator == "Sub":
        one = call.inputs[0]
        is_one = isinstance(one, Constant) and bool((one.array == 1).all())
        return replace(head, kind="complement") if is_one and head.kind == "sigmoid" else None
    if call.inputs[0] is not head or head.kind in UNFINISHED:
        return None
    if len(heads) > 1:
        is_normalizing = operator == "Div" and heads[1].kind == "sum"
        is_own_sum = is_normalizing and heads[1].logits is head.logits
        return replace(head, kind="scores") if is_own_sum else None
    if operator in ("Abs", "ReduceSum") and head.kind == "sigmoid":
        return _passed(call, head if operator == "Abs" else replace(head, kind="sum"))
    if operator in _RESHAPES or operator in _PICKS:
        call.inputs[0] = head.logits
        kept = _with_logits(head, SELECTIONS[operator](call))
        # One class's logit does not determine its softmax, so only sigmoids may be picked from.
        is_whole = kept is not None and np.isin(head.logits.units, kept.logits.units).all()
        return kept if is_whole or head.kind == "sigmoid" else None
    if operator == "Cast":
        return _passed(call, head) if is_real(element_type(call.attribute("to"))) else None
    if operator in ("ArgMax", "Binarizer", "Greater", "GreaterOrEqual", "Round"):
        return _passed(call, replace(head, kind="label"))
    if operator in ("Log", "Normalizer"):
        return _passed(call, replace(head, kind="scores"))
    return _passed(call, head) if operator == "ZipMap" else None


def _passed(call: Call, head: Head) -> Head:
    call.unread.clear()
    return head


def _with_logits(head: Head, logits: object) -> Head | None:
    return replace(head, logits=logits) if isinstance(logits, Signal) else None


def _joined(call: Call, heads: list[Head]) -> Head | None:
    kinds = [head.kind for head in heads]
    if kinds == ["complement", "sigmoid"]:
        is_pair = np.array_equal(heads[0].logits.units, heads[1].logits.units)
        return _passed(call, replace(heads[1], kind="scores")) if is_pair else None
    if not set(kinds) <= {"sigmoid", "softmax"}:
        return None
    call.inputs[:] = [head.logits for head in heads]
    return _with_logits(replace(heads[0], kind="scores"), SELECTIONS["Concat"](call))


HEADS: dict[str, Operator] = {
    "ArgMax": _start,
    "LinearClassifier": _linear_classifier,
    "LogSoftmax": _start,
    "Sigmoid": _start,
    "Softmax": _start,
    "ZipMap": _zip_map,
}
