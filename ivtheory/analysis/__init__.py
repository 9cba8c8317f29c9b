"""What a network spends along lines."""

from ivtheory.analysis._depth import Spending, spending_by_depth
from ivtheory.analysis._line import (
    Analysis,
    OutputAnalysis,
    Survey,
    analyze_line,
    only_output,
    survey_segments,
)

__all__ = [
    "Analysis",
    "OutputAnalysis",
    "Spending",
    "Survey",
    "analyze_line",
    "only_output",
    "spending_by_depth",
    "survey_segments",
]
