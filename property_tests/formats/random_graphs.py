"""Random ONNX graphs. Each move appends one operator, with random attributes, to a tensor."""

import math

import numpy as np

from property_tests.formats.onnx_builder import ML, Builder

MOVES = {}


def move(*operators, since=8, until=99):
    def register(function):
        MOVES.update(dict.fromkeys(operators, (function, since, until)))
        return function

    return register


class RandomGraph(Builder):
    def __init__(self, random, shape, opset):
        super().__init__(shape, opset=opset)
        self.random = random
        self.shapes = {"x": shape}

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def ints(self, low, high, count=None):
        return self.random.integers(low, high + 1, count).tolist()

    def reals(self, *shape):
        values = self.random.normal(size=shape) * (self.random.random(shape) > 0.1)
        return np.asarray(values, np.float32)

    def some(self, **attributes):
        """Each attribute is left to its default half of the time."""
        return {name: value for name, value in attributes.items() if self.pick(True, False)}

    def axis(self, rank):
        return self.ints(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.ints(1, rank)].tolist()
        return [axis - rank * self.pick(0, self.opset >= 11) for axis in chosen]

    def narrower(self, shape):
        return [self.pick(1, length) for length in shape[self.ints(0, len(shape)) :]]

    def partner(self, x):
        """A constant that broadcasts to x, or a tensor of x's shape."""
        rivals = [name for name, shape in self.shapes.items() if shape == self.shapes[x]]
        constant = self.reals(*self.narrower(self.shapes[x]))
        return self.pick(constant, self.pick(*rivals), self.add("Abs", self.add("Neg", x)))

    def shuffled(self, *inputs):
        return [inputs[index] for index in self.random.permutation(len(inputs))]

    def reshaped(self, x, rank, *, lead=()):
        shape, size = [1] * rank, math.prod(self.shapes[x])
        for prime in range(2, size + 1):
            while size % prime == 0:
                shape[self.ints(0, rank - 1)] *= prime
                size //= prime
        return self.add("Reshape", x, [*lead, *shape]), (*lead, *shape)

    def image(self, x):
        if 3 <= len(self.shapes[x]) <= 5:
            return x, self.shapes[x]
        return self.reshaped(x, self.ints(2, 3), lead=[1])

    def moved(self, operator, x, since, name, value, *rest, **attributes):
        """`value` is an attribute before the opset `since`, and an input from then on."""
        if value is None:
            return self.add(operator, x, **attributes)
        if self.opset < since:
            return self.add(operator, x, **{name: value}, **attributes)
        return self.add(operator, x, value, *rest, **attributes)

    def window(self, kernel, *, dilates):
        rank = len(kernel)
        attributes = self.some(strides=self.ints(1, 3, rank))
        mode = self.pick(None, "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
        if mode:
            attributes["auto_pad"] = mode
        if mode in (None, "NOTSET"):
            attributes["pads"] = [self.ints(0, length - 1) for length in kernel * 2]
        if mode in ("SAME_UPPER", "SAME_LOWER"):
            # onnxruntime pads by a negative amount where the stride outruns the kernel.
            attributes["strides"] = [self.ints(1, length) for length in kernel]
        elif dilates:
            attributes |= self.some(dilations=self.ints(1, 2, rank))
        return attributes


@move("Relu", "Abs", "Neg", "Identity")
def plain(g, operator, x, shape):
    return g.add(operator, x)


@move("LeakyRelu", "HardSigmoid")
def sloped(g, operator, x, shape):
    names = ["alpha"] if operator == "LeakyRelu" else ["alpha", "beta"]
    return g.add(operator, x, **g.some(**{name: float(g.reals()) for name in names}))


@move("ThresholdedRelu", since=10)
def thresholded_relu(g, operator, x, shape):
    return g.add(operator, x, alpha=0.0)


@move("Shrink", since=9)
def shrink(g, operator, x, shape):
    return g.add(operator, x, bias=0.25, lambd=0.25)


@move("PRelu")
def prelu(g, operator, x, shape):
    return g.add(operator, x, g.reals(*g.narrower(shape)))


@move("Clip")
def clip(g, operator, x, shape):
    bounds = g.some(min=float(g.reals()) - 1, max=float(g.reals()) + 1)
    if g.opset < 11:
        return g.add(operator, x, **bounds)
    return g.add(operator, x, bounds.get("min"), bounds.get("max"))


@move("Add", "Sub", "Sum", "Mean", "Max", "Min")
def entrywise(g, operator, x, shape):
    count = 1 if operator in ("Add", "Sub") else g.ints(0, 2)
    return g.add(operator, *g.shuffled(x, *(g.partner(x) for _ in range(count))))


@move("Mul", "Div", "Pow")
def scaling(g, operator, x, shape):
    factor = g.reals(*g.narrower(shape))
    if operator == "Mul":
        return g.add(operator, *g.shuffled(x, factor))
    return g.add(operator, x, 1.0 if operator == "Pow" else np.asarray(abs(factor) + 0.5))


@move("Where", since=9)
def where(g, operator, x, shape):
    if g.pick(True, False):
        return g.add(operator, np.asarray(g.reals(*g.narrower(shape)) > 0), x, g.partner(x))
    return comparison(g, "Less", x, shape)


@move("Greater", "Less", "GreaterOrEqual", "LessOrEqual", since=12)
def comparison(g, operator, x, shape):
    if g.pick(True, False):
        test = g.add(operator, *g.shuffled(x, 0.5))
        return g.add("Where", test, *g.shuffled(g.add("Sub", 1.0, x), g.add("Add", x, 0.0)))
    branch = g.pick(0.0, g.add("Mul", x, g.reals(*g.narrower(shape))), g.add("Neg", x))
    return g.add("Where", g.add(operator, *g.shuffled(x, 0.0)), *g.shuffled(x, branch))


@move("Sign", since=9)
def sign(g, operator, x, shape):
    return g.add("Mul", *g.shuffled(g.add(operator, x), x))


@move("Equal", since=11)
def equal(g, operator, x, shape):
    return g.add("Where", g.add(operator, *g.shuffled(x, 0.5)), 0.5, x)


@move("Gemm")
def gemm(g, operator, x, shape):
    x, shape = g.reshaped(x, 2)
    attributes = g.some(transA=1, transB=1, alpha=0.7, beta=-1.3)
    flip_a, flip_b = (-1 if name in attributes else 1 for name in ("transA", "transB"))
    rows = columns = g.ints(1, 4)
    if g.pick(True, False):
        rows, inner = shape[::flip_a]
        operands = x, g.reals(*(inner, columns)[::flip_b])
    else:
        inner, columns = shape[::flip_b]
        operands = g.reals(*(rows, inner)[::flip_a]), x
    bias = [g.reals(*g.narrower((rows, columns)))] if g.opset < 11 or g.pick(0, 1) else []
    return g.add(operator, *operands, *bias, **attributes)


@move("MatMul")
def matmul(g, operator, x, shape):
    stack, free = g.pick([], g.narrower(shape[:-2])), g.ints(1, 4)
    if g.pick(True, False):
        return g.add(operator, x, g.pick(g.reals(shape[-1]), g.reals(*stack, shape[-1], free)))
    inner = shape[-2:][0]
    return g.add(operator, g.pick(g.reals(inner), g.reals(*stack, free, inner)), x)


@move("Einsum", since=12)
def einsum(g, operator, x, shape):
    x, (a, b, c) = g.reshaped(x, 3)
    equation, weight = g.pick(
        ("abc,cd->abd", (c, 2)), ("abc,dbc->da", (2, b, c)), ("...c,dc->...d", (3, c)),
        ("abc,acd->bad", (a, c, 2)),
    )  # fmt: skip
    return g.add(operator, x, g.reals(*weight), equation=equation)


@move("BatchNormalization")
def batch_normalization(g, operator, x, shape):
    if len(shape) < 2:
        x, shape = g.reshaped(x, 2)
    attributes, lengths = g.some(epsilon=0.1, momentum=0.5), shape[1:2]
    if g.opset < 9 and g.pick(True, False):
        attributes["spatial"], lengths = 0, shape[1:]
    parameters = [g.reals(*lengths) for _ in range(3)]
    return g.add(operator, x, *parameters, abs(g.reals(*lengths)) + 0.5, **attributes)


@move("Conv", "ConvTranspose")
def convolution(g, operator, x, shape):
    x, shape = g.image(x)
    groups = g.pick(*(n for n in range(1, shape[1] + 1) if shape[1] % n == 0))
    kernel, each = [g.ints(1, min(length + 1, 3)) for length in shape[2:]], g.ints(1, 2)
    attributes = g.window(kernel, dilates=True) | g.some(kernel_shape=kernel)
    weight = g.reals(groups * each, shape[1] // groups, *kernel)
    if operator == "ConvTranspose":
        weight = g.reals(shape[1], each, *kernel)
        strides = attributes.get("strides", [1] * len(kernel))
        attributes |= g.some(output_padding=[g.ints(0, stride - 1) for stride in strides])
        sides = zip(strides, shape[2:], kernel, strict=True)
        attributes |= g.some(output_shape=[s * (n - 1) + g.ints(1, k) for s, n, k in sides])
    bias = g.pick([], [g.reals(groups * each)])
    return g.add(operator, x, weight, *bias, group=groups, **attributes)


@move("MaxPool", "AveragePool")
def pooling(g, operator, x, shape):
    x, shape = g.image(x)
    kernel = [g.ints(1, min(length, 3)) for length in shape[2:]]
    attributes = g.window(kernel, dilates=g.opset >= (10 if operator == "MaxPool" else 19))
    if g.opset >= 10 and attributes.get("auto_pad") != "VALID":
        attributes |= g.some(ceil_mode=1)
    attributes |= g.some(**{"storage_order" if operator == "MaxPool" else "count_include_pad": 1})
    if "dilations" in attributes:
        # The specification allows no window wider than the input, though onnxruntime may run one.
        sides = zip(attributes["dilations"], kernel, shape[2:], strict=True)
        attributes["dilations"] = [gap if gap * (k - 1) < n else 1 for gap, k, n in sides]
    return g.add(operator, x, kernel_shape=kernel, **attributes)


@move("GlobalAveragePool", "GlobalMaxPool")
def global_pooling(g, operator, x, shape):
    return g.add(operator, g.image(x)[0])


@move("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL1")
def reduction(g, operator, x, shape):
    since, attributes = 13 if operator == "ReduceSum" else 18, g.some(keepdims=0)
    if g.opset >= since:
        attributes |= g.some(noop_with_empty_axes=1)
    return g.moved(operator, x, since, "axes", g.pick(None, g.axes(len(shape))), **attributes)


@move("CumSum", since=11)
def cumulative_sum(g, operator, x, shape):
    return g.add(operator, x, g.axis(len(shape)), **g.some(exclusive=1, reverse=1))


@move("TopK")
def top_k(g, operator, x, shape):
    axis = g.axis(len(shape))
    count = g.ints(1, shape[axis]) if shape[axis] < 8 else 1
    attributes = g.some(largest=0, sorted=1) if g.opset >= 11 else {}
    count = count if g.opset < 10 else [count]
    return g.moved(operator, x, 10, "k", count, axis=axis, outputs=2, **attributes)[0]


@move("Reshape")
def reshape(g, operator, x, shape):
    if g.opset >= 14 and g.pick(True, False):
        return g.add(operator, x, [-1, shape[-1]], allowzero=1)
    return g.pick(g.reshaped(x, g.ints(1, 4))[0], g.add(operator, x, [0, -1]))


@move("Shape", "Size", "Range", "Constant", "ConstantOfShape", since=12)
def shape_arithmetic(g, operator, x, shape):
    lengths = g.add("Shape", x, **(g.some(start=-1, end=9) if g.opset >= 15 else {}))
    first = g.add("Gather", lengths, g.add("Constant", value_ints=[0]))
    rest = g.add("Div", g.add("Size", x), first)
    sides = g.add("Concat", rest, first, axis=0)
    ramp = g.add("Range", 0, g.add("ReduceProd", first, keepdims=0), 1)
    offset = g.add("Add", g.add("Cast", ramp, to=1), g.add("ConstantOfShape", sides))
    return g.add("Sub", g.add("Reshape", x, sides), offset)


@move("Flatten")
def flatten(g, operator, x, shape):
    return g.add(operator, x, **g.some(axis=g.pick(g.axis(len(shape)), len(shape))))


@move("Squeeze", "Unsqueeze")
def squeezing(g, operator, x, shape):
    axes = g.axes(len(shape) + 1)[: g.ints(1, 2)]
    axes = [axis % (len(shape) + 1) for axis in axes] if len(axes) > 1 else axes
    x = g.moved("Unsqueeze", x, 13, "axes", axes)
    return x if operator == "Unsqueeze" else g.moved(operator, x, 13, "axes", g.pick(None, axes))


@move("Transpose")
def transpose(g, operator, x, shape):
    return g.add(operator, x, **g.some(perm=g.random.permutation(len(shape)).tolist()))


@move("Concat")
def concat(g, operator, x, shape):
    parts = g.shuffled(x, g.reals(*shape), g.add("Add", x, g.partner(x)))
    return g.add(operator, *parts, axis=g.axis(len(shape)))


@move("Slice")
def cut(g, operator, x, shape):
    axes = g.axes(len(shape))[:2]
    starts, ends = ([g.pick(g.ints(-7, 7), far) for _ in axes] for far in (-99, 2**62))
    if g.opset < 10:
        return g.add(operator, x, starts=starts, ends=ends, axes=axes)
    steps = [g.pick(1, 2, -1, -2) for _ in axes]
    ends = [-end if step < 0 else end for end, step in zip(ends, steps, strict=True)]
    return g.add(operator, x, starts, ends, g.pick(axes, axes, None), g.pick(steps, None))


@move("Split")
def split(g, operator, x, shape):
    axis = g.axis(len(shape))
    first = g.ints(0, shape[axis])
    lengths = g.pick(None, [first, shape[axis] - first])
    attributes = {"num_outputs": 2} if g.opset >= 18 and not lengths else {}
    return g.pick(*g.moved(operator, x, 13, "split", lengths, axis=axis, outputs=2, **attributes))


@move("SplitToSequence", "SequenceAt", since=11)
def sequence(g, operator, x, shape):
    lengths, attributes = g.pick(([], g.some(keepdims=0)), ([2], {}))
    parts = g.add("SplitToSequence", x, *lengths, axis=g.axis(len(shape)), **attributes)
    return g.add("SequenceAt", parts, g.pick(0, -1))


@move("Gather")
def gather(g, operator, x, shape):
    axis = g.axis(len(shape))
    places = g.ints(-shape[axis] * (g.opset >= 11), shape[axis] - 1, g.pick(None, 3, (2, 2)))
    return g.add(operator, x, places, axis=axis)


@move("GatherElements", "GatherND", since=12)
def gather_entries(g, operator, x, shape):
    if operator == "GatherND":
        places = [[g.ints(-n, n - 1) for n in shape[:2]] for _ in range(3)]
        return g.add(operator, x, places, batch_dims=0)
    axis = g.axis(len(shape))
    places = g.ints(-shape[axis], shape[axis] - 1, [g.ints(1, n) for n in shape])
    return g.add(operator, x, places, axis=axis)


@move("ScatterND", since=11)
def scatter(g, operator, x, shape):
    updates = g.add("Gather", g.add("Abs", x), [0], axis=0)
    attributes = g.some(reduction="none") if g.opset >= 16 else {}
    return g.add(operator, x, [[g.ints(0, shape[0] - 1)]], updates, **attributes)


@move("Pad")
def pad(g, operator, x, shape):
    mode = g.pick("constant", "constant", "reflect", "edge", "wrap" if g.opset >= 19 else "edge")
    axes = g.pick(None, g.axes(len(shape))) if g.opset >= 18 else None
    lengths = [shape[axis] for axis in axes or range(len(shape))]
    pads = [g.ints(-(n > 3), min(n - 1, 1 + (n > 4))) for n in lengths * 2]
    if g.opset < 11:
        return g.add(operator, x, pads=pads, mode=mode, **g.some(value=0.75))
    return g.add(operator, x, pads, g.pick(None, 0.75), *[axes] * bool(axes), mode=mode)


@move("Expand", "Tile")
def repetition(g, operator, x, shape):
    if operator == "Tile":
        return g.add(operator, x, g.ints(1, 2, len(shape)))
    return g.add(operator, x, [2, *(g.pick(1, n if n > 1 else 3) for n in shape)])


@move("DepthToSpace", "SpaceToDepth")
def blocks(g, operator, x, shape):
    x, _ = g.reshaped(x, 3, lead=[1])
    if operator == "SpaceToDepth":
        return g.add(operator, g.add("Pad", x, pads=[0] * 8) if g.opset < 11 else x, blocksize=2)
    x = g.add("Concat", x, g.add("Relu", x), g.add("Neg", x), g.add("Abs", x), axis=1)
    return g.add(operator, x, blocksize=2, **(g.some(mode="CRD") if g.opset >= 11 else {}))


@move("Resize", since=10)
def resize(g, operator, x, shape):
    x, shape = g.reshaped(x, 3, lead=[1])
    attributes = g.some(mode=g.pick("linear", "nearest"))
    if g.opset < 11:
        return g.add(operator, x, [1, 1, g.pick(1.5, 2.0), g.pick(1.0, 3.0)], **attributes)
    attributes |= g.some(
        coordinate_transformation_mode=g.pick("asymmetric", "pytorch_half_pixel", "align_corners"),
        nearest_mode=g.pick("floor", "ceil", "round_prefer_ceil"),
    )
    nothing = np.empty(0, np.float32)
    if g.pick(True, False):
        return g.add(operator, x, nothing, [1, 1, g.pick(0.5, 2.0), g.pick(1.0, 4.0)], **attributes)
    sizes = [1, shape[1], g.pick(1, 2, 4), g.pick(2, 8)]
    if g.opset >= 18 and g.pick(True, False):
        return g.add(operator, x, None, None, sizes[:1:-1], axes=[3, 2], **attributes)
    return g.add(operator, x, nothing, nothing, sizes, **attributes)


@move("Upsample", until=9)
def upsample(g, operator, x, shape):
    x, scales = g.reshaped(x, 3, lead=[1])[0], [1.0, 1.0, g.pick(1.5, 2.0), 2.0]
    return g.moved(operator, x, 9, "scales", scales, **g.some(mode="linear"))


@move("Cast")
def cast(g, operator, x, shape):
    return g.add(operator, g.add(operator, x, to=11), to=1)


@move("CastLike", since=15)
def cast_like(g, operator, x, shape):
    return g.add("Mul", x, g.add(operator, 3, x))


@move("Dropout")
def dropout(g, operator, x, shape):
    return g.moved(operator, x, 12, "ratio", 0.3, np.array(False), outputs=2)[0]


@move("Scaler", "LinearRegressor", "ArrayFeatureExtractor", "Imputer")
def scikit_learn(g, operator, x, shape):
    x, (_, width) = g.reshaped(x, 2)
    if operator == "ArrayFeatureExtractor":
        return g.add(operator, x, g.ints(0, width - 1, 3), domain=ML)
    attributes = {
        "Scaler": {"offset": g.reals(width), "scale": g.reals(width)},
        "Imputer": {"imputed_value_floats": [1.0], "replaced_value_float": math.nan},
        "LinearRegressor": {
            "coefficients": g.reals(2 * width),
            "intercepts": g.reals(2),
            "targets": 2,
        },
    }[operator]
    return g.add(operator, x, domain=ML, **attributes)
