"""The four benchmarks."""

from collections.abc import Iterable
from dataclasses import dataclass

from devkit.datasets.parts import Part
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.rig import PANORAMA


@dataclass(frozen=True)
class Benchmark:
    """A task in 2D or in 3D, with what the official code does differently there, in a sentence."""

    name: str
    tracking: bool
    in_3d: bool
    official_faults: str

    @property
    def threshold(self) -> float:
        """The IoU that makes a match."""
        return 0.3 if self.in_3d else 0.5

    @property
    def labels(self) -> Part:
        """The part of a download that is scored against."""
        return Part("boxes3d") if self.in_3d else Part("boxes2d", PANORAMA)

    def is_other_modality(self, folders: Iterable[str]) -> bool:
        """Whether a path leads to what JRDB's detections, or our export, keep for the other one."""
        other = "2d" if self.in_3d else "3d"
        return any(name == other or name.startswith(f"detections_{other}") for name in folders)

    @property
    def kind(self) -> type[AnyBoxes]:
        """The type of its boxes."""
        return Boxes3D if self.in_3d else Boxes2D


BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        Benchmark(
            "jrdb-det2d",
            tracking=False,
            in_3d=False,
            official_faults="does not wrap boxes round the seam, rounds recall up, and counts "
            "people who have no 2D box in OSPA",
        ),
        Benchmark(
            "jrdb-det3d",
            tracking=False,
            in_3d=True,
            official_faults="mirrors every box and rounds recall up; in OSPA it rewards vertical "
            "error and punishes empty frames",
        ),
        Benchmark(
            "jrdb-track2d",
            tracking=True,
            in_3d=False,
            official_faults="does not wrap boxes round the seam, takes results on hidden people "
            "for false, and gives MOTP as 1 − IoU where corrected gives mean IoU",
        ),
        Benchmark(
            "jrdb-track3d",
            tracking=True,
            in_3d=True,
            official_faults="rewards vertical error, mirrors every box, has no 25 m limit, needs "
            "an IoU of 0.5 for IDF1, and gives MOTP as 1 − IoU where corrected gives mean IoU",
        ),
    )
}
