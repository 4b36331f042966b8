"""KITTI's object and tracking formats."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from typing_extensions import override

from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.formats import kitti, openpcdet, samples
from devkit.formats.jrdb_text import sequence_list
from devkit.formats.kitti import KittiView
from devkit.formats.manifest import Clip, Manifest
from devkit.formats.samples import Video
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.rig import PANORAMA
from devkit.geometry.tracks import same_object
from devkit.geometry.transform import EGO, Transform
from devkit.geometry.warp import rectify
from devkit.io.documents import blame
from devkit.io.images import encode_image
from devkit.io.journal import Files, Outcome
from devkit.io.text import format_csv
from devkit.jobs.exports.exporter import Source
from devkit.jobs.exports.scans import Scans

# MMDetection3D needs ids of six digits. Each split has its own, so that it can be exported alone.
_SAMPLE_IDS = {"train": (0, 500_000), "val": (500_000, 750_000), "test": (750_000, 1_000_000)}
_UNKNOWN_OCCLUSION = 3


@dataclass(frozen=True, kw_only=True)
class _Kitti(Scans):
    """A video for each camera; with `whole_sweep`, for the front one alone, with every box."""

    whole_sweep: bool = False

    frames_per_step = 8

    @override
    def clip_cameras(self, sequence: Sequence) -> list[tuple[str, ...]]:
        if not (cameras := sequence.rig.cameras):
            raise NotAvailableError(
                f"{self.format} needs calibration, and {sequence.name} has none"
            )
        front = min(cameras, key=lambda name: abs(cameras[name].bearing))
        return [(front,) if self.whole_sweep else tuple(cameras)]

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        clip, written, left_out = source.clip, Counter[str](), Counter[str]()
        views = {
            video.camera: KittiView(source.sequence.rig.cameras[video.camera])
            for video in self.videos(clip)
        }
        for video in self.videos(clip):
            self._write_calibration(video, views[video.camera], files)
        if not clip.labelled:
            return Outcome()
        boxes = _with_occlusion(self.boxes(source, written, left_out), source, left_out)
        seen, empty, rows = np.zeros(len(boxes), bool), {}, 0
        for video in self.videos(clip):
            view = views[video.camera]
            shown = view.labelled(samples.with_motion(boxes, video), whole_sweep=self.whole_sweep)
            self._write_rows(video, view, shown, files)
            seen[shown.attributes["source_row"]], rows = True, rows + len(shown)
            empty[video.camera] = np.setdiff1d(clip.frames, shown.require("frame")).tolist()
        left_out["3D boxes that no camera sees"] += int(np.sum(~seen))
        facts = {
            "empty": empty,
            **({"extents": openpcdet.extents(boxes)} if self.whole_sweep else {}),
        }
        counts = {"label rows (an object between two cameras has two)": rows, **written}
        return Outcome(counts, left_out, facts if self.format == "kitti" else None)

    @override
    def write_sensors(self, source: Source, positions: range, files: Files) -> Outcome:
        rig, videos = source.sequence.rig, self.videos(source.clip)
        views = [KittiView(rig.cameras[video.camera]) for video in videos]
        for position, frame in source.frames(positions):
            scan = frame.points()
            for video, view in zip(videos, views, strict=True):
                points, image = scan, frame.image(video.camera)
                if matrices := source.clip.motion.get(video.camera):
                    matrix = np.reshape(matrices[position], (3, 4))
                    points = scan.transformed(Transform.from_matrix(matrix, target=EGO, source=EGO))
                with blame(frame):
                    image = rectify(image, view.source)
                files.write(self._file(video, "image", position, "png"), encode_image(image, "png"))
                files.write(
                    self._file(video, "velodyne", position, "bin"), view.cloud(points).tobytes()
                )
                if rig.floor is not None and self.format == "kitti":
                    files.write(self._file(video, "planes", position, "txt"), view.plane(rig.floor))
        return Outcome({"samples with an image and a scan": len(positions) * len(videos)})

    @override
    def notes(self, manifest: Manifest) -> list[str]:
        return ["Each 2D box is the outline of the 3D box."]

    def _file(self, video: Video, kind: str, position: int, suffix: str) -> str:
        raise NotImplementedError

    def _write_calibration(self, video: Video, view: KittiView, files: Files) -> None:
        raise NotImplementedError

    def _write_rows(self, video: Video, view: KittiView, boxes: Boxes3D, files: Files) -> None:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Kitti(_Kitti):
    """`training/`, `testing/`, `ImageSets/` and `samples.csv`."""

    format = "kitti"

    @override
    def place(self, clips: list[Clip]) -> list[Clip]:
        placed, used = [], 0
        for clip in clips:
            first, end = _SAMPLE_IDS[clip.split]
            placed.append(replace(clip, first_sample=first + used))
            if (used := used + len(clip.frames) * len(clip.cameras)) > end - first:
                raise InputError(
                    f"KITTI has ids for {end - first:,} {clip.split} samples; select fewer"
                )
        return placed

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        table = [
            (sample, video.clip.sequence, frame, video.camera, video.clip.split)
            for clip in manifest.clips
            for video in self.videos(clip)
            for sample, frame in zip(video.samples, clip.frames.tolist(), strict=True)
        ]
        heading = "id", "sequence", "frame", "camera", "split"
        files.write("samples.csv", format_csv([heading, *sorted(table)]))
        if self.whole_sweep:
            files.write("dataset.yaml", self.config(manifest))
        return self.write_image_sets(manifest, files)

    @override
    def _file(self, video: Video, kind: str, position: int, suffix: str) -> str:
        folder = "image_2" if kind == "image" else kind
        return f"{_half(video)}/{folder}/{video.sample_number(position):06d}.{suffix}"

    @override
    def _write_calibration(self, video: Video, view: KittiView, files: Files) -> None:
        text = view.calibration()
        for sample in video.samples:
            files.write(f"{_half(video)}/calib/{sample}.txt", text)

    @override
    def _write_rows(self, video: Video, view: KittiView, boxes: Boxes3D, files: Files) -> None:
        texts = view.object_files(boxes, video.clip.frames)
        for sample, text in zip(video.samples, texts, strict=True):
            files.write(f"{_half(video)}/label_2/{sample}.txt", text or kitti.NOBODY)


@dataclass(frozen=True, kw_only=True)
class KittiTracking(_Kitti):
    """`label_02/`, `calib/`, `image_02/`, `velodyne/` and the seqmaps, in each half."""

    format = "kitti-tracking"

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        lists: dict[str, dict[str, int]] = {}
        for video in (video for clip in manifest.clips for video in self.videos(clip)):
            for split in (video.clip.split, _half(video)):
                name = f"{_half(video)}/evaluate_tracking.seqmap.{split}"
                lists.setdefault(name, {})[video.name] = len(video.clip.frames)
        for name, lengths in lists.items():
            files.write(name, sequence_list(lengths))
        return Counter()

    @override
    def _file(self, video: Video, kind: str, position: int, suffix: str) -> str:
        folder = "image_02" if kind == "image" else kind
        return f"{_half(video)}/{folder}/{video.name}/{position:06d}.{suffix}"

    @override
    def _write_calibration(self, video: Video, view: KittiView, files: Files) -> None:
        files.write(f"{_half(video)}/calib/{video.name}.txt", view.calibration())

    @override
    def _write_rows(self, video: Video, view: KittiView, boxes: Boxes3D, files: Files) -> None:
        boxes = boxes.replace(frame=np.searchsorted(video.clip.frames, boxes.require("frame")))
        files.write(f"{_half(video)}/label_02/{video.name}.txt", view.tracking_file(boxes))


def _half(video: Video) -> str:
    return "testing" if video.clip.split == "test" else "training"


def _with_occlusion(boxes: Boxes3D, source: Source, left_out: Counter[str]) -> Boxes3D:
    """Give each box the occlusion of the same person in the panorama, if that has labels."""
    if (part := Part("boxes2d", PANORAMA)) not in source.sequence.parts:
        return boxes
    seen = source.labels(part, Counter())
    partner = same_object(boxes, seen)
    levels = np.append(seen.attributes["occlusion"], -1)[partner]
    paired = np.count_nonzero(np.bincount(partner[partner >= 0]))
    left_out["2D boxes of people with no 3D box"] += len(seen) - int(paired)
    return boxes.with_attributes(occlusion=np.where(levels < 0, _UNKNOWN_OCCLUSION, levels))
