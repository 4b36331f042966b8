"""Depth images: aligning them with colour, making them from stereo, and lifting them to 3D."""
