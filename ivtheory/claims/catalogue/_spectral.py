"""Claims about what the product of the layers' 2-norms does limit, and what it does not."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from operator import mul

from flint import fmpq_mat
from hypothesis import strategies as st

from ivtheory.algebra import slope_variability, to_fmpq, to_fraction
from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, USUAL_CASES, BuiltIn
from ivtheory.claims.catalogue._lines import along, ceiling, of_one_input, require, require_relu
from ivtheory.claims.strategies import along_lines, networks
from ivtheory.linalg import Bound, exactly, square_root
from ivtheory.networks import Network

Vector = Sequence[Fraction]

_MOST_BLOCKS = 10
_SHRINKAGES = st.sampled_from([Fraction(x) for x in ("1/4", "1/2", "1/3", "2/5", "1/100")])


def _root(count: int) -> Bound:
    return square_root(Fraction(count))


def _spectral_ceiling(net: Network, point: Vector, direction: Vector) -> Comparison:
    require_relu(net)
    *hidden, _ = net.to_weights()[0]
    if len(hidden) == 1:
        factor, label = exactly(Fraction(2)), "2 k_2"
    else:
        n = max(map(len, hidden))
        if len(hidden) == 2:
            n = fmpq_mat([[to_fmpq(x) for x in row] for row in hidden[1]]).rank()
        factor = (_root(n) + _root(2)) * _root(n ** (len(hidden) - 2))
        label = f"the ceiling for n = {n} and L = {len(hidden)}"
    limit = factor * lipschitz_bound(net, "atomic", p=2)
    return ceiling(along(net, point, direction, 2), (limit.lower, limit.value), label)


def _folding_network(dips: Vector) -> Network:
    """The composition of the blocks |y| + relu(y) - dip."""
    fold = [[1, 1], [1, -1]]
    weights = [[[1], [-1]], fold, *[[[1, 1], [-1, -1]], fold] * (len(dips) - 1), [[1, 1]]]
    inner = [bias for dip in dips[:-1] for bias in ([-dip, dip], [0, 0])]
    return Network.from_weights(weights, [[0, 0], [0, 0], *inner, [-dips[-1]]])


def _spectral_depth(dips: Vector) -> Iterator[Comparison]:
    dips = [to_fraction(dip, "a dip") for dip in dips]
    require(1 <= len(dips) <= _MOST_BLOCKS, f"1 to {_MOST_BLOCKS} dips")
    halving = dips[-1] > 0 and all(2 * later <= dip for dip, later in pairwise(dips))
    require(halving, "positive dips, each at most half of the one before")
    net, m = _folding_network(dips), len(dips)
    h, k = of_one_input(net), lipschitz_bound(net, "atomic", p=2)
    for found, stated, labels in [
        (slope_variability(h), 2 * 3**m, ("I(h')", "2 * 3^m")),
        ((k.lower**2, k.value**2), 8**m, ("k_2^2", "8^m")),
    ]:
        yield Comparison(found, "==", stated, labels=labels, functions={"h": h})


CLAIMS = (
    BuiltIn(
        "spectral-ceiling",
        "with |d|_2 = 1, I(h') <= 2 k_2 for one hidden layer, and I(h') <= (sqrt(n) + sqrt(2)) "
        "n^((L - 2)/2) k_2 for L >= 2 of width at most n; for L = 2, n may be the rank of W_2",
        source=NOT_IN_PAPER,
        strategy=along_lines(networks(), p=2),
        check=_spectral_ceiling,
        depends_on=("lemma-4.4", "lemma-4.7"),
        examples=USUAL_CASES,
        lean=("spectral_ceiling", "spectral_ceiling_shallow"),
        lean_covers="n is the width, not the rank",
    ),
    BuiltIn(
        "spectral-depth",
        "m blocks |y| + relu(y) - 4^-j, or any with positive dips that at least halve, make a net "
        "of width 2 with 2m hidden layers, I = 2 * 3^m and k_2^2 = 8^m",
        source=NOT_IN_PAPER,
        strategy={
            "dips": st.lists(_SHRINKAGES, min_size=1, max_size=5).map(
                lambda shrinkages: list(accumulate(shrinkages, mul))
            )
        },
        check=_spectral_depth,
        examples=USUAL_CASES // 2,
        lean=("spectral_depth",),
        lean_covers="that a net with these figures exists for every m",
    ),
)
