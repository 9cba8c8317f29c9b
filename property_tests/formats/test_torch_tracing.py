"""Whatever a module does with its input is read rightly, far from the example too, or refused."""

import copy
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional

from property_tests.formats.test_torch import Apply, seeded  # noqa: E402, F401

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
torch.manual_seed(0)  # For the layers that are made as this file loads.


def assert_same(module, shape):
    module = module if isinstance(module, nn.Module) else Apply(module)
    net = iv.from_torch(module.double().eval(), torch.zeros(shape, dtype=torch.float64))
    random = np.random.default_rng(0)
    for scale in 1, 3, 1000:
        point = torch.tensor(scale * random.normal(size=shape))
        with torch.no_grad():
            expected = module(point.clone()).numpy().ravel()
        found = net(point.reshape(-1, net.input_size)).ravel()
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11 * scale)
    return net


def edited(edit):
    def forward(x):
        y = x.clone()
        edit(y)
        return x - y

    return forward


def assign(target, place, value):
    target[place] = value
    return target


def householder(z, angle=2.0):
    x, y = z[:, :2], z[:, 2:]
    side = x * np.sin(angle / 2) - y * np.cos(angle / 2)
    first = x * (side <= 0) + (x * np.cos(angle) + y * np.sin(angle)) * (side > 0)
    return torch.cat([first, torch.where(-side < 0, x * np.sin(angle) - y * np.cos(angle), y)], 1)


def reflection(z):
    normal = z.new_tensor([0.5, -0.5, 0.5, 0.5])
    height = z @ normal
    return torch.where((height > 0).unsqueeze(1), z, z - 2 * height[:, None] * normal)


class OwnGradient(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x.clamp(max=50)


def scripted(body):
    return torch.jit.CompilationUnit(f"def f(x):\n    {body}\n").f


M = torch.arange(-5.0, 7, dtype=torch.float64).view(4, 3) / 7

VECTORS = {
    "view": edited(lambda y: y.view(-1).clamp_(max=50)),
    "alias": edited(lambda y: y.detach()[:, 1:].t().clamp_(max=50)),
    "data": lambda x: x - x.data.clamp(max=50),
    "edited data": edited(lambda y: y.data.clamp_(max=50)),
    "replaced data": edited(lambda y: setattr(y, "data", y.clamp(max=50))),
    "out": edited(lambda y: torch.clamp(y, max=50, out=y)),
    "part": edited(lambda y: y[0, ::2].fill_(3).add_(y[0, 1::2], alpha=2)),
    "masked": edited(lambda y: assign(y, y > 50, 50)),
    "filled": lambda x: x.masked_fill(x < 0, 0),
    "constant": lambda x: assign(M.clone(), (1, slice(1, 3)), x[0, :2].abs()).mul_(2),
    "indexed": lambda x: assign(x.new_ones(6), [4, 0], x[0, [3, 3]]).flip(0).roll(1),
    "copied": lambda x: torch.tensor(x).relu() + x.new_tensor([1, 2, 3, 4]).type_as(x),
    "scripted": scripted("return x - torch.clamp(x, max=50.0)"),
    "own gradient": OwnGradient.apply,
    "inference": torch.inference_mode()(lambda x: F.relu6(F.linear(x, M.T)).flatten()),
    "arithmetic": lambda x: torch.lerp(1 - x / 3, -x.abs(), 0.3).sub(x, alpha=0.1).cumsum(1),
    "products": lambda x: torch.addmm(x[:, :3], x, M, beta=2, alpha=3) + torch.mv(M.T, x[0]),
    "einsum": lambda x: torch.einsum("bi,io->bo", x, M) + x[0].dot(M[:, 0]),
    "sparse": lambda x: torch.sparse.mm(M.T.to_sparse(), x.T),
    "slopes": lambda x: F.leaky_relu(x, 0.01) + F.rrelu(x - 1) + F.hardsigmoid(x),
    "prelu": nn.PReLU(4),
    "clamps": lambda x: F.hardtanh(x, -0.1, 0.7) + x.clamp(M[:, 0], x.flip(1)) + x.clamp_min(0.1),
    "shrink": lambda x: F.softshrink(x, 0.3) + F.threshold(x.flip(1), 0.1, 0.1),
    "masks": lambda x: x * ((x > 0) | ~(x != 0)).to(x.dtype) + x * x.sign() - x * (x < 0).int(),
    "reductions": lambda x: torch.stack([x.max(), x.min(1)[0][0], x.mean(), x.sum(), x.amax()]),
    "norms": lambda x: x.norm(1) + x.norm(np.inf, 1) + torch.cdist(x, M.T, np.inf),
    "sorts": lambda x: torch.cat([x.sort()[0], x.sort(descending=True)[0], x.topk(2)[0]], 1),
    "ranks": lambda x: torch.stack([x.median(), x.kthvalue(3)[0][0], *x.aminmax()]),
    "fused": lambda x: x.addcmul(x, M[:, 0], value=2).addcdiv(F.hardshrink(x, 0), M[:, 1]),
    "vectors": lambda x: torch.linalg.cross(x[:, 1:], M[:1]) + F.pairwise_distance(x, M.T, 1),
    "unused": lambda x: (x.tanh().std(), x.argmax(), 2 * x)[2],
    "householder": householder,
    "reflection": reflection,
    "recurrent": lambda x: torch.rnn_relu_cell(x, x[:, :3], M.T, M[:3]),
}


def randomized(*layers):
    for layer in layers:
        for tensor in (t for t in layer.state_dict().values() if t.is_floating_point()):
            tensor.uniform_(0.5, 2)
    return nn.Sequential(*layers)


IMAGES = {
    "convolution": nn.Conv2d(2, 4, (3, 2), (2, 1), (1, 2), (1, 2), groups=2),
    "same": nn.Conv2d(2, 1, 2, padding="same", bias=False),
    **{
        mode: nn.Conv2d(2, 2, 3, padding=1, padding_mode=mode)
        for mode in ("circular", "reflect", "replicate")
    },
    "transposed": randomized(nn.ConvTranspose2d(2, 4, 3, 2, 1, 1, groups=2), nn.BatchNorm2d(4)),
    "folded": randomized(nn.Conv2d(2, 3, 2, bias=False), nn.BatchNorm2d(3), nn.BatchNorm2d(3)),
    "one axis": nn.Sequential(nn.Flatten(2), nn.Conv1d(2, 2, 3), nn.MaxPool1d(3), nn.AvgPool1d(2)),
    "three axes": lambda x: F.max_pool3d(x, 2) + F.avg_pool3d(x, 2),
    "max pool": nn.MaxPool2d(2, 2, 1, ceil_mode=True),
    "dilated pool": nn.MaxPool2d(2, 1, dilation=2),
    "average": nn.AvgPool2d(3, 2, 1, ceil_mode=True),
    "average inside": nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
    "adaptive": lambda x: F.adaptive_avg_pool2d(x, (3, 4)) + F.adaptive_max_pool2d(x, (3, 4)),
    "even": lambda x: F.adaptive_avg_pool2d(x, (1, 2)) + F.adaptive_max_pool2d(x, 1),
    "nearest": nn.Upsample(scale_factor=1.2),
    "bilinear": nn.Upsample(scale_factor=1.7, mode="bilinear"),
    "to a size": nn.Upsample((1, 9), mode="bilinear"),
    "corners": nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
    "moves": lambda x: F.unfold(F.pixel_unshuffle(F.pad(x, (1, -1, 1, 0), value=2), 2), 2).tril(),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*VECTORS, *IMAGES])
def test_a_module_is_the_same_function(name):
    assert_same((VECTORS | IMAGES)[name], (1, 4) if name in VECTORS else (1, 2, 5, 6))


def caught(x):
    try:
        return bool(x.max() > 50)
    except Exception:
        return False


BRANCHES = {
    "if": lambda x: x.max() > 50,
    "item": lambda x: x.max().item() > 50,
    "numpy": lambda x: x.numpy().max() > 50,
    "asarray": lambda x: np.asarray(x).max() > 50,
    "list": lambda x: max(x[0].tolist()) > 50,
    "text": lambda x: "60" in str(x),
    "equal": lambda x: not torch.equal(x, x.clamp(max=50)),
    "allclose": lambda x: not torch.allclose(x, x.clamp(max=50)),
    "mask's length": lambda x: len(x[x > 50]),
    "nonzero": lambda x: (x > 50).nonzero().numel(),
    "unique": lambda x: len(x.clamp(min=50).unique()) > 1,
    "contains": lambda x: True in (x > 50),
    "from numbers": lambda x: torch.tensor([x.max() > 50]).item(),
    "new tensor": lambda x: x.new_tensor([x.max() > 50]).item(),
    "apply": lambda x: x.clone().apply_(lambda value: value) is None,
    "split": lambda x: x.tensor_split((x[0, :1] > 50).long(), 1)[0].numel(),
    "bytes": lambda x: (x > 50).untyped_storage()[0],
    "bits": lambda x: x.view(torch.int32)[0, 0] > 2**30,
    "deep copy": lambda x: copy.deepcopy(x).max() > 50,
    "scripted": scripted("return bool(x.max() > 50)"),
    "scripted list": scripted("l: List[List[float]] = x.tolist()\n    return l[0][0] > 50"),
    "caught": caught,
}


@pytest.mark.parametrize("name", BRANCHES)
def test_a_branch_that_random_inputs_miss_is_refused(name):
    with pytest.raises(iv.IVTheoryError, match="module cannot be read: it .*reads"):
        iv.from_torch(Apply(lambda x: 100 * x if BRANCHES[name](x) else 1 * x), torch.zeros(1, 3))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x + 1e-9 * torch.randn(3), "random"),
        (lambda x: F.dropout(x, 1e-9), "random"),
        (lambda x: x.gather(1, x.argsort()), "gather"),
        (lambda x: x * x, "both of its factors"),
        (lambda x: x.long().float(), "rounds"),
        (lambda x: F.threshold(x, 50, 0), "not continuous"),
        (lambda x: x[:, :1] * (x[:, 1:2] > 50), "not continuous"),
        (lambda x: torch.where(x > x.flip(1), x, x.flip(1) + 1e-9), "not continuous"),
        (lambda x: x * (x > x.flip(1)) + x.flip(1) * (x < x.flip(1)), "not continuous"),
        (lambda x: x.sigmoid() > 0.9, "threshold"),
        (lambda x: x + ThreadPoolExecutor(1).submit(torch.relu, x).result(), "nan"),
        (lambda x: x + torch.from_dlpack(torch.utils.dlpack.to_dlpack(x)), "nan"),
        (lambda _: None, "no tensor"),
    ],
)
def test_a_refusal_speaks_of_the_module(function, message):
    with pytest.raises(iv.IVTheoryError, match=f"^the module cannot be read: .*{message}"):
        iv.from_torch(Apply(function), torch.zeros(1, 3))


def test_scripted_and_traced_modules_are_read():
    module = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2)).double()
    assert_same(torch.jit.script(module), (1, 4))
    assert_same(torch.jit.trace(module, torch.zeros(1, 4).double()), (1, 4))


def test_state_is_refused():
    class Delayed(nn.Module):
        last = 0

        def forward(self, x):
            result, self.last = x + self.last, x
            return result

    with pytest.raises(iv.IVTheoryError, match="keep state"):
        iv.from_torch(Delayed(), torch.zeros(1, 3))


def test_hooks_on_a_compiled_module_are_read():
    module = torch.compile(nn.ReLU(), backend="eager")
    module.register_forward_pre_hook(lambda _, inputs: (inputs[0] - 0.5) / 0.25)
    assert iv.from_torch(module, torch.zeros(1, 1)).evaluate([1]) == (2,)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_slope_has_the_precision_of_the_module(dtype):
    net = iv.from_torch(nn.LeakyReLU(0.01), torch.zeros(1, 1, dtype=dtype))
    assert net.evaluate([-1]) == (-Fraction(torch.tensor(0.01, dtype=dtype).item()),)


@pytest.mark.parametrize("layer", [nn.Softshrink(1.0), Apply(lambda x: x.relu() - (-x).relu() / 2)])
def test_an_activation_in_two_halves_is_one(layer):
    linear = nn.Linear(1, 1)
    nn.init.ones_(linear.weight)
    net = iv.from_torch(nn.Sequential(linear, layer, linear), torch.zeros(1, 1))
    assert [node.kind for node in net.nodes] == ["input", "affine", "activation", "affine"]
    assert iv.lipschitz_bound(net, "atomic").value == 1
