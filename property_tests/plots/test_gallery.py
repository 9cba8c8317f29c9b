from pathlib import Path

import matplotlib
import pytest

from ivtheory.plots import GALLERY
from property_tests.plots.legibility import drawn_texts, faults_in

FOLDER = Path(__file__).parents[2] / "figures"
FINDINGS = {
    "figure-2": "k∞ = 2, paired bound = 1",
    "figure-4": "The paired bound is 2 for this 1-Lipschitz net",
    "figure-5": "(d) relu(−t) negative path, kink up",
    "lemma-4.4": "Slack: 4 < 4 + 4",
    "lemma-4.7": "I falls by 4",
    "budget": "2k∞ = 12",
    "false-spectral-limit": "I(h′) > 2 k₂",
    "false-norm-remark": "≈1.414",
    "false-relu-preserves": "I(relu(f)′) ≠ I(f′)",
    "false-lipschitz-limit": "I(h′) >",
    "false-paired-2k": "I(h′) >",
    "false-maxmin-limit": "I(h′) > 2 k∞",
    "spectral-growth": "At width 256, I is 7.2 times",
    "spectral-records": "Width 4, depth 3: it reaches ≈2.65",
    "fit-abs": "k∞ = 1: error = 1/4",
    "fit-sin": "needs k∞ ≥ 6.98",
    "oscillations": "16",
    "proposition-2.2": "c = 3/4: every radius is 3/8",
    "alternating-radius": "8 points: the best radius is 1/14",
    "families": "MaxMin, in L2 100.00% certified",
}


@pytest.mark.parametrize("name", GALLERY)
def test_a_figure_states_its_finding_legibly(name):
    settings = dict(matplotlib.rcParams)
    figure = GALLERY[name]()
    texts = drawn_texts(figure)
    assert any(FINDINGS[name] in text.replace("\n", " ") for text, _ in texts)
    assert faults_in(texts, figure) == []
    assert dict(matplotlib.rcParams) == settings


def test_the_folder_has_each_figure_and_its_caption():
    captions = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert [name for name in GALLERY if f"({name}.png)" not in captions] == []
    assert [name for name in GALLERY if not (FOLDER / f"{name}.png").is_file()] == []
