import math
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import ivtheory as iv
from ivtheory.training import Labelled, Settings, _optimizer, run_training

SMALL = Settings(hidden=(8,), epochs=4, batch_size=16, learning_rate=0.03, penalty=0.01)
STEPS = 6


@pytest.fixture
def samples():
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    return Labelled.of(np.eye(3, 6)[labels] + random.normal(0, 0.1, (90, 6)), labels)


def interrupt(samples, settings, checkpoint, *, at):
    def progress(done, total):
        if done == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_training(samples, settings, checkpoint=checkpoint, progress=progress)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"p": 2},
        {"method": "path", "hidden": (8, 5)},
        {"method": "paired-sdp", "penalty": 0, "margin": 0.1, "hidden": (6, 5, 4)},
        {"architecture": "maxmin", "p": 2, "penalty": 0, "margin": 0.1, "shift": (2, 3)},
        {"architecture": "min-max", "penalty": 0, "margin": 0.1},
    ],
)
def test_a_resumed_run_equals_an_uninterrupted_one(samples, tmp_path, change):
    settings, steps = replace(SMALL, **change), []
    interrupt(samples, settings, tmp_path / "c", at=2 * STEPS + 3)
    resumed = run_training(
        samples, settings, checkpoint=tmp_path / "c", progress=lambda done, _: steps.append(done)
    )
    whole = run_training(samples, settings)
    assert (resumed.network, resumed.history) == (whole.network, whole.history)
    assert steps == list(range(2 * STEPS + 1, 4 * STEPS + 1))


def test_the_seed_matters(samples):
    assert (
        run_training(samples, SMALL).network
        != run_training(samples, replace(SMALL, seed=1)).network
    )


@pytest.mark.parametrize(
    ("method", "p"),
    [("atomic", math.inf), ("atomic", 2), ("path", math.inf), ("paired-sdp", math.inf)],
)
@pytest.mark.parametrize("loss", [{"penalty": 0.05}, {"margin": 0.25}])
def test_each_loss_certifies_more_than_plain_training(samples, method, p, loss):
    def median_radius(settings):
        net = run_training(samples, settings).network
        found = iv.certify(net, samples.inputs, samples.labels, settings.certifying_method, p=p)
        return np.median(found.radii)

    plain = replace(SMALL, method=method, p=p, penalty=0, epochs=20)
    assert median_radius(replace(plain, **loss)) > 1.1 * median_radius(plain)


def test_adam_follows_the_textbook_update():
    random = np.random.default_rng(0)
    expected, mean, square = random.normal(size=4), np.zeros(4), np.zeros(4)
    state = _optimizer.State([expected.copy()], [np.zeros(4)], [np.zeros(4)], ())
    for step in range(1, 6):
        gradient = random.normal(size=4)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        _optimizer.adam_step(state, [gradient], 0.01, step)
    np.testing.assert_allclose(state.parameters[0], expected, rtol=1e-12)


def test_a_checkpoint_is_refused_under_other_settings_or_data(samples, tmp_path):
    checkpoint = tmp_path / "c"
    interrupt(samples, SMALL, checkpoint, at=STEPS + 1)
    saved = checkpoint.read_bytes()
    with pytest.raises(iv.IVTheoryError, match="penalty '0.01', not '0.02'"):
        run_training(samples, replace(SMALL, penalty=0.02), checkpoint=checkpoint)
    nudged = samples.inputs.copy()
    nudged[-1, -1] += 1e-12
    for other in (
        Labelled.of(nudged, samples.labels),
        Labelled.of(samples.inputs, 2 - samples.labels),
    ):
        with pytest.raises(iv.IVTheoryError, match="other data"):
            run_training(other, SMALL, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == saved


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-9], "cannot read"),
        (lambda content: b"", "cannot read"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (lambda content: safetensors.numpy.save({"w": np.ones(2)}), "not an ivtheory checkpoint"),
    ],
)
def test_a_spoilt_checkpoint_is_refused_and_kept(samples, tmp_path, spoil, message):
    checkpoint = tmp_path / "c"
    run_training(samples, SMALL, checkpoint=checkpoint)
    checkpoint.write_bytes(content := spoil(checkpoint.read_bytes()))
    with pytest.raises(iv.IVTheoryError, match=message):
        run_training(samples, SMALL, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == content


def test_a_setting_at_its_default_is_named_only_if_the_first_release_named_it(samples, tmp_path):
    named = "hidden method p penalty margin epochs batch_size learning_rate ramp seed"
    assert list(Settings().as_text()) == named.split()
    run_training(samples, SMALL, checkpoint=tmp_path / "c")
    with pytest.raises(iv.IVTheoryError, match="shift at its default, not '2,3'"):
        run_training(samples, replace(SMALL, shift=(2, 3)), checkpoint=tmp_path / "c")


def test_a_checkpoint_of_another_version_is_refused(samples, tmp_path):
    header = {"format": "ivtheory-checkpoint", "version": "99"}
    safetensors.numpy.save_file({"0": np.ones(2)}, tmp_path / "c", header)
    with pytest.raises(iv.IVTheoryError, match="format version '99'"):
        run_training(samples, SMALL, checkpoint=tmp_path / "c")


@pytest.mark.parametrize(("rate", "cause"), [(1e30, "overflowed"), (1e4, "the loss rose")])
def test_a_huge_learning_rate_diverges(samples, tmp_path, rate, cause):
    with pytest.raises(iv.IVTheoryError, match=f"diverged in epoch 1: .*{cause}"):
        run_training(samples, replace(SMALL, learning_rate=rate), checkpoint=tmp_path / "c")
    assert not list(tmp_path.iterdir())


def test_late_divergence_keeps_the_last_good_checkpoint(samples, tmp_path):
    spoilt = Labelled.of(samples.inputs, samples.labels)

    def blow_up(done, total):
        if done == 3 * STEPS - 1:
            spoilt.single_precision[...] = math.inf

    with pytest.raises(iv.IVTheoryError, match="diverged in epoch 3.*still holds epoch 2"):
        run_training(spoilt, SMALL, checkpoint=tmp_path / "c", progress=blow_up)
    interrupt(samples, SMALL, tmp_path / "clean", at=2 * STEPS + 1)
    saved = safetensors.numpy.load_file(tmp_path / "clean")
    last_good = iv.Network.from_weights([saved["0"], saved["2"]], [saved["1"], saved["3"]])
    assert iv.load_network(tmp_path / "c.json") == last_good
    resumed = run_training(samples, SMALL, checkpoint=tmp_path / "c")
    assert (resumed.resumed_epochs, resumed.network) == (2, run_training(samples, SMALL).network)


def test_a_split_loses_and_repeats_no_sample(samples):
    kept, held_out = samples.split(20, seed=0)
    assert (len(kept), len(held_out)) == (70, 20)
    rows = [(*row, y) for s in (kept, held_out) for row, y in zip(s.inputs, s.labels, strict=True)]
    assert sorted(rows) == sorted(map(tuple, np.column_stack([samples.inputs, samples.labels])))


def test_the_function_trains_as_the_command_does(run, tmp_path):
    inputs = np.random.default_rng(0).uniform(-1, 1, (80, 2))
    labels = inputs[:, 0] > 0
    np.savez(tmp_path / "data.npz", x=inputs, y=labels)
    options = {"hidden": 6, "epochs": 3, "margin": 0.1, "validation": 10}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    run("train", "--data", tmp_path / "data.npz", "--out", tmp_path / "net.json", *flags)
    result = iv.train(inputs, labels, snapshots=tmp_path / "run", **options)
    assert result.network == iv.load_network(tmp_path / "net.json")
    assert result.network == iv.train(tmp_path / "data.npz", **options).network
    assert result.network == iv.load_network(tmp_path / "run" / "epoch-3.json")
    assert (len(result.history), result.samples, result.validation.samples) == (3, 70, 10)
    with pytest.raises(iv.IVTheoryError, match="another run"):
        iv.train(inputs, labels, snapshots=tmp_path / "run", **options)


@pytest.mark.parametrize("architecture", ["relu", "maxmin", "min-max"])
def test_snapshots_change_nothing_and_a_listed_class_gets_an_output(tmp_path, architecture):
    (tmp_path / "data.csv").write_text("x,y,class\n0,0,ant\n1,0,bee\n0,1,bee\n")
    data = iv.load_dataset(tmp_path / "data.csv", classes="ant,bee,fly")
    options = {"architecture": architecture, "hidden": (4,), "epochs": 3, "margin": 0.1}
    net = iv.train(data, **options).network
    assert net == iv.train(data, snapshots=tmp_path / "run", **options).network
    assert (net.output_size, net.classes) == (3, ("ant", "bee", "fly"))
