"""A classifier's last steps, from logits to probabilities and labels, which are left off."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.formats._onnx._affine import linear_model
from ivtheory.formats._onnx._call import Call, Operator, Result, checked_axis
from ivtheory.formats._onnx._folding import SOURCES
from ivtheory.formats._onnx._selection import SELECTIONS
from ivtheory.formats._onnx._tensors import element_type
from ivtheory.formats._onnx._values import Constant, Head, Mask, Signal, Switch, Unusable, is_real

UNFINISHED = ("complement", "sum")
"""Kinds of head that are only a step towards probabilities, and no output themselves."""

_RESHAPES = {"Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
_PICKS = {"ArrayFeatureExtractor", "Gather", "Slice"}
_THRESHOLDS = {"Binarizer", "Greater", "GreaterOrEqual", "Round"}
_LABEL_STEPS = {"Cast", "CategoryMapper", "LabelEncoder", *_RESHAPES, *_PICKS}
# A segmentation model may go on to count the pixels whose label is right.
_LABEL_STEPS |= {"Equal", "OneHot", "ReduceSum"}


def _start(call: Call) -> Head:
    call.ignore("keepdims", "select_last_index")
    logits = call.tensor(0)
    assert isinstance(logits, Signal)
    if call.operator == "Sigmoid":
        return Head(logits, call.label, "sigmoid")
    is_split = not _compares_all(call, logits.shape)
    if call.operator == "ArgMax":
        return Head(logits, call.label, "label")
    return Head(logits, call.label, "softmax", call.operator == "LogSoftmax", is_split)


def _compares_all(call: Call, shape: tuple[int, ...]) -> bool:
    """False if a sample's scores are compared in groups, as those of each pixel are.

    An axis that does not run over classes is refused, as the largest logit would not be the label.
    """
    axis = checked_axis(call.attribute("axis"), len(shape))
    is_flattened = call.operator != "ArgMax" and call.schema.since_version < 13
    count = math.prod(shape[axis:]) if is_flattened else shape[axis]
    per_sample = math.prod(shape[1:] or shape)
    # The first axis is the batch, except in a lone vector of scores or a lone image of them.
    has_batch = len(shape) > 1 and sum(length > 1 for length in shape[1:]) < 2
    if count == 1 < per_sample or (axis == 0 and shape[0] > 1 and has_batch):
        raise IVTheoryError(
            f"its axis {axis} of the shape {shape} does not run over the classes of one sample; "
            "export the model with the classes' axis there, or without this step"
        )
    return count == per_sample


def _require_largest_logit(call: Call, head: Head) -> None:
    """The largest score must belong to the largest logit."""
    if _compares_all(call, head.logits.shape) and head.is_split:
        raise IVTheoryError(
            "it compares the scores of separate softmaxes, so its label is not that of the largest "
            "logit; export the model without it"
        )


def _linear_classifier(call: Call) -> list[Result]:
    call.ignore("multi_class")
    call.choice("post_transform", "NONE", "SOFTMAX", "LOGISTIC")
    scores = linear_model(call)
    listed = call.attribute("classlabels_strings", []) + call.attribute("classlabels_ints", [])
    label = Head(scores, call.label, "label", classes=_class_names(listed))
    is_raw = call.attribute("post_transform") == "NONE"
    return [label, scores if is_raw else Head(scores, call.label, "scores")]


def _zip_map(call: Call) -> Result:
    call.ignore("classlabels_int64s", "classlabels_strings")
    return call.tensor(0)


def follow_head(call: Call) -> Result | list[Result] | None:
    """The result of a node that reads a head, or None if the node makes more of it than a head."""
    heads = [value for value in call.inputs if isinstance(value, Head)]
    head, operator = heads[0], call.operator
    if any(isinstance(value, Signal | Mask | Switch) for value in call.inputs):
        return None
    if operator != "Equal" and any(isinstance(value, Unusable) for value in call.inputs):
        return None
    if head.kind == "label":
        return _passed(call, _looked_up(call, head)) if operator in _LABEL_STEPS else None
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
    # The scores of a binary classifier are two for one logit, so a pick would lose its sign.
    if operator in _RESHAPES or (operator in _PICKS and head.kind != "scores"):
        call.inputs[0] = head.logits
        kept = _with_logits(head, SELECTIONS[operator](call))
        # One class's logit does not determine its softmax, so only sigmoids may be picked from.
        is_whole = kept is not None and np.isin(head.logits.units, kept.logits.units).all()
        return kept if is_whole or head.kind == "sigmoid" else None
    if operator == "Cast":
        return _passed(call, head) if is_real(element_type(call.attribute("to"))) else None
    if operator in _THRESHOLDS:
        _require_sign_of_logit(call, head)
    if operator == "ArgMax":
        _require_largest_logit(call, head)
    if operator == "ArgMax" or operator in _THRESHOLDS:
        return _passed(call, replace(head, kind="label"))
    if operator in ("Log", "Normalizer") and not head.is_logarithm:
        return _passed(call, replace(head, kind="scores", is_logarithm=operator == "Log"))
    return _passed(call, head) if operator == "ZipMap" else None


def _require_sign_of_logit(call: Call, head: Head) -> None:
    """A label may be left off only if it changes where the logits' own label does."""
    if call.operator == "Round":
        levels = np.array(0.5)
    elif call.operator == "Binarizer":
        levels = np.array(call.attribute("threshold"))
    else:
        levels = call.constant(1).array
    shape = head.logits.shape
    if head.kind != "sigmoid" or math.prod(shape[1:] or shape) != 1:
        raise IVTheoryError(
            "a threshold is read only after one sigmoid, as otherwise its labels are not those of "
            "the largest logit; export the model without it"
        )
    if (levels != 0.5).any():
        raise IVTheoryError(
            f"its threshold t is {float(levels[levels != 0.5][0]):.6g}, not 0.5, so the label does "
            "not change where the logit is 0; subtract log(t / (1 - t)) from the last bias, and "
            "export the model with a threshold of 0.5, or none"
        )


def _looked_up(call: Call, head: Head) -> Head:
    """The label, with the names of the classes if this node looks them up."""
    table = call.inputs[0]
    if call.operator in _PICKS and isinstance(table, Constant) and not head.classes:
        return replace(head, classes=_class_names(table.array.ravel().tolist()))
    return head


def _class_names(labels: Sequence[object]) -> tuple[str, ...]:
    """Nothing if each class is labelled by its own number, or if two have one label."""
    names = tuple(
        label.decode(errors="replace") if isinstance(label, bytes) else str(label)
        for label in (int(x) if isinstance(x, int | float) and x % 1 == 0 else x for x in labels)
    )
    is_plain = names == tuple(map(str, range(len(names))))
    return () if is_plain or len(set(names)) < len(names) else names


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
    is_logarithm = any(head.is_logarithm for head in heads)
    joined = replace(
        heads[0], kind="scores", is_logarithm=is_logarithm, is_split="softmax" in kinds
    )
    return _with_logits(joined, SELECTIONS["Concat"](call))


HEADS: dict[str, Operator] = {
    "ArgMax": _start,
    "LinearClassifier": _linear_classifier,
    "LogSoftmax": _start,
    "Sigmoid": _start,
    "Softmax": _start,
    "ZipMap": _zip_map,
}
