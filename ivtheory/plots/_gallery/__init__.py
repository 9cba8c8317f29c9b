"""The gallery: every figure by name, each drawn from values computed when it is called."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from ivtheory.claims import CLAIMS
from ivtheory.plots._gallery import (
    _certificates,
    _families,
    _lemmas,
    _paper,
    _prices,
    _records,
    _refutations,
)

GALLERY: dict[str, Callable[[], Figure]] = {
    "figure-2": _paper.figure_2,
    "figure-4": _paper.figure_4,
    "figure-5": _paper.figure_5,
    "lemma-4.4": _lemmas.lemma_4_4,
    "lemma-4.7": _lemmas.lemma_4_7,
    "budget": _lemmas.budget,
    **{
        f"false-{claim.id}": partial(_refutations.counterexample, claim.id)
        for claim in CLAIMS.values()
        if claim.expected == "false"
    },
    "spectral-growth": _refutations.spectral_growth,
    "spectral-records": _records.spectral_records,
    "fit-abs": _prices.fit_abs,
    "fit-sin": _prices.fit_sin,
    "oscillations": _prices.oscillations,
    "proposition-2.2": _certificates.proposition_2_2,
    "alternating-radius": _certificates.alternating_radius,
    "families": _families.families,
}
