"""What the claims about networks share: their hypotheses, checked, and the ceiling on I."""

import math
from fractions import Fraction

from ivtheory._support import IVTheoryError
from ivtheory.algebra import PiecewiseLinear, slope_variability
from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.networks import Network, as_vector, describe, relu_layers, require_network
from ivtheory.restriction import restrict

NORM_NAMES = {1: "k_1", 2: "k_2", math.inf: "k_inf"}


# A replayed case may have been edited. Outside a claim's hypotheses it is refused, as it would
# otherwise pass for a counterexample.
def require(condition: object, hypothesis: str) -> None:
    if not condition:
        raise IVTheoryError(f"the claim needs {hypothesis}")


def require_relu(net: Network, *, shallow: bool = False) -> None:
    hidden = len(relu_layers(require_network(net)) or ()) - 1
    count = "one hidden layer" if shallow else "a hidden layer"
    require(
        hidden == 1 if shallow else hidden >= 1,
        f"a ReLU chain with {count}, but the net is {describe(net)}",
    )


def require_unit(net: Network, direction: object, p: float) -> None:
    require(p in NORM_NAMES, "p to be 1, 2 or inf")
    sizes = abs(as_vector(direction, require_network(net).input_size, "direction")).fractions()
    length = max(sizes) if p == math.inf else sum(sizes ** int(p))
    require(length == 1, f"a direction whose {p}-norm is 1")


def along(net: Network, point: object, direction: object, p: float = math.inf) -> PiecewiseLinear:
    """The one output along a line whose direction has p-norm 1."""
    require_unit(net, direction, p)
    require(net.output_size == 1, "a net with one output")
    return restrict(net, point, direction)[0]


def of_one_input(net: Network) -> PiecewiseLinear:
    return along(net, [0], [1])


def bound(net: Network, method: str = "atomic") -> Fraction:
    """The bound for p = inf, which is exact."""
    return lipschitz_bound(net, method).value


def ceiling(h: PiecewiseLinear, value: object, label: str) -> Comparison:
    return Comparison(
        slope_variability(h), "<=", value, labels=("I(h')", label), functions={"h": h}
    )


def slope_limit(h: PiecewiseLinear, value: object, label: str) -> Comparison:
    return Comparison(
        h.lipschitz_constant(), "<=", value, labels=("steepest slope", label), functions={"h": h}
    )
