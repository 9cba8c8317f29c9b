"""What a network spends along lines."""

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
    "Survey",
    "analyze_line",
    "only_output",
    "survey_segments",
]
