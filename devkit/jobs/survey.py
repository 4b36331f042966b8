"""What is wrong with one sequence's labels and its lists of files."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from devkit.datasets.parts import SENSOR_KINDS, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import DevkitError, MixedReleasesError
from devkit.geometry.arrays import Ints, Mask, factorize, repeats
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import Annotations
from devkit.geometry.tracks import object_numbers
from devkit.io.text import count_of

_LONGEST = 50  # Metres: no road vehicle is longer.


class Problem(NamedTuple):
    """One finding. `kind` is such as "unreadable" or "missing"; the message names the file."""

    kind: str
    sequence: str
    message: str


@dataclass
class Survey:
    """One sequence, apart from the contents of its sensor files.

    Attributes:
        listed: The frames of each part.
        sound: Those in which nothing wrong has been found.
        cameras: Those that a panorama is stitched from.
    """

    sequence: Sequence
    problems: list[Problem] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)
    listed: dict[Part, Ints] = field(default_factory=dict)
    sound: dict[Part, Ints] = field(default_factory=dict)
    cameras: list[str] = field(default_factory=list)
    frames: int = 0

    def report(self, kind: str, message: str) -> None:
        """Note a problem."""
        self.problems.append(Problem(kind, self.sequence.name, message))

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Note an error as a problem, and go on."""
        try:
            yield
        except (DevkitError, OSError) as error:
            self.report(
                "mixed releases" if isinstance(error, MixedReleasesError) else "unreadable",
                str(error),
            )

    def usable(self) -> Iterator[tuple[str, int]]:
        """Each task that the sequence has the parts for, with its number of sound frames."""
        camera = self.sequence.main_camera
        scans = [part for part in self.sequence.parts if part.kind == "points"] or [Part("points")]
        ring = [Part("image", name) for name in self.cameras] or [Part("image")]
        flat, solids, parts = Part("boxes2d", camera), Part("boxes3d"), self.sequence.parts
        flat = solids if flat in parts and parts[flat] == parts.get(solids) else flat
        for task, needs in {
            "stitch": ring,
            "export coco, yolo, mot": [Part("image", camera), flat],
            "export openpcdet": [*scans, solids],
            "export kitti, kitti-tracking": [*ring, *scans, solids],
            "RGB-D tracking": [Part("image", camera), Part("depth"), flat],
            "2D eval and label-only exports": [flat],
            "3D eval and label-only exports": [solids],
        }.items():
            if parts.keys() >= set(needs):
                yield task, len(set.intersection(*(set(self.sound.get(p, ())) for p in needs)))


def survey_sequence(task: tuple[Sequence, set[Part]]) -> Survey:
    """Read a sequence's labels and list its files. The parts are those that its split has."""
    sequence, usual = task
    survey = Survey(sequence)
    with survey.reading():
        survey.cameras = list(sequence.rig.cameras)
    for part in sorted(usual - sequence.parts.keys(), key=str):
        if part.kind in (*SENSOR_KINDS, "boxes2d", "boxes3d"):
            survey.report("missing", f"{sequence.name} has no {part}, as others of its split do")
    solids = sequence.parts.get(Part("boxes3d"))
    for part, source in sequence.parts.items():
        if part.kind == "boxes2d" and source == solids:  # Outlines, which are as sound as those.
            continue
        with survey.reading():
            survey.sound[part] = _sound_frames(survey, sequence, part)
    with survey.reading():
        _compare_frames(survey, sequence)
    survey.frames = len(set().union(*survey.listed.values()))
    survey.sequence = copy.copy(sequence)  # With its folders listed, and without its labels.
    return survey


def _sound_frames(survey: Survey, sequence: Sequence, part: Part) -> Ints:
    frames = survey.listed[part] = sequence.frames_with(*part)
    if part.kind in (*SENSOR_KINDS, "timestamps", "odometry"):
        return frames
    table = copy.copy(sequence).annotated(part).table
    for kind, what, rows in _faults(table, sequence, part):
        if len(bad := table.require("frame")[rows]):
            message = f"{count_of(len(bad), 'row')} {what}, in {_listing(np.unique(bad))}"
            survey.report(kind, f"{sequence.source(part)}: {message}")
            frames = np.setdiff1d(frames, bad)
    return frames


def _faults(table: Annotations, sequence: Sequence, part: Part) -> Iterator[tuple[str, str, Mask]]:
    if len(table) and table.track_id is not None and not part.kind.startswith("detections"):
        numbers = object_numbers(table)
        classes = [] if table.category is None else [factorize(table.category)[1]]
        repeated = repeats(numbers, *classes)  # Each class may count from 0.
        first = table.track_id[repeated.argmax()]
        yield "repeated ids", f"whose id (such as {first}) its frame has already", repeated
    if isinstance(table, Boxes3D):
        impossible = ((table.size == 0) | (table.size > _LONGEST)).any(axis=1)
        yield "impossible boxes", f"with a side of 0 or over {_LONGEST} m", impossible
    if isinstance(table, Boxes2D) and part.sensor:
        width, height = sequence.image_size(part.sensor)
        (left, top, right, bottom), reach = table.xyxy.T, 2 * width if table.wrap_width else width
        outside = (left >= reach) | (right <= width - reach) | (top >= height) | (bottom <= 0)
        yield "impossible boxes", "with no area, or outside the image", outside | (table.area == 0)


def _compare_frames(survey: Survey, sequence: Sequence) -> None:
    recorded = sequence.recorded_frames()
    for part in sequence.parts:
        if part.kind in (*SENSOR_KINDS, "odometry") and part in survey.sound:
            if len(absent := np.setdiff1d(sequence.expected_frames(part), survey.sound[part])):
                survey.report("missing", f"{sequence.source(part)} lacks {_listing(absent)}")
        elif part.kind in ("boxes2d", "boxes3d") and len(recorded) and part in survey.sound:
            labelled, source = sequence.frames_with(*part), sequence.source(part)
            if len(stray := np.setdiff1d(labelled, recorded)):
                message = f"{source} covers {_listing(stray)}, with no image or scan"
                survey.report("labels without frames", message)
            if len(bare := np.setdiff1d(recorded, labelled)):
                message = f"{source} does not cover {_listing(bare)}"
                survey.remarks.append(Problem("frames without labels", sequence.name, message))
    if len(recorded) and (whole := sequence.published_length) and len(recorded) < whole:
        message = f"{sequence.name} has {len(recorded):,} of its {whole:,} frames"
        survey.remarks.append(Problem("shorter than published", sequence.name, message))


def _listing(frames: Ints) -> str:
    shown = ", ".join(map(str, frames[:5].tolist()))
    if len(frames) > 5:
        return f"{len(frames):,} frames ({shown}, ... {frames[-1]})"
    return f"frame{'s' * (len(frames) > 1)} {shown}"
