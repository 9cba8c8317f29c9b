"""Two interleaved classes, and what each family of networks can certify on them."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ivtheory.bounds import certify
from ivtheory.networks import Network
from ivtheory.plots._style import COLORS, bare_figure, style_axes
from ivtheory.reproduction import NORM_NAMES, exact_line, percent
from ivtheory.training import Labelled, Settings, run_training, settings_for

_RADIUS = 0.06
_POINTS, _GRID, _REACH = 100, 140, 1.25
_FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "ReLU": ("relu", {"hidden": (32, 32), "method": "path", "learning_rate": 0.03}),
    "paired": ("relu", {"hidden": (64,), "method": "paired-sdp", "learning_rate": 0.03}),
    "MaxMin": ("maxmin", {"hidden": (32,) * 5, "learning_rate": 0.02}),
    "min-max": ("min-max", {"hidden": (32,), "learning_rate": 0.01}),
}


def families() -> Figure:
    turns = np.sqrt(np.linspace(0.25, 3.4**2, _POINTS)) * np.pi
    spiral = (turns / turns[-1] * [np.cos(turns), np.sin(turns)]).T * 1.1
    samples = Labelled.of(np.vstack([spiral, -spiral]), np.repeat([0, 1], _POINTS))
    title = (
        "ReLU and paired nets cannot afford the turns that MaxMin and min-max nets make\n"
        f"Strong colour: certified at radius {_RADIUS}. I / 2k is exact, along the dashed segment"
    )
    figure = bare_figure(size=(13, 4.7), title=title)
    for ax, (label, (architecture, given)) in zip(
        figure.subplots(1, len(_FAMILIES), sharey=True), _FAMILIES.items(), strict=True
    ):
        settings = settings_for(architecture, margin=_RADIUS, epochs=200, batch_size=50, **given)
        _draw(ax, label, run_training(samples, settings).network, samples, settings)
    return figure


def _draw(ax: Axes, label: str, net: Network, samples: Labelled, settings: Settings) -> None:
    method, p = settings.certifying_method, settings.p
    steps = np.linspace(-_REACH, _REACH, _GRID)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    scores = np.diff(net(grid)).reshape(_GRID, _GRID)
    radii = certify(net, grid, scores.ravel() > 0, method, p=p).radii.reshape(scores.shape)
    shades = [(COLORS.blue, 0.55), (COLORS.blue, 0.1), (COLORS.red, 0.1), (COLORS.red, 0.55)]
    ax.contourf(
        steps,
        steps,
        np.sign(scores) * radii,
        [-math.inf, -_RADIUS, 0, _RADIUS, math.inf],
        colors=[to_rgba(*shade) for shade in shades],
    )
    ax.contour(steps, steps, scores, [0], colors=COLORS.ink, linewidths=0.9)
    for value, marker, color in ((0, "o", COLORS.blue), (1, "^", COLORS.red)):
        points = samples.inputs[samples.labels == value]
        ax.plot(*points.T, marker, mfc=color, mec="white", ms=4, mew=0.4)
    start, direction = np.array([-_REACH, 0]), np.array([2 * _REACH, 0])
    line = exact_line(net, method, start, direction, (0, 1), p=p, interval=(0, 1))
    ax.plot([-_REACH, _REACH], [0, 0], "--", color=COLORS.ink, linewidth=0.8)
    share = certify(net, samples.inputs, samples.labels, method, p=p).accuracy(str(_RADIUS))
    heading = (
        f"{label}, in {NORM_NAMES[p]}\n{percent(share)} certified; I / 2k ≈ {float(line.ratio):.2f}"
    )
    style_axes(ax, title=heading, x="x₁", y="x₂")
    ax.label_outer()
    ax.grid(visible=False)
    ax.set(aspect="equal", xticks=(-1, 0, 1), yticks=(-1, 0, 1))
