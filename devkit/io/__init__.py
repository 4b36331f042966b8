"""Files in and out: images, point clouds, JSON, calibration, safe output and long jobs."""
