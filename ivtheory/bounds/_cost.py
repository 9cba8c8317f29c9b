"""What a pass through a network costs, for choosing how to make it and how often."""

from ivtheory.networks import Affine, Network

_EXACT_PRODUCTS = 20_000
# About this many products take the time that NumPy spends on one unit.
_DENSE_PRODUCTS, _SPARSE_PRODUCTS = 64, 4


def products(net: Network, count: int | None = None) -> int:
    """The products and units of one pass through the first `count` nodes, or all of them."""
    weights = (w for node in net.nodes[:count] if isinstance(node, Affine) for w in node.weights)
    return sum(weight.products for weight in weights) + sum(net.sizes[:count])


def is_small_job(net: Network, passes: int) -> bool:
    """Whether exact arithmetic takes no time worth saving."""
    return passes * products(net) <= _EXACT_PRODUCTS


def float_cost(net: Network) -> float:
    """The time of one point's pass in floats, counted in units."""
    weights = (w for node in net.nodes if isinstance(node, Affine) for w in node.weights)
    costs = (w.products / (_SPARSE_PRODUCTS if w.is_sparse else _DENSE_PRODUCTS) for w in weights)
    return sum(costs) + sum(net.sizes)
