"""Finding what is wrong with a download, and saying what still works."""

import copy
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import SENSOR_KINDS, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import DevkitError
from devkit.geometry.arrays import Ints
from devkit.io.images import check_image_file
from devkit.io.runner import Runner
from devkit.io.text import count_of, format_table
from devkit.jobs.selection import blocks
from devkit.jobs.survey import Problem, survey_sequence

_MOST_SHOWN = 20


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
            "No damage found in the sequences' files."
            if self.ok
            else f"{count_of(len(self.problems), 'problem')} found."
        )
        usable = ["Frames that can be used", format_table(works), ""] if works else []
        return "\n".join([*lines, *usable, verdict])


def check(dataset: Dataset, *, runner: Runner | None = None) -> Findings:
    """Read every file of a download. Nothing is written."""
    runner, findings = runner or Runner(), Findings()
    usual = defaultdict[str, set[Part]](set)
    for sequence in dataset:
        usual[sequence.split].update(sequence.parts)
    tasks = ((copy.copy(sequence), usual[sequence.split]) for sequence in dataset)
    surveys = list(
        runner.map(survey_sequence, tasks, title="Labels", total=len(dataset), unit="sequence")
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
