"""Seeded random networks: chains, and graphs with every kind of node."""

from fractions import Fraction

import numpy as np

from ivtheory import Network, PiecewiseLinear
from ivtheory.algebra import ABS, RELU, affine, clamp, leaky_relu
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum, Pool, Sort

FUNCTIONS = (
    RELU,
    ABS,
    leaky_relu("1/10"),
    leaky_relu(3),
    clamp((-1, 2)),
    affine("-2/3", 1),
    PiecewiseLinear([("-1/3", 1), (0, 0), ("7/10", 2)], left_slope="1/2", right_slope=-1),
)
SCALES = (1, 1, 1, Fraction(1, 7), 0.1, 1e-5, 1e-30, 1e-300, 1e300, Fraction(1, 10**400), 10**400)


def pick(random, options):
    return options[random.integers(len(options))]


def entries(random, shape, scale=1):
    return random.integers(-3, 4, shape).astype(object) * Fraction(scale)


def matrix(random, shape, scale=1):
    dense = Matrix.of(entries(random, shape, scale))
    return Matrix.from_triplets(shape, *dense.triplets()) if random.random() < 0.4 else dense


def activation(random, parent, size):
    count = size if random.random() < 0.3 else 1
    return Activation(parent, tuple(pick(random, FUNCTIONS) for _ in range(count)))


def random_graph(seed, *, chain=False, scales=SCALES):
    random = np.random.default_rng(seed)
    nodes, sizes = [Input(int(random.integers(1, 5)))], []
    sizes.append(nodes[0].size)
    for _ in range(random.integers(0, 9)):
        last, kind = len(nodes) - 1, random.random()
        others = [] if chain else random.integers(0, last + 1, random.integers(3)).tolist()
        size = sizes[last]
        if kind < 0.5:
            size, scale = int(random.integers(1, 5)), pick(random, scales)
            parents = (last, *others)
            weights = tuple(matrix(random, (size, sizes[i]), scale) for i in parents)
            nodes.append(Affine(parents, weights, RationalArray.of(entries(random, size, scale))))
        elif kind < 0.56:
            copy = Matrix.from_selection(random.integers(size, size=size), size)
            nodes.append(Affine((last,), (copy,), RationalArray.of(np.zeros(size))))
        elif kind < 0.85 or chain:
            nodes.append(activation(random, last, size))
        else:
            nodes.append(Maximum((last, *(i for i in others if sizes[i] == size))))
        sizes.append(size)
    return Network(tuple(nodes))


def spelt_out_nodes(seed, *, scales=SCALES):
    """A graph with pools and sorts: as nodes, and spelt out with selections and maxima."""
    random = np.random.default_rng(seed)
    nodes, sizes = [Input(int(random.integers(1, 4)))], []
    sizes.append(nodes[0].size)

    def add(node, size):
        nodes.append(node)
        sizes.append(size)
        return len(nodes) - 1

    def layer(parents, size):
        scale = pick(random, scales)
        weights = tuple(matrix(random, (size, sizes[i]), scale) for i in parents)
        return add(Affine(parents, weights, RationalArray.of(entries(random, size, scale))), size)

    def copy(parent, units, sign):
        weight = Matrix.from_selection(units, sizes[parent], [sign] * len(units))
        return add(Affine((parent,), (weight,), RationalArray.of([0] * len(units))), len(units))

    readable = (0,)
    for _ in range(random.integers(1, 3)):
        size, kind = int(random.integers(2, 6)), random.integers(5)
        source, units = layer(readable, size), random.permutation(size)
        if kind == 0:
            length = int(random.integers(1, size + 1))
            add(Sort(source, units[: size // length * length].reshape(-1, length)), size)
        elif kind == 1:
            add(Pool.of_table(source, random.integers(size, size=(2, 3))), 2)
        elif kind == 2:
            add(
                Maximum(tuple(copy(source, row, 1) for row in random.integers(size, size=(3, 2)))),
                2,
            )
        elif kind == 3:
            halves = units[: size // 2 * 2].reshape(2, -1)
            for sign in (1, -1):
                add(Maximum(tuple(copy(source, half, sign) for half in halves)), size // 2)
        else:
            add(activation(random, source, size), size)
        others = [len(nodes) - 4] if kind == 3 else [0] if random.random() < 0.3 else []
        readable = (len(nodes) - 1, *others)
    if random.random() < 0.8:
        layer(readable, int(random.integers(1, 4)))
    return tuple(nodes)


def grouped_graph(seed, **options):
    return Network(spelt_out_nodes(seed, **options))


def any_graph(seed, **options):
    return (grouped_graph if seed % 2 else random_graph)(seed, **options)


def random_box(random, size):
    """It may be flat in some directions, and end at a knot."""
    low = entries(random, size, pick(random, [1, Fraction(1, 3)]))
    return low, low + abs(entries(random, size, pick(random, [1, Fraction(1, 10)])))


def min_max_net(shifts):
    """f_c(x) = -min_j max_k ((x, -x)_k + shifts[c, j, k])."""
    classes, units, terms = shifts.shape
    size, count = terms // 2, shifts.size
    signs = np.tile(np.repeat([1.0, -1.0], size), classes * units)
    copies = Matrix.from_selection(np.arange(count) % size, size, signs)
    inner = classes * units
    negation = Matrix.from_selection(np.arange(inner), inner, -np.ones(inner))
    return Network(
        (
            Input(size),
            Affine((0,), (copies,), RationalArray.of(shifts.ravel())),
            Pool(1, np.arange(count), np.arange(0, count + 1, terms)),
            Affine((2,), (negation,), RationalArray.of(np.zeros(inner))),
            Pool(3, np.arange(inner), np.arange(0, inner + 1, units)),
        )
    )


def gaussian_chain(seed, *widths, scale=1.0):
    random = np.random.default_rng(seed)
    shapes = list(zip(widths[1:], widths, strict=False))
    return Network.from_weights(
        [scale * random.standard_normal(shape) for shape in shapes],
        [scale * random.standard_normal(shape[0]) for shape in shapes],
    )


def convolution(seed, side, channels_in, channels_out):
    """A 3 x 3 convolution with zero padding, as a SciPy sparse matrix."""
    from scipy import sparse

    kernel = np.random.default_rng(seed).standard_normal((3, 3, channels_out, channels_in))
    shifts = [sparse.eye_array(side, k=offset) for offset in (-1, 0, 1)]
    terms = (
        sparse.kron(kernel[i, j], sparse.kron(shifts[i], shifts[j], format="csr"), format="csr")
        for i in range(3)
        for j in range(3)
    )
    return sum(terms)
