"""Faults, scale, the dispatcher and Slurm. docs/cluster.md has the commands and their figures."""
