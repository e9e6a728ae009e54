"""Times every feature. See `python -m benchmarks.speed --help`."""
