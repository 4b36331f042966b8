"""HD maps: lanes, rasters and the routes that a vehicle may take."""
