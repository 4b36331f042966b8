"""What a format must say to be exported."""

import copy
import functools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.formats import samples
from devkit.formats.manifest import Clip, Manifest
from devkit.formats.samples import Video
from devkit.io.journal import Files, Outcome, Output, Step, digest
from devkit.io.runner import Runner
from devkit.jobs.selection import usable_labels


class Source(NamedTuple):
    """A clip, with the sequence that it is read from and the dataset's name and classes."""

    clip: Clip
    sequence: Sequence
    dataset: str
    categories: tuple[str, ...]

    def labels(self, part: Part, left_out: Counter[str]) -> Any:
        """The boxes of the clip's frames and classes. The others are counted in `left_out`."""
        table = copy.copy(self.sequence).annotated(part).table  # A copy forgets it again.
        return usable_labels(table, self.clip.frames, self.categories, left_out)

    def frames(self, positions: range) -> Iterator[tuple[int, Frame]]:
        """Some of the clip's frames, each with its position."""
        numbers = self.clip.frames[positions].tolist()
        return zip(positions, (Frame(self.sequence, number) for number in numbers), strict=True)


@dataclass(frozen=True, kw_only=True)
class Exporter(ABC):
    """A format with its options, which are the fields. Its methods may run in other processes."""

    format: ClassVar[str]
    frames_per_step: ClassVar[int] = 64

    @property
    def has_sensors(self) -> bool:
        """Whether images or scans are written."""
        return not self.options.get("labels_only", True)

    @property
    def options(self) -> dict[str, Any]:
        """By name."""
        return asdict(self)

    def videos(self, clip: Clip) -> list[Video]:
        """Those of a clip."""
        return samples.videos(self.format, self.options, clip)

    def clip_cameras(self, sequence: Sequence) -> list[tuple[str, ...]]:
        """The cameras of each clip that a sequence gives."""
        return [()]

    @abstractmethod
    def label_parts(self, sequence: Sequence, cameras: tuple[str, ...]) -> list[Part]:
        """The labels that a frame needs."""

    def sensor_parts(self, cameras: tuple[str, ...]) -> list[Part]:
        """The images and scans that a frame needs."""
        return []

    def place(self, clips: list[Clip]) -> list[Clip]:
        """The clips of one split, with their samples numbered if the format numbers them."""
        return clips

    def label_inputs(self, source: Source) -> list[Path]:
        """Every file that `write_labels` may read."""
        sequence, frames = source.sequence, source.clip.frames
        parts = [part for part in sequence.parts if part.kind in ("boxes2d", "boxes3d")]
        return [path for part in parts for path in sequence.files_behind(part, frames)]

    def label_key(self, clip: Clip) -> str:
        """The name of the step that writes a clip's labels. It changes if its files would."""
        return f"{clip.split}/{clip.name()}/labels-{self.shape(clip)}"

    def shape(self, clip: Clip) -> str:
        """A digest of all that decides the names of a clip's files."""
        naming = self.format, self.options.get("tiles")
        return digest((naming, clip.cameras, clip.runs, clip.first_sample, clip.labelled))

    def run_labels(
        self, output: Output, sources: list[Source], runner: Runner
    ) -> Iterator[Outcome]:
        """Write every clip's labels. There is an outcome for each, whose facts are its summary."""
        steps = (
            Step(
                self.label_key(source.clip),
                functools.partial(self.write_labels, source),
                self.label_inputs(source),
                (self, source.clip, source.categories, source.sequence.rig, source.sequence.lidars),
                size=len(source.clip.frames),
            )
            for source in sources
        )
        total = sum(len(source.clip.frames) for source in sources)
        return output.run(steps, runner, title="Labels", total=total)

    def write_labels(self, source: Source, files: Files) -> Outcome:
        """Write what a clip has besides images and scans."""
        raise NotImplementedError

    def write_sensors(self, source: Source, positions: range, files: Files) -> Outcome:
        """Write the images and scans of some of a clip's frames."""
        raise NotImplementedError

    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        """Write the files that cover all clips, and count what they leave out."""
        return Counter()

    def notes(self, manifest: Manifest) -> list[str]:
        """What a user of the finished export should know."""
        return []
