"""Load, stitch, export and score egocentric perception datasets. Start with `open_dataset`."""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each is imported on first use, so a program pays only
# for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
