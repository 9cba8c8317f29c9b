"""Which output of a network each label stands for."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from ivtheory._support import IVTheoryError, did_you_mean, show
from ivtheory.algebra import Floats
from ivtheory.data._labels import Labels
from ivtheory.networks import Network

_ADVICE = (
    "List the network's classes in the order of its outputs, as in --classes ant,bee,fly (in "
    "Python, classes=[...])"
)
_ROWS_COMPARED = 100


def require_classes(classes: str | Sequence[object]) -> tuple[str, ...]:
    """Names from a list, or from text with commas between them."""
    if not isinstance(classes, str | Sequence | np.ndarray):
        raise IVTheoryError(f"classes={show(classes)} must be a list of names, in order")
    listed = classes.split(",") if isinstance(classes, str) else classes
    names = tuple(unicodedata.normalize("NFKC", str(name)).strip() for name in listed)
    if len(names) < 2 or not all(names) or len(set(names)) < len(names):
        raise IVTheoryError(f"the classes {show(classes)} must be two or more different names")
    return names


def renumbered(labels: Labels, names: Sequence[str], classes: Sequence[str]) -> Labels:
    """Each label's place in `classes`. With no `names`, the labels were numbers in their file."""
    present, places = np.unique(labels, return_inverse=True)
    words = [names[n] if 0 <= n < len(names) else str(n) for n in present.tolist()]
    if not names and not any(name.lstrip("-").isdecimal() for name in classes):
        return labels
    numbers = {name: number for number, name in enumerate(classes)}
    for word in words:
        if word not in numbers:
            raise IVTheoryError(
                f"the label {show(word)} is none of the classes {show(list(classes))}"
                f"{did_you_mean(word, classes, ' (did you mean {}?)')}. If they are named "
                "otherwise here, list those names in order with --classes (in Python, classes=)"
            )
    return np.array([numbers[word] for word in words], dtype=np.int64)[places]


def require_output_for_each(classes: Sequence[str], net: Network) -> None:
    if len(classes) != (count := max(net.output_size, 2)):
        raise IVTheoryError(
            f"the network has {count:,} classes, so it cannot be matched with the {len(classes):,} "
            f"named here, {show(list(classes))}. {_ADVICE}"
        )


def require_sorted_order(
    net: Network, inputs: Floats, labels: Labels, names: Sequence[str]
) -> None:
    """A network that does not name its classes must show that it has them in sorted order.

    It does if it gives each class's own output to most of that class's samples.
    """
    require_output_for_each(names, net)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    for label, name in enumerate(names):
        rows = shuffled[labels[shuffled] == label][:_ROWS_COMPARED]
        scores = net(inputs[rows])
        answers = scores.argmax(axis=1) if net.output_size > 1 else scores[:, 0] > 0
        if 2 * np.count_nonzero(answers == label) <= len(rows):
            raise IVTheoryError(
                "the network does not name its classes, and its answers for the class "
                f"{show(name)} do not bear out the sorted order. {_ADVICE}"
            )
