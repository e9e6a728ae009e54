"""Reduces the result of a study or a check to tables, figures and a report."""

from hpcsimmap.analysis.studies.reading import summarize_study
from hpcsimmap.analysis.studies.summary import StudySummary

__all__ = ["StudySummary", "summarize_study"]
