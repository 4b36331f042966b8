"""What each dataset counts and measures in one sequence."""

from typing import NamedTuple, cast

import numpy as np

from devkit.datasets.cdtb.sequence import BOXES, CDTBSequence
from devkit.datasets.jrdb.attributes import FULLY_OCCLUDED, OCCLUSION_NAMES
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.geometry.arrays import Array, Ints, factorize, runs
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import Annotations
from devkit.geometry.tracks import track_numbers

_SOLIDS = Part("boxes3d")


class Tally(NamedTuple):
    """One sequence's share of the statistics.

    Attributes:
        totals: Counts that go to every group that the sequence is in.
        groups: Those groups, as the table and the row of each.
        rows: Further counts, by table and row.
        values: What is plotted, with a row for each box, track or spell.
    """

    totals: dict[str, int]
    groups: list[tuple[str, str]]
    rows: dict[tuple[str, str], dict[str, int]]
    values: dict[str, Array]


def tally_jrdb(sequence: Sequence) -> Tally:
    """Pedestrians on the panorama and in 3D, whether or not the benchmark scores them."""
    place, motion = (
        next((tag for tag in tags if tag in sequence.tags), None)
        for tags in (("indoor", "outdoor"), ("stationary", "moving"))
    )
    tally = _begin(sequence)
    if place and motion:
        tally.groups.extend([("place", place), ("robot", motion), ("scene", f"{place}, {motion}")])
    if sequence.part("boxes2d") in sequence.parts:
        flat = sequence.boxes2d()
        flat = flat[flat.require("category") == PEDESTRIAN]
        tally.totals.update(_boxes_and_tracks(flat, "2D "))
        tally.values["box-area"] = flat.area
        tally.values["full-occlusions"] = _full_occlusions(flat, sequence.frames_with("boxes2d"))
        counts = np.bincount(flat.attributes["occlusion"] + 1, minlength=FULLY_OCCLUDED + 2)
        unknown, *known = counts.tolist()
        for level, count in zip(OCCLUSION_NAMES, known, strict=True):
            tally.rows["occlusion", level] = {"2D boxes": count}
        if unknown:
            tally.rows["occlusion", "unknown"] = {"2D boxes": unknown}
    if _SOLIDS in sequence.parts:
        solids = sequence.boxes3d()
        solids = solids[solids.require("category") == PEDESTRIAN]
        tally.totals.update(_boxes_and_tracks(solids, "3D "))
        tally.values.update(_positions(solids))
    return tally


def tally_argoverse(sequence: Sequence) -> Tally:
    """The 3D boxes of every class."""
    tally = _begin(sequence)
    if _SOLIDS in sequence.parts:
        solids = sequence.boxes3d()
        tally.totals.update(_boxes_and_tracks(solids))
        tally.values.update(_positions(solids))
        names, classes = factorize(solids.require("category"))
        for number, name in enumerate(names):
            tally.rows["class", name] = _boxes_and_tracks(solids[classes == number])
    return tally


def tally_cdtb(sequence: Sequence) -> Tally:
    """The target's absences and the frames of each tag. Past the ground truth, it is absent."""
    tally, sequence = _begin(sequence), cast(CDTBSequence, sequence)
    if BOXES in sequence.parts:
        present = sequence.written_truth().present
        absent = np.append(~present, np.ones(sequence.length() - len(present), bool))
        lengths = np.array([run.stop - run.start for run in runs(absent)], np.int64)
        tally.totals.update({"absent frames": int(absent.sum()), "absences": len(lengths)})
        tally.values.update({"absences": lengths, "box-area": sequence.boxes2d().area})
    for name, mask in sequence.frame_tags().items():
        tally.rows["attribute", name] = {"sequences": int(mask.any()), "frames": int(mask.sum())}
    return tally


def _begin(sequence: Sequence) -> Tally:
    return Tally({"sequences": 1, "frames": len(sequence)}, [("split", sequence.split)], {}, {})


def _boxes_and_tracks(boxes: Annotations, prefix: str = "") -> dict[str, int]:
    return {f"{prefix}boxes": len(boxes), f"{prefix}tracks": len(_track_lengths(boxes))}


def _track_lengths(boxes: Annotations) -> Ints:
    return np.bincount(track_numbers(boxes))


def _positions(solids: Boxes3D) -> dict[str, Array]:
    return {
        "track-length": _track_lengths(solids),
        "distance": solids.distance,
        "density": solids.center[:, :2].astype(np.float32),
    }


def _full_occlusions(boxes: Boxes2D, frames: Ints) -> Ints:
    """The length of each spell in which a track is fully occluded, in the labelled `frames`."""
    hidden = boxes[boxes.attributes["occlusion"] == FULLY_OCCLUDED]
    # On one line, with a gap after each track, a spell is a run of consecutive numbers.
    places = np.searchsorted(frames, hidden.require("frame"))
    line = np.unique(track_numbers(hidden) * (len(frames) + 1) + places)
    return np.unique(line - np.arange(len(line)), return_counts=True)[1]
