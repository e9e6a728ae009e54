"""Figures of a study, each made from a `StudySummary`."""

from hpcsimmap.analysis.studies.figures.estimates import errors, priors, true_against_estimated
from hpcsimmap.analysis.studies.figures.grid import across_grid, coverage_grid
from hpcsimmap.analysis.studies.figures.ranks import coverage_curves, coverage_dots, rank_ecdfs
from hpcsimmap.analysis.studies.figures.sites import calibration, predictive

__all__ = [
    "across_grid",
    "calibration",
    "coverage_curves",
    "coverage_dots",
    "coverage_grid",
    "errors",
    "predictive",
    "priors",
    "rank_ecdfs",
    "true_against_estimated",
]
