"""Simulation studies: draw a tree and a history, hide the history, and see what each method recovers."""
