"""Arrays in, arrays out: transforms, cameras, point clouds and boxes."""
