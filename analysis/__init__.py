"""Reduces a result file to tables, figures and a report."""
