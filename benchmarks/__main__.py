import argparse
import compileall
import importlib
import tempfile
from pathlib import Path

import devkit

SUITES = [
    "commands",
    "stitching",
    "loading",
    "geometry",
    "exporting",
    "scoring",
    "argoverse",
    "cdtb",
    "tracking",
    "baselines",
    "rendering",
    "reports",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
compileall.compile_dir(Path(devkit.__file__).parent, quiet=1)  # As installing it would.
for suite in parser.parse_args().suites or SUITES:
    print(f"\n{suite}")
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{suite}").run(Path(scratch))
