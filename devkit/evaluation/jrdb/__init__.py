"""JRDB's four benchmarks: detection and tracking, in 2D and 3D."""
