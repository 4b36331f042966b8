"""Timings beside a peer or a floor, all in one run: `python -m benchmarks [SUITE ...]`."""
