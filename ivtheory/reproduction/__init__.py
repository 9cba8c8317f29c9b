"""The paper's study, which `ivtheory reproduce` runs."""

from ivtheory.reproduction._findings import findings, percent
from ivtheory.reproduction._generated import write_generated_digits
from ivtheory.reproduction._lines import Line
from ivtheory.reproduction._plan import NORM_NAMES, Group, full_plan, quick_plan
from ivtheory.reproduction._report import FIGURES, REPORT_FILES, summary, write_report
from ivtheory.reproduction._reproduce import reproduce
from ivtheory.reproduction._results import ATOMIC, PAIRED, Outcome, Reproduction, best_by_group

__all__ = [
    "ATOMIC",
    "FIGURES",
    "NORM_NAMES",
    "PAIRED",
    "REPORT_FILES",
    "Group",
    "Line",
    "Outcome",
    "Reproduction",
    "best_by_group",
    "findings",
    "full_plan",
    "percent",
    "quick_plan",
    "reproduce",
    "summary",
    "write_generated_digits",
    "write_report",
]
