"""The three Argoverse 1 benchmarks."""
