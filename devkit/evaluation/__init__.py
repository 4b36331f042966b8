"""Benchmarks: what is compared with what, and under which rules."""
