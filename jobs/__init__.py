"""The built-in study files and the SLURM scripts."""
