"""Each finding of the paper, a fixed rule that decides it, and what a reproduction saw."""

import math
from dataclasses import dataclass

from ivtheory.reproduction._documents import percent
from ivtheory.reproduction._results import ATOMIC, PAIRED, Outcome, Reproduction
from ivtheory.reproduction._study import NORM_NAMES, Group

_PUBLISHED_PAIRED = 0.65
_SIMILAR = 0.03
_MILD = 1.25


@dataclass(frozen=True)
class Finding:
    id: str
    paper: str
    rule: str
    seen: str
    agrees: bool


def findings(result: Reproduction) -> list[Finding]:
    per_norm = (_penalty_helps, _penalty_hurts, _penalty_saturates, _below_separation)
    return [
        *(finding(result, p) for finding in per_norm for p in (math.inf, 2)),
        _underfits(result),
        _deep_is_harder(result),
        _deep_is_mildly_better(result),
        _paired_beats_atomic(result),
        *([_paired_matches_published(result)] if result.is_mnist else []),
        _paired_exceeds_ceiling(result),
    ]


def _penalised(p: float, depth: str = "shallow") -> Group:
    return Group("atomic", p, depth, "penalty")


def _radii(first: Outcome, second: Outcome) -> str:
    def radius(outcome: Outcome) -> str:
        depth = "" if first.run.depth == second.run.depth else f"{outcome.run.depth}, "
        return f"{outcome.mean_radius():.3g} ({depth}{outcome.strength})"

    return f"Mean radius {radius(first)}, against {radius(second)}."


def _penalty_helps(result: Reproduction, p: float) -> Finding:
    plain, best = result.members(_penalised(p))[0], result.best(_penalised(p))
    return Finding(
        f"penalty-helps-l{p:g}",
        f"An atomic {NORM_NAMES[p]} penalty enlarges the certified region.",
        "The chosen λ has a larger mean radius than λ = 0.",
        _radii(best, plain),
        best.mean_radius() > plain.mean_radius(),
    )


def _penalty_hurts(result: Reproduction, p: float) -> Finding:
    _, *penalised = result.members(_penalised(p))
    accuracies = [outcome.accuracy() for outcome in penalised]
    return Finding(
        f"penalty-hurts-l{p:g}",
        f"A larger {NORM_NAMES[p]} penalty costs clean accuracy.",
        "Clean accuracy never rises from one positive λ to the next, and ends lower.",
        f"Clean accuracy as λ grows: {', '.join(map(percent, accuracies))}.",
        accuracies == sorted(accuracies, reverse=True) and accuracies[-1] < accuracies[0],
    )


def _penalty_saturates(result: Reproduction, p: float) -> Finding:
    *weaker, strongest = result.members(_penalised(p))
    rival = max(weaker, key=lambda outcome: outcome.mean_radius("validation"))
    has_stopped = strongest.mean_radius() <= rival.mean_radius()
    return Finding(
        f"penalty-saturates-l{p:g}",
        f"A larger {NORM_NAMES[p]} penalty eventually stops enlarging the region.",
        "The largest λ tried has no larger a mean radius than the best smaller one.",
        _radii(strongest, rival) + ("" if has_stopped else " No larger λ was tried."),
        has_stopped,
    )


def _below_separation(result: Reproduction, p: float) -> Finding:
    half = result.separation["train", p].percentile / 2
    share = max(
        outcome.certificates["train"].accuracy(half)
        for outcome in result.outcomes
        if outcome.p == p
    )
    return Finding(
        f"below-separation-l{p:g}",
        f"{NORM_NAMES[p]} certificates are far weaker than Proposition 2.2 allows.",
        "At c / 2, where it covers 95% of training samples, no network certifies half.",
        f"At most {percent(share)} certified at c / 2 ≈ {half:.3g}.",
        share < 0.5,
    )


def _underfits(result: Reproduction) -> Finding:
    gap = max(
        abs(outcome.certified("train") - outcome.certified("validation"))
        for outcome in result.outcomes
        if outcome.run.settings.penalty
    )
    return Finding(
        "underfits",
        "Training and validation certificates are similar.",
        f"They differ by at most {100 * _SIMILAR:g} points for every penalised network.",
        f"At most {100 * gap:.2f} points apart.",
        gap <= _SIMILAR,
    )


def _deep_is_harder(result: Reproduction) -> Finding:
    shallow, deep = (result.best(_penalised(math.inf, depth)) for depth in ("shallow", "deep"))
    return Finding(
        "deep-is-harder-linf",
        "The L∞ penalty is hard to optimise in a deep network.",
        "The deep network has a smaller mean radius than the shallow one.",
        _radii(deep, shallow),
        deep.mean_radius() < shallow.mean_radius(),
    )


def _deep_is_mildly_better(result: Reproduction) -> Finding:
    shallow, deep = (result.best(_penalised(2, depth)) for depth in ("shallow", "deep"))
    return Finding(
        "deep-is-mildly-better-l2",
        "With the L2 penalty, depth brings a mild improvement.",
        f"The deep network's mean radius is larger, by at most {_MILD - 1:.0%}.",
        _radii(deep, shallow),
        shallow.mean_radius() < deep.mean_radius() <= _MILD * shallow.mean_radius(),
    )


def _paired_beats_atomic(result: Reproduction) -> Finding:
    paired, atomic = result.best(PAIRED), result.best(ATOMIC)
    return Finding(
        "paired-beats-atomic",
        "The paired-layer penalty certifies more than the atomic one.",
        f"It certifies more at L∞ radius {paired.radius}.",
        f"{percent(paired.certified())} certified, against {percent(atomic.certified())}.",
        paired.certified() > atomic.certified(),
    )


def _paired_matches_published(result: Reproduction) -> Finding:
    paired = result.best(PAIRED)
    return Finding(
        "paired-matches-published",
        "The paired-layer penalty closely replicates Raghunathan et al.",
        f"It comes within {100 * _SIMILAR:g} points of their {_PUBLISHED_PAIRED:.0%} at radius "
        f"{paired.radius}, or above.",
        f"{percent(paired.certified())} certified; they published {_PUBLISHED_PAIRED:.0%}.",
        paired.certified() >= _PUBLISHED_PAIRED - _SIMILAR,
    )


def _paired_exceeds_ceiling(result: Reproduction) -> Finding:
    ratio = result.paired_line.ratio
    return Finding(
        "paired-exceeds-2k",
        "Along some line the paired network has I > 2k, so no network in A_k^∞ computes it.",
        "The search finds a line whose exact I is above twice the proved bound.",
        f"I / 2k ≈ {float(ratio):.4f}.",
        ratio > 1,
    )
