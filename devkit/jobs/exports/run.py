"""Running an export: choose frames, write labels, then sensors, and last the lists."""

import copy
import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from devkit._arguments import one_of
from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.formats.manifest import FILE_NAME, Clip, Manifest, as_runs
from devkit.geometry.arrays import Ints
from devkit.io.calibration import RigRecord
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.io.text import count_of
from devkit.jobs.exports.exporter import Exporter, Source
from devkit.jobs.exports.images import Coco, Mot, Yolo
from devkit.jobs.exports.jrdb import JrdbDetection, JrdbTracking
from devkit.jobs.exports.kitti import Kitti, KittiTracking
from devkit.jobs.exports.scans import OpenPcdet
from devkit.jobs.report import Report
from devkit.jobs.selection import complete_frames

_KINDS: list[type[Exporter]] = [
    Coco,
    Yolo,
    Mot,
    Kitti,
    KittiTracking,
    OpenPcdet,
    JrdbDetection,
    JrdbTracking,
]
EXPORTERS = {kind.format: kind for kind in _KINDS}

_SPLITS = "train", "val", "test"


def export(
    export_format: str,
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Report:
    """Write a dataset in a training format, with a manifest for the way back.

    A second run resumes, and redoes what is stale. Splits may be added one at a time.

    Args:
        export_format: "coco", "yolo", "mot", "kitti", "kitti-tracking", "openpcdet", "jrdb-det"
            or "jrdb-track".
        dataset: What to export.
        out: The folder to write to.
        runner: How to run the job. `Runner.processes()` is the fastest on one machine.
        **options: `labels_only`; `cameras` and `copy_images` for the first three; `tiles` for
            COCO and YOLO; `seam` for COCO; `whole_sweep` for KITTI. See docs/exports.md.
    """
    exporter, runner = _exporter(export_format, options), runner or Runner()
    output, report = Output.at(out, "export", dataset.folders), Report(Path(out))
    clips, rigs = _plan(exporter, dataset, runner, report)
    manifest = Manifest(
        format=exporter.format,
        dataset=dataset.name,
        categories=dataset.categories,
        options=msgspec.json.decode(msgspec.json.encode(exporter.options)),
        clips=[],
    )
    others = _make_room(output, exporter, manifest, clips, rigs, report)

    sources = [Source(c, dataset[c.sequence], dataset.name, dataset.categories) for c in clips]
    outcomes = report.add(exporter.run_labels(output, sources, runner))
    if exporter.has_sensors:
        steps = (step for source in sources for step in _sensor_steps(exporter, source))
        total = sum(len(clip.frames) for clip in clips)
        report.add(output.run(steps, runner, title="Sensors", total=total))
    clips = [replace(c, summary=done.facts or {}) for c, done in zip(clips, outcomes, strict=True)]
    report.add([_write_lists(output, exporter, final := _with_clips(others, clips, rigs))])
    if unlabelled := sorted({clip.split for clip in clips if not clip.labelled}):
        report.notes.append(f"The {unlabelled[0]} split is without labels: the download has none.")
    report.notes += exporter.notes(final)
    return report


def _exporter(name: str, options: dict[str, Any]) -> Exporter:
    one_of(name, EXPORTERS, "the format")
    known = [field.name for field in dataclasses.fields(EXPORTERS[name])]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"{name} has no option {unknown[0]}; it has {', '.join(known)}")
    return EXPORTERS[name](**options)


def _plan(
    exporter: Exporter, dataset: Dataset, runner: Runner, report: Report
) -> tuple[list[Clip], dict[str, RigRecord]]:
    """The clips to write, and the rig of each sequence that has cameras."""
    labelled = {  # Only a test split that has no labels goes without.
        sequence.split
        for sequence in dataset
        for cameras in exporter.clip_cameras(sequence)
        for part in exporter.label_parts(sequence, cameras)
        if sequence.split != "test" or part in sequence.parts
    }
    planned = runner.map(
        functools.partial(_plan_sequence, exporter, labelled),
        map(copy.copy, dataset),
        title="Listing",
        total=len(dataset),
        unit="sequence",
    )
    clips = []
    for found, left_out in planned:
        clips += found
        report.left_out.update(left_out)
    if not clips:
        hint = "--labels-only needs no images or scans; " if exporter.has_sensors else ""
        raise report.nothing_to_do(f"{hint}`devkit info` shows what the download has")
    if len({clip.name() for clip in clips}) < len({clip.sequence for clip in clips}):
        raise InputError("two sequences differ only in spaces or punctuation; rename one")
    clips = [c for split in _SPLITS for c in exporter.place([c for c in clips if c.split == split])]
    rigs = {clip.sequence: dataset[clip.sequence].rig for clip in clips if clip.cameras}
    return clips, {name: RigRecord.of(rig) for name, rig in rigs.items() if rig.cameras}


def _plan_sequence(
    exporter: Exporter, labelled_splits: set[str], sequence: Sequence
) -> tuple[list[Clip], Counter[str]]:
    clips, left_out, labelled = [], Counter[str](), sequence.split in labelled_splits
    for cameras in exporter.clip_cameras(sequence):
        needs = exporter.label_parts(sequence, cameras) if labelled else []
        if exporter.has_sensors or not labelled:
            needs += exporter.sensor_parts(cameras)
        if not needs:
            left_out["sequences with no labels"] += 1
        elif len(frames := complete_frames(sequence, needs, left_out)):
            place = sequence.camera_names.index(cameras[0]) + 1 if cameras else 0
            moves = sequence.compensates_motion and any(
                p.kind == "boxes3d" for p in exporter.label_parts(sequence, cameras)
            )
            clip = Clip(
                sequence=sequence.name,
                split=sequence.split,
                release=sequence.release,
                id=sequence.id * 10 + place,
                cameras=cameras,
                size=sequence.image_size(cameras[0]) if cameras else (0, 0),
                runs=as_runs(frames),
                labelled=labelled,
                motion={name: _motion(sequence, name, frames) for name in cameras if moves},
            )
            clips.append(clip)
    return clips, left_out


def _motion(sequence: Sequence, camera: str, frames: Ints) -> list[list[float]]:
    ego_from_camera = sequence.rig.camera(camera).camera_from_ego.inverse().as_matrix()
    poses = [sequence.camera(camera, n).camera_from_ego.as_matrix() for n in frames.tolist()]
    return list((ego_from_camera @ np.array(poses))[:, :3].reshape(-1, 12).round(8).tolist())


def _make_room(
    output: Output,
    exporter: Exporter,
    new: Manifest,
    clips: list[Clip],
    rigs: dict[str, RigRecord],
    report: Report,
) -> Manifest:
    """Remove the stale files of these clips' splits. Returns the manifest of the other splits."""
    splits = {clip.split for clip in clips}
    old = Manifest.read(output.path) if (output.path / FILE_NAME).exists() else new
    replaced = [clip for clip in old.clips if clip.split in splits]
    others = [clip for clip in old.clips if clip.split not in splits]
    if problem := _conflict(old, new, clips, others):
        raise InputError(f"{output.path} {problem}, or choose another output folder")
    new = _with_clips(replace(new, rigs=old.rigs), others, {})
    shapes = [[exporter.shape(clip) for clip in side] for side in (replaced, clips)]
    if shapes[0] != shapes[1] or old.options != new.options:
        # The lists would be wrong. The manifest says what is under way, for the next run's checks.
        begun = [replace(clip, finished=False) for clip in clips]
        _write_lists(output, exporter, _with_clips(new, begun, rigs))
    keep = {exporter.label_key(clip) for clip in clips}
    keep |= {key for clip in clips for key, _ in _sensor_keys(exporter, clip)}
    if removed := sum(output.prune(split, keep) for split in splits):
        report.notes.append(
            f"{count_of(removed, 'file')} of the earlier export made way. Samples may have other "
            "names now, so predictions for that export do not fit this one."
        )
    return new


def _conflict(old: Manifest, new: Manifest, clips: list[Clip], others: list[Clip]) -> str:
    """How an export would lose or spoil what its folder holds, if it would, with a remedy."""
    if (old.format, old.dataset) != (new.format, new.dataset):
        return f"holds {old.dataset} as {old.format}; remove that"
    if new.options.get("labels_only") and not old.options.get("labels_only", True):
        return "holds images or scans too, which would be lost; leave out --labels-only"
    if others and old.options != new.options:
        return f"holds the {others[0].split} split with other options; export it again as well"
    kept = {clip.sequence for clip in (*clips, *others)}
    if lost := [clip for clip in old.clips if clip.sequence not in kept]:
        return f"holds {lost[0].sequence}, which {lost[0].split} would lose; select it as well"
    return ""


def _with_clips(manifest: Manifest, added: list[Clip], rigs: dict[str, RigRecord]) -> Manifest:
    """The manifest with more clips, in order of split, and with each distinct rig once."""
    clips, distinct = [], dict[bytes, tuple[int, RigRecord]]()
    for clip in sorted([*manifest.clips, *added], key=lambda clip: _SPLITS.index(clip.split)):
        if rig := rigs.get(clip.sequence) if clip.rig is None else manifest.rigs[clip.rig]:
            place, _ = distinct.setdefault(msgspec.json.encode(rig), (len(distinct), rig))
            clip = replace(clip, rig=place)
        clips.append(clip)
    return replace(manifest, clips=clips, rigs=[rig for _, rig in distinct.values()])


def _sensor_keys(exporter: Exporter, clip: Clip) -> Iterator[tuple[str, range]]:
    count, shape = len(clip.frames) * exporter.has_sensors, exporter.shape(clip)
    for start in range(0, count, exporter.frames_per_step):
        positions = range(start, min(start + exporter.frames_per_step, count))
        yield f"{clip.split}/{clip.name()}/{start}-{shape}", positions


def _sensor_steps(exporter: Exporter, source: Source) -> Iterator[Step]:
    sequence, clip = source.sequence, source.clip
    parts, rig = exporter.sensor_parts(clip.cameras), repr(sequence.rig)
    for key, positions in _sensor_keys(exporter, clip):
        inputs = [p for part in parts for p in sequence.files_behind(part, clip.frames[positions])]
        motion = [matrices[positions.start : positions.stop] for matrices in clip.motion.values()]
        work = functools.partial(exporter.write_sensors, source, positions)
        options = exporter.options.get("copy_images"), rig, motion
        yield Step(key, work, inputs, options, size=len(positions))


def _write_lists(output: Output, exporter: Exporter, manifest: Manifest) -> Outcome:
    def write(files: Files) -> Outcome:
        done = replace(manifest, clips=[clip for clip in manifest.clips if clip.finished])
        left_out = exporter.write_lists(done, files) if done.clips else Counter()
        files.write(FILE_NAME, manifest.encode())
        files.discard_others()
        return Outcome(left_out=left_out)

    return output.do(Step("lists", write, options=manifest.encode()))
