"""What the formats of scans and 3D boxes share, and the plainest of them, OpenPCDet's."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.formats import openpcdet, samples
from devkit.formats.manifest import Manifest
from devkit.geometry.boxes3d import Boxes3D
from devkit.io.journal import Files, Outcome
from devkit.jobs.exports.exporter import Exporter, Source

_BOXES = Part("boxes3d")


@dataclass(frozen=True, kw_only=True)
class Scans(Exporter):
    """One clip for each sequence. With `labels_only`, no image or scan is opened."""

    labels_only: bool = False

    @override
    def label_parts(self, sequence: Sequence, cameras: tuple[str, ...]) -> list[Part]:
        return [_BOXES]

    @override
    def sensor_parts(self, cameras: tuple[str, ...]) -> list[Part]:
        return [*(Part("image", camera) for camera in cameras), Part("points")]

    def boxes(self, source: Source, written: Counter[str], left_out: Counter[str]) -> Boxes3D:
        """The clip's boxes, without their attributes."""
        boxes: Boxes3D = source.labels(_BOXES, left_out)
        ignored = 0 if boxes.ignore is None else int(boxes.ignore.sum())
        written["3D boxes that the dataset ignores, as ordinary rows"] += ignored
        for lidar in source.sequence.rig.lidars.keys() - set(source.sequence.lidars):
            left_out[f"sequences' {lidar} scans, which the download lacks"] += self.has_sensors
        return boxes.replace(attributes={})

    def write_image_sets(self, manifest: Manifest, files: Files) -> Counter[str]:
        """Write the three lists of samples, and count those that they leave out."""
        left_out = Counter[str]()
        for split in ("train", "val", "test"):
            names = []
            for video in (v for c in manifest.clips if c.split == split for v in self.videos(c)):
                unlisted, frames = samples.unlisted(video), video.clip.frames.tolist()
                names += [
                    n for n, f in zip(video.samples, frames, strict=True) if f not in unlisted
                ]
                left_out["samples with nobody in them, from train.txt only"] += len(unlisted)
            files.write(f"ImageSets/{split}.txt", "".join(f"{n}\n" for n in sorted(names)).encode())
        return left_out

    def config(self, manifest: Manifest) -> bytes:
        """OpenPCDet's dataset config, from the training labels if there are any."""
        clips = [clip for clip in manifest.clips if clip.split == "train"] or manifest.clips
        extents = (clip.summary.get("extents", {}) for clip in clips)
        return openpcdet.config(extents, kitti=self.format == "kitti")


@dataclass(frozen=True, kw_only=True)
class OpenPcdet(Scans):
    """`points/`, `labels/`, `ImageSets/` and `dataset.yaml`."""

    format = "openpcdet"

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        clip, written, left_out = source.clip, Counter[str](), Counter[str]()
        if not clip.labelled:
            return Outcome()
        boxes = self.boxes(source, written, left_out)
        texts = openpcdet.label_files(boxes, clip.frames)
        for sample, text in zip(self.videos(clip)[0].samples, texts, strict=True):
            files.write(f"labels/{sample}.txt", text or openpcdet.NOBODY)
        empty = np.setdiff1d(clip.frames, boxes.require("frame")).tolist()
        facts = {"empty": {"": empty}, "extents": openpcdet.extents(boxes)}
        return Outcome(
            {"label files": len(texts), "3D boxes": len(boxes), **written}, left_out, facts
        )

    @override
    def write_sensors(self, source: Source, positions: range, files: Files) -> Outcome:
        for _, frame in source.frames(positions):
            name = f"points/{source.clip.name()}_{frame.number:06d}.npy"
            files.write(name, openpcdet.points_file(frame.points()))
        return Outcome({"scans": len(positions)})

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        files.write("dataset.yaml", self.config(manifest))
        return self.write_image_sets(manifest, files)
