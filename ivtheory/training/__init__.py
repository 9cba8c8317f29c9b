"""The paper's experiments, in NumPy. The commands `train` and `reproduce` are their interface."""

from ivtheory.training._findings import findings, percent
from ivtheory.training._generated import write_generated_digits
from ivtheory.training._labelled import Labelled
from ivtheory.training._lines import Line
from ivtheory.training._plan import NORM_NAMES, Group, full_plan, quick_plan
from ivtheory.training._report import FIGURES, REPORT_FILES, summary, write_report
from ivtheory.training._reproduce import reproduce
from ivtheory.training._results import ATOMIC, PAIRED, Outcome, Reproduction, best_by_group
from ivtheory.training._settings import Settings
from ivtheory.training._train import Trained, train

__all__ = [
    "ATOMIC",
    "FIGURES",
    "NORM_NAMES",
    "PAIRED",
    "REPORT_FILES",
    "Group",
    "Labelled",
    "Line",
    "Outcome",
    "Reproduction",
    "Settings",
    "Trained",
    "best_by_group",
    "findings",
    "full_plan",
    "percent",
    "quick_plan",
    "reproduce",
    "summary",
    "train",
    "write_generated_digits",
    "write_report",
]
