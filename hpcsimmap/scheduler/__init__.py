"""Runs a job's tasks, in one process or on the ranks of an MPI launcher."""
