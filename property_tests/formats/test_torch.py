import numpy as np
import pytest

import ivtheory as iv

torch = pytest.importorskip("torch")
nn, parametrizations = torch.nn, torch.nn.utils.parametrizations


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Cayley(nn.Linear):
    def forward(self, x):
        skew, eye = self.weight - self.weight.T, torch.eye(len(self.weight))
        self.cached = torch.linalg.solve(eye + skew, eye - skew)
        return nn.functional.linear(x, self.cached, self.bias)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def maxmin_in_place(x):
    result = torch.zeros(1, 4)
    result[:, ::2] = torch.maximum(x[:, ::2], x[:, 1::2])
    result[:, 1::2] = torch.minimum(x[:, ::2], x[:, 1::2])
    return result


LAYERS = {
    "orthogonal": lambda: parametrizations.orthogonal(nn.Linear(4, 4)),
    "spectral": lambda: parametrizations.spectral_norm(nn.Linear(4, 4)),
    "spectral hook": lambda: nn.utils.spectral_norm(nn.Linear(4, 4)),
    "weight norm": lambda: parametrizations.weight_norm(nn.Linear(4, 4)),
    "weight norm hook": lambda: nn.utils.weight_norm(nn.Linear(4, 4)),
    "cayley": lambda: Cayley(4, 4),
    "sort": lambda: Apply(lambda x: x.view(x.size(0), -1, 2).sort(-1)[0].flatten(1)),
    "in place": lambda: Apply(maxmin_in_place),
    "mask": lambda: Apply(lambda x: x * (x > 0)),
    "batch norm": lambda: nn.Sequential(nn.BatchNorm1d(4), nn.Dropout()),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", LAYERS)
def test_a_module_is_read_with_its_effective_weights_and_left_alone(name):
    module = nn.Sequential(nn.Linear(3, 4), LAYERS[name](), nn.ReLU(inplace=True), nn.Linear(4, 2))
    before = {key: value.clone() for key, value in module.state_dict().items()}
    state = torch.get_rng_state()
    net = iv.from_torch(module, torch.zeros(1, 3))
    assert module.training
    assert not hasattr(module[1], "cached")
    assert torch.equal(state, torch.get_rng_state())
    assert all(torch.equal(value, before[key]) for key, value in module.state_dict().items())
    for point in torch.randn(5, 1, 3):
        np.testing.assert_allclose(net(point), module.eval()(point).detach(), atol=1e-5)


def test_a_convolutional_classifier_gives_its_logits_for_one_sample():
    body = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.MaxPool2d(2), nn.Flatten())
    images = torch.randn(3, 1, 6, 6, dtype=torch.float64)
    net = iv.from_torch(nn.Sequential(body, nn.LogSoftmax(1)).double(), images.numpy())
    np.testing.assert_allclose(net(images), body.eval()(images).detach(), atol=1e-9)
    assert "training mode" in net.notices[-1]


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Apply(lambda x: x if x.sum() >= 0 else 2 * x), "differs from the module"),
        (nn.Tanh(), r"\(Tanh\)"),
        (nn.Linear(5, 1), "cannot be run on the example"),
        ("model.pt", "must be a torch.nn.Module"),
    ],
)
def test_a_module_that_is_not_its_trace_is_refused(module, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.from_torch(module, torch.zeros(1, 3))


def test_parameters_and_state_dicts_are_taken_as_they_are():
    module = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2)).to(torch.bfloat16)
    layers = module[::2]
    net = iv.Network.from_weights([m.weight for m in layers], [m.bias for m in layers])
    assert (
        net
        == iv.load_network(module.state_dict(), activation="relu")
        == iv.from_torch(module, torch.zeros(1, 3))
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "cover", [lambda x, y: y + 1e5, lambda x, y: torch.cat([y, 1e4 * x[:, :1]], 1)]
)
def test_a_large_bias_or_output_does_not_hide_a_wrong_export(cover, dtype):
    def summed_pool(x):
        pooled = nn.functional.avg_pool2d(x, 2, divisor_override=1)
        return cover(x.flatten(1), pooled.flatten(1))

    module = nn.Sequential(nn.PReLU(dtype=dtype), Apply(summed_pool))
    with pytest.raises(iv.IVTheoryError, match="differs from the module"):
        iv.from_torch(module, torch.zeros(1, 1, 4, 4))


@pytest.mark.filterwarnings("error")
def test_a_branch_on_a_size_is_not_announced():
    net = iv.from_torch(Apply(lambda x: 2 * x if x.size(1) > 2 else x), torch.zeros(1, 3))
    assert not net.notices
    assert net([[1, 2, 3]]).tolist() == [[2, 4, 6]]
