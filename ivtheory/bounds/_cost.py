"""What a pass through a network costs, for choosing how to make it and how often."""

from ivtheory.networks import Network, maps_of, product_count

_EXACT_PRODUCTS = 20_000
# About this many products take the time that NumPy spends on one unit.
_PRODUCTS_PER_UNIT = 64


def is_small_job(net: Network, passes: int) -> bool:
    """Whether exact arithmetic takes no time worth saving."""
    return passes * (product_count(net.nodes) + sum(net.sizes)) <= _EXACT_PRODUCTS


def float_cost(net: Network, count: int | None = None) -> float:
    """The time of one point's pass in floats, through all or `count` nodes, counted in units."""
    products = sum(weight.cost for weight in maps_of(net.nodes[:count]))
    return sum(net.sizes[:count]) + products / _PRODUCTS_PER_UNIT
