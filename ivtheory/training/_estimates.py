"""Differentiable estimates of the Lipschitz bounds. They steer training, and certify nothing.

A bound is a product of factors, each over one or two layers. A factor that needs an iteration keeps
a guess from batch to batch. It is evaluated and differentiated with that guess held fixed, and
returns the guess one step further on.

The atomic L-inf bound moves one row of each layer a step, and the path bound moves every row. A
spectral norm follows one vector, with two steps of power iteration a batch. The paired SDP keeps
primal factors of rank 10 for each pair of classes, and takes one alternating step on them a batch.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory._support import Array
from ivtheory.training._settings import Settings

SDP_RANK = 10
_POWER_STEPS = 2


@dataclass(frozen=True)
class Estimate:
    """Values; the map from a gradient in them to one in each matrix; and the next guesses."""

    values: Array
    backward: Callable[[Array], list[Array]]
    guesses: tuple[Array, ...] = ()


def first_guesses(
    settings: Settings, weights: Sequence[Array], random: np.random.Generator
) -> tuple[Array, ...]:
    """Random unit vectors for each factor that iterates, from the input end."""
    widths = [weights[0].shape[1], *map(len, weights)]
    guesses = [random.standard_normal(shape) for shape in guess_shapes(settings, widths)]
    return tuple(_unit(guess, guess).astype(weights[0].dtype) for guess in guesses)


def guess_shapes(settings: Settings, widths: Sequence[int]) -> list[tuple[int, int, int]]:
    *inputs, classes = widths
    if not settings.penalty and not settings.margin:
        return []
    if settings.p == 2:
        return [(1, width, 1) for width in (inputs[:-1] if settings.margin else inputs)]
    if settings.method == "paired-sdp":
        rows = [*inputs, math.comb(classes, 2)]
        lower_layers = range(len(inputs) % 2, len(inputs), 2)
        return [(rows[index + 2], SDP_RANK, inputs[index]) for index in lower_layers]
    return []


def estimate_bound(
    settings: Settings, weights: Sequence[Array], guesses: Sequence[Array]
) -> Estimate:
    """k_ij for each pair i < j, or, for the paper's atomic penalty, the one product of norms."""
    if settings.method != "paired-sdp" and not settings.margin:
        if settings.method == "path":
            return _largest(_paths(weights))
        return _product(_layer_norms(weights, settings.p, guesses))
    differences = pair_differences(len(weights[-1])).astype(weights[-1].dtype)
    chain = _row_bounds(settings, [*weights[:-1], differences @ weights[-1]], guesses)

    def backward(outer: Array) -> list[Array]:
        *inner, last = chain.backward(outer)
        return [*inner, differences.T @ last]

    return Estimate(chain.values, backward, chain.guesses)


def pair_differences(classes: int) -> Array:
    """The matrix that takes outputs to f_i - f_j, for i < j in the order of `np.triu_indices`."""
    first, second = np.triu_indices(classes, 1)
    identity = np.eye(classes)
    differences: Array = identity[first] - identity[second]
    return differences


def _row_bounds(settings: Settings, weights: Sequence[Array], guesses: Sequence[Array]) -> Estimate:
    if settings.method == "path":
        return _paths(weights)
    if settings.method == "atomic":
        last = _row_lengths(weights[-1]) if settings.p == 2 else _paths(weights[-1:])
        return _product([*_layer_norms(weights[:-1], settings.p, guesses), last])
    leftover = len(weights) % 2
    *inner, last = map(_paired, weights[leftover::2], weights[leftover + 1 :: 2], guesses)
    return _product([*_layer_norms(weights[:leftover], math.inf, ()), *map(_largest, inner), last])


def _layer_norms(weights: Sequence[Array], p: float, guesses: Sequence[Array]) -> list[Estimate]:
    if p == 2:
        return list(map(_spectral_norm, weights, guesses))
    return [_largest(_paths([weight])) for weight in weights]


def _product(factors: Sequence[Estimate]) -> Estimate:
    """Every factor but the last has one value."""

    def without(skipped: Estimate | None) -> Array:
        values = (factor.values for factor in factors if factor is not skipped)
        return np.asarray(math.prod(values))

    def backward(outer: Array) -> list[Array]:
        gradients = []
        for factor in factors:
            share = outer * without(factor)
            gradients += factor.backward(
                share if factor is factors[-1] else share.sum(keepdims=True)
            )
        return gradients

    guesses = tuple(guess for factor in factors for guess in factor.guesses)
    return Estimate(without(None), backward, guesses)


def _largest(rows: Estimate) -> Estimate:
    top = int(np.argmax(rows.values))
    is_top = np.arange(len(rows.values)) == top
    return Estimate(rows.values[[top]], lambda outer: rows.backward(outer * is_top), rows.guesses)


def _paths(weights: Sequence[Array]) -> Estimate:
    """The row sums of |W_n| ... |W_1|; for one matrix, its rows' 1-norms."""
    sizes = [np.abs(weight) for weight in weights]
    sums = [np.ones(weights[0].shape[1], weights[0].dtype)]
    for size in sizes:
        sums.append(size @ sums[-1])

    def backward(outer: Array) -> list[Array]:
        gradients = []
        for weight, size, below in zip(weights[::-1], sizes[::-1], sums[-2::-1], strict=True):
            gradient = np.zeros_like(weight)
            rows = np.flatnonzero(outer)
            gradient[rows] = np.sign(weight[rows]) * np.outer(outer[rows], below)
            gradients.append(gradient)
            outer = outer[rows] @ size[rows]
        return gradients[::-1]

    return Estimate(sums[-1], backward)


def _row_lengths(weight: Array) -> Estimate:
    lengths = np.linalg.norm(weight, axis=1)
    return Estimate(lengths, lambda outer: [outer[:, None] * _unit(weight, np.zeros_like(weight))])


def _spectral_norm(weight: Array, guess: Array) -> Estimate:
    """The length of W v, for a unit v that power iteration turns towards the top."""
    right = guess.reshape(1, -1)
    image = right @ weight.T
    left = _unit(image, np.zeros_like(image))
    turned = _unit(left @ weight, right)
    for _ in range(_POWER_STEPS - 1):
        turned = _unit(turned @ weight.T @ weight, turned)
    return Estimate(
        np.linalg.norm(image, axis=1),
        lambda outer: [(outer * left).T * right],
        (turned.reshape(guess.shape),),
    )


def _paired(lower: Array, upper: Array, inputs: Array) -> Estimate:
    """For each row v of `upper`, a feasible value of the SDP that relaxes the paired bound.

    The bound is the maximum of sum_ij v_i W_ij (u_0 + u_i) t_j / 2 over signs u and t. The SDP lets
    them be unit vectors. Given the vectors t, of shape (rows, rank, inputs), the best u has a
    closed form, and given u so has the best t.
    """
    count, rank, _ = inputs.shape
    stacked = inputs.reshape(count * rank, -1)
    images = (stacked @ lower.T).reshape(count, rank, -1)
    pulls = images * upper[:, None, :]
    total = pulls.sum(axis=2, keepdims=True)
    switches = (_unit(pulls, 0 * total) + _unit(total, 0 * total)) / 2
    slopes = np.einsum("prm,prm->pm", switches, images)
    weighted = (switches * upper[:, None, :]).reshape(count * rank, -1)

    def backward(outer: Array) -> list[Array]:
        scaled = weighted * np.repeat(outer, rank)[:, None]
        return [scaled.T @ stacked, outer[:, None] * slopes]

    turned = _unit((weighted @ lower).reshape(inputs.shape), inputs)
    return Estimate((slopes * upper).sum(axis=1), backward, (turned,))


def _unit(vectors: Array, fallback: Array) -> Array:
    """The vectors along axis 1 at length 1, with `fallback` for those too short to scale."""
    squares = np.einsum("ab...,ab...->a...", vectors, vectors)[:, None]
    vanishing = squares < np.finfo(vectors.dtype).tiny
    scaled: Array = vectors * (1 / np.sqrt(np.where(vanishing, 1, squares)))
    return np.where(vanishing, fallback, scaled) if vanishing.any() else scaled
