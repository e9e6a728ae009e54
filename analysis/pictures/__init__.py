"""Figures of trees, maps and rates, and the style that every figure shares."""
