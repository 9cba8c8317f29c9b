"""Whether a fixed leading axis is a batch: the same function of each row, and of that row alone."""

import numpy as np
from numpy.typing import NDArray

from ivtheory.formats._lowering._tape import Bend, Fixed, Scale, Tape, Units

_Hashes = NDArray[np.uint64]


def is_batched(tape: Tape, inputs: Units, outputs: Units) -> bool:
    """`inputs` and `outputs` have a row for each supposed sample.

    Each unit gets the range of rows that it reads, and a hash of how it is computed from them.
    """
    count, samples = tape.starts[-1], np.arange(len(inputs))[:, None]
    first, last = np.full(count, len(inputs), np.int32), np.full(count, -1, np.int32)
    hashes = np.zeros(count, np.uint64)
    first[inputs] = last[inputs] = samples
    hashes[inputs] = _positions(inputs.shape[1])
    for index, step in enumerate(tape.steps[1:], start=1):
        made, operands = slice(*tape.starts[index : index + 2]), step.operands
        first[made] = first[operands].min(axis=1, initial=len(inputs)).repeat(step.width)
        last[made] = last[operands].max(axis=1, initial=-1).repeat(step.width)
        blocks = _mixed(hashes[operands] + _positions(operands.shape[1])).sum(axis=1)
        if isinstance(step.rule, Fixed | Scale):
            blocks += _mixed((step.rule.values.floats + 0.0).view(np.uint64))
        elif isinstance(step.rule, Bend):
            blocks += _mixed(step.rule.choices.astype(np.uint64))
        blocks = _mixed(_mixed(blocks) + np.uint64(index))
        hashes[made] = _mixed(blocks[:, None] + _positions(step.width)).ravel()
    return bool(
        (first[outputs] >= samples).all()
        and (last[outputs] <= samples).all()
        and (hashes[outputs] == hashes[outputs[0]]).all()
    )


def _positions(count: int) -> _Hashes:
    return _mixed(np.arange(1, count + 1, dtype=np.uint64))


def _mixed(values: _Hashes) -> _Hashes:
    """The finaliser of SplitMix64."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
