"""The paper's study, and the comparison of families, which `ivtheory reproduce` runs."""

from ivtheory.reproduction._documents import percent
from ivtheory.reproduction._families import TrainedFamily, compare_families
from ivtheory.reproduction._families_report import (
    FAMILIES_FIGURE,
    FAMILIES_FILES,
    FAMILIES_HEADERS,
    families_rows,
    families_summary,
    write_families,
)
from ivtheory.reproduction._findings import findings
from ivtheory.reproduction._generated import write_generated_digits
from ivtheory.reproduction._lines import Line, exact_line
from ivtheory.reproduction._paper import reproduce
from ivtheory.reproduction._report import FIGURES, REPORT_FILES, summary, write_report
from ivtheory.reproduction._results import ATOMIC, PAIRED, Outcome, Reproduction, best_by_group
from ivtheory.reproduction._study import NORM_NAMES, Group, full_study, quick_study
from ivtheory.reproduction._workspace import Workspace

__all__ = [
    "ATOMIC",
    "FAMILIES_FIGURE",
    "FAMILIES_FILES",
    "FAMILIES_HEADERS",
    "FIGURES",
    "NORM_NAMES",
    "PAIRED",
    "REPORT_FILES",
    "Group",
    "Line",
    "Outcome",
    "Reproduction",
    "TrainedFamily",
    "Workspace",
    "best_by_group",
    "compare_families",
    "exact_line",
    "families_rows",
    "families_summary",
    "findings",
    "full_study",
    "percent",
    "quick_study",
    "reproduce",
    "summary",
    "write_families",
    "write_generated_digits",
    "write_report",
]
