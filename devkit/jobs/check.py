"""Finding what is wrong with a download, and saying what still works."""

import contextlib
import copy
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import SENSOR_KINDS, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import DevkitError, MixedReleasesError
from devkit.geometry.arrays import Ints, Mask
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import Annotations
from devkit.geometry.tracks import object_numbers
from devkit.io.images import check_image_file
from devkit.io.runner import Runner
from devkit.io.text import count_of, format_table
from devkit.jobs.selection import blocks

_LONGEST = 50  # Metres: no road vehicle is longer.
_MOST_SHOWN = 20


class Problem(NamedTuple):
    """One finding. `kind` is such as "unreadable" or "missing"; the message names the file."""

    kind: str
    sequence: str
    message: str


@dataclass
class Findings:
    """What `check` found. Printing it gives a summary.

    Attributes:
        problems: The damage.
        remarks: What is unusual, but harms nothing.
        usable: By task, how many frames have all that it needs, undamaged.
        frames: How many frames there are.
    """

    problems: list[Problem] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)
    usable: Counter[str] = field(default_factory=Counter)
    frames: int = 0

    @property
    def ok(self) -> bool:
        """Whether nothing is damaged."""
        return not self.problems

    def __str__(self) -> str:
        return self.table(_MOST_SHOWN)

    def table(self, most: int | None = None) -> str:
        """The findings, with at most so many of each kind."""
        by_kind, lines = defaultdict(list), []
        for problem in (*self.problems, *self.remarks):
            by_kind[problem.kind].append(f"  {problem.message}")
        for kind, messages in by_kind.items():
            rest = len(messages) - len(messages[:most])
            lines += [kind.capitalize(), *messages[:most]]
            lines += [f"  ... and {rest:,} more, which --all lists", ""][not rest :]
        works = [(f"  {task}", count, f"of {self.frames:,}") for task, count in self.usable.items()]
        verdict = (
            "No damage found." if self.ok else f"{count_of(len(self.problems), 'problem')} found."
        )
        return "\n".join([*lines, "Frames that can be used", format_table(works), "", verdict])


def check(dataset: Dataset, *, runner: Runner | None = None) -> Findings:
    """Read every file of a download. Nothing is written."""
    runner, findings = runner or Runner(), Findings()
    usual = defaultdict[str, set[Part]](set)
    for sequence in dataset:
        usual[sequence.split].update(sequence.parts)
    tasks = ((copy.copy(sequence), usual[sequence.split]) for sequence in dataset)
    surveys = list(
        runner.map(
            _survey, tasks, title="Labels", total=len(dataset), unit="sequence", size=lambda _: 1
        )
    )
    chunks = [
        (survey.sequence, part, numbers)
        for survey in surveys
        for part, frames in survey.sound.items()
        if part.kind in SENSOR_KINDS
        for _, numbers in blocks(frames, 128)
    ]
    total = sum(len(numbers) for *_, numbers in chunks)
    decoded = runner.map(
        _decode, chunks, title="Sensors", total=total, unit="file", size=lambda c: len(c[2])
    )
    by_name = {survey.sequence.name: survey for survey in surveys}
    for (sequence, part, _), errors in zip(chunks, decoded, strict=True):
        survey = by_name[sequence.name]
        survey.sound[part] = np.setdiff1d(survey.sound[part], list(errors))
        for message in errors.values():
            survey.report("unreadable", message)
    for survey in surveys:
        findings.problems += dict.fromkeys(survey.problems)
        findings.remarks += survey.remarks
        findings.frames += survey.frames
        findings.usable.update(dict(survey.usable()))
    return findings


@dataclass
class _Survey:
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
        self.problems.append(Problem(kind, self.sequence.name, message))

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (DevkitError, OSError) as error:
            self.report(
                "mixed releases" if isinstance(error, MixedReleasesError) else "unreadable",
                str(error),
            )

    def usable(self) -> Iterator[tuple[str, int]]:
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


def _survey(task: tuple[Sequence, set[Part]]) -> _Survey:
    sequence, usual = task
    survey = _Survey(sequence)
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


def _sound_frames(survey: _Survey, sequence: Sequence, part: Part) -> Ints:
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
        numbers, repeated = object_numbers(table), np.ones(len(table), bool)
        if table.category is not None:  # Each class may count from 0.
            classes, kind = np.unique(table.category.astype(str), return_inverse=True)
            numbers = numbers * len(classes) + kind
        repeated[np.unique(numbers, return_index=True)[1]] = False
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


def _compare_frames(survey: _Survey, sequence: Sequence) -> None:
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


def _decode(chunk: tuple[Sequence, Part, Ints]) -> dict[int, str]:
    """What is wrong with a sensor's files, by frame."""
    (sequence, part, numbers), errors = chunk, {}
    for number in numbers.tolist():
        frame = Frame(sequence, number)
        try:
            if part.kind == "image" and part.sensor:
                check_image_file(frame.path(*part), sequence.image_size(part.sensor))
                if sequence.compensates_motion:
                    frame.camera(part.sensor)
            elif part.kind == "points":
                frame.points(part.sensor)
            else:
                frame.depth()
        except DevkitError as error:
            errors[number] = str(error)
    return errors


def _listing(frames: Ints) -> str:
    shown = ", ".join(map(str, frames[:5].tolist()))
    if len(frames) > 5:
        return f"{len(frames):,} frames ({shown}, ... {frames[-1]})"
    return f"frame{'s' * (len(frames) > 1)} {shown}"
