"""Published calibrations in our own schema; installed as `devkit._calibration`."""
