"""Min-max networks, which are 1-Lipschitz in the max-norm whatever their offsets are."""

import numpy as np

from ivtheory.linalg import Indices, Matrix, RationalArray
from ivtheory.networks import Affine, Input, Network, Pool


def min_max_network(
    inputs: int, terms: Indices, offsets: object, lengths: Indices, owners: Indices
) -> Network:
    """f_c(x) = -min over the units of class c, of the maximum of the unit's terms.

    Term i is s[terms[i]] + offsets[i], where s = (x, -x). Unit j has the next lengths[j] terms, and
    is of class owners[j]. Every class needs a unit.
    """
    units = len(lengths)
    picks = Matrix.from_selection(terms % inputs, inputs, np.where(terms < inputs, 1, -1))
    negation = Matrix.from_selection(np.arange(units), units, np.full(units, -1))
    nodes = (
        Input(inputs),
        Affine((0,), (picks,), RationalArray.of(offsets)),
        Pool(1, np.arange(len(terms)), np.append(0, lengths.cumsum())),
        Affine((2,), (negation,), RationalArray.of(np.zeros(units))),
        Pool(3, np.argsort(owners, kind="stable"), np.append(0, np.bincount(owners).cumsum())),
    )
    return Network(nodes)
