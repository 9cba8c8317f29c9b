"""Where each claim is proved or, for a false claim, refuted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """A claim's proofs, which live in the repository's ``proofs`` folder.

    ``written`` is a page's path from the repository's root, ``symbolic`` names steps in
    ``proofs/symbolic/steps.py``, and ``lean`` names theorems in the namespace ``IVTheory``.
    """

    written: str | None
    symbolic: tuple[str, ...]
    lean: tuple[str, ...]


def _page(name: str, *, symbolic: tuple[str, ...] = (), lean: tuple[str, ...] = ()) -> Evidence:
    return Evidence(f"proofs/written/{name}.md", symbolic, lean)


EVIDENCE: dict[str, Evidence] = {
    "lemma-4.4": _page("lemma-4.4", symbolic=("triangle",), lean=("lemma_4_4",)),
    "lemma-4.7": _page(
        "lemma-4.7", symbolic=("chord", "invariant-step", "invariant-end"), lean=("lemma_4_7",)
    ),
    "theorem-4.9": _page("theorem-4.9", lean=("theorem_4_9", "theorem_4_9_attained")),
    "abs-needs-2": _page("abs-needs-2", lean=("abs_needs_two", "abs_with_two")),
    "oscillation-limit": _page("oscillation-limit"),
    "atomic-sound": _page("atomic-sound", lean=("atomic_sound",)),
    "proposition-2.2": _page("proposition-2.2"),
    "certificate-sound": _page("certificate-sound"),
    "paired-sound": _page("paired-sound"),
    "paired-loose": _page("paired-loose"),
    "norm-remark": _page("errata", symbolic=("column-norm",), lean=("norm_remark_false",)),
    "spectral-limit": _page(
        "errata",
        symbolic=("spectral-norms", "spectral-slopes", "spectral-gap"),
        lean=("spectral_limit_false",),
    ),
    "relu-loss": _page("relu-loss"),
    "path-ceiling": _page("path-ceiling", lean=("path_ceiling", "path_le_atomic")),
    "composition": _page("composition", symbolic=("clamp",)),
    "maximum": _page("maximum", lean=("maximum_ceiling",)),
    "paired-limit": _page("paired-limit", symbolic=("four-forms", "unit-step", "paired-budget")),
    "sampling": _page("sampling"),
    "least-bound": _page("least-bound", symbolic=("clamp", "four-forms")),
    "alternating-radius": _page("alternating-radius"),
    "relu-preserves": _page("tempting"),
    "lipschitz-limit": _page("tempting"),
    "paired-2k": _page("tempting"),
    "maxmin-limit": _page("tempting"),
}
