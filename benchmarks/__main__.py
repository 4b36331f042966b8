import argparse
import importlib
import tempfile
from pathlib import Path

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
for suite in parser.parse_args().suites or SUITES:
    print(f"\n{suite}")
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{suite}").run(Path(scratch))
