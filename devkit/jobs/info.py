"""Saying what a download holds."""

import textwrap

from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import KINDS, SENSOR_KINDS, Kind, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.io.text import count_of, format_table


def describe(dataset: Dataset) -> str:
    """A summary of the layout, the parts and the sequences. No label or sensor file is opened."""
    splits = ", ".join(f"{len(dataset.split(split))} {split}" for split in dataset.splits)
    lines = [f"{dataset.name}: {count_of(len(dataset), 'sequence')} ({splits})"]
    for root, layout in dataset.roots.items():
        lines += ["", str(root), textwrap.indent(layout, "  ")]
    parts = [[noun, _availability(dataset, kind)] for kind, noun in KINDS.items()]
    everything = {part for sequence in dataset for part in sequence.parts}
    sequences = [_row(sequence, everything) for sequence in dataset]
    heading = ["Sequence", "Split", "Recorded frames", "Scene", "Lacks"]
    lines += ["", format_table(parts), "", format_table([heading, *sequences])]
    for sequence in dataset:
        try:
            sequence.recorded_frames()
        except InputError as error:
            lines += ["", f"Problem: {error}"]
    return "\n".join(lines)


def _availability(dataset: Dataset, kind: Kind) -> str:
    """Sensors that have the same amount of a kind share one phrase."""
    sensors: dict[str, list[str]] = {}
    for part in dict.fromkeys(p for sequence in dataset for p in sequence.parts if p.kind == kind):
        having = [sequence for sequence in dataset if part in sequence.parts]
        amount = count_of(len(having), "sequence")
        if kind in SENSOR_KINDS:
            amount = f"{count_of(sum(len(s.files(part)) for s in having), 'frame')} in {amount}"
        sensors.setdefault(amount, []).extend(filter(None, [part.sensor]))
    phrases = (
        f"{', '.join(names)}: {amount}" if names else amount for amount, names in sensors.items()
    )
    return "; ".join(phrases) or "not in this download"


def _row(sequence: Sequence, everything: set[Part]) -> list[object]:
    lacking = {part.kind for part in everything - sequence.parts.keys()}
    lacks = ", ".join(noun for kind, noun in KINDS.items() if kind in lacking)
    tags = ", ".join(sorted(sequence.tags, key=lambda tag: (not tag.endswith("door"), tag)))
    return [
        sequence.name,
        sequence.split,
        len({n for p in sequence.parts if p.kind in SENSOR_KINDS for n in sequence.files(p)}),
        tags or "-",
        lacks or "-",
    ]
