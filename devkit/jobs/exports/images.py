"""The formats of images and 2D boxes: COCO, YOLO and MOT."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

import numpy as np
from typing_extensions import override

from devkit._arguments import one_of
from devkit.datasets.frame import Frame
from devkit.datasets.jrdb.attributes import FULLY_OCCLUDED
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.formats import coco, mot, yolo
from devkit.formats.manifest import Clip, Manifest
from devkit.formats.samples import Video
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.rig import PANORAMA
from devkit.io.documents import read_bytes
from devkit.io.images import check_image_file, encode_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.exports.exporter import Exporter, Source


@dataclass(frozen=True, kw_only=True)
class _Images(Exporter):
    """One clip for each camera of each sequence.

    Attributes:
        cameras: Names, or "all" for every physical camera; by default the dataset's main one.
        labels_only: Write every labelled frame's annotations, and open no image.
        copy_images: Copy the images and do not link them, so that the export can move.
    """

    cameras: str | Iterable[str] = ()
    labels_only: bool = False
    copy_images: bool = False

    def __post_init__(self) -> None:
        names = [self.cameras] if isinstance(self.cameras, str) else sorted(self.cameras)
        object.__setattr__(self, "cameras", tuple(names))

    @override
    def clip_cameras(self, sequence: Sequence) -> list[tuple[str, ...]]:
        asked = set(self.cameras) or {sequence.main_camera}
        if "all" in asked:
            asked = asked - {"all"} | set(sequence.rig.cameras or sequence.camera_names)
        for name in asked:
            sequence.part("image", name)
        if self.options.get("tiles") and asked != {PANORAMA}:
            raise InputError("only a dataset's own panorama is cut into tiles; leave out --tiles")
        return [(name,) for name in sequence.camera_names if name in asked]

    @override
    def label_parts(self, sequence: Sequence, cameras: tuple[str, ...]) -> list[Part]:
        return [Part("boxes2d", *cameras)]

    @override
    def sensor_parts(self, cameras: tuple[str, ...]) -> list[Part]:
        return [Part("image", *cameras)]

    @override
    def write_sensors(self, source: Source, positions: range, files: Files) -> Outcome:
        videos, (camera,) = self.videos(source.clip), source.clip.cameras
        for position, frame in source.frames(positions):
            path = frame.path("image", camera)
            names = [self._image(source, video, frame, position) for video in videos]
            if position == positions[0] or self.copy_images:
                check_image_file(path, source.clip.size)
            if tiling := videos[0].tiling:
                for name, tile in zip(names, tiling.cut(frame.image(camera)), strict=True):
                    files.write(name, encode_image(tile, "jpg"))
            elif self.copy_images:
                files.write(names[0], read_bytes(path))
            else:
                files.link(names[0], path)
        files.discard_others()
        return Outcome({"images": len(positions) * len(videos)})

    def _image(self, source: Source, video: Video, frame: Frame, position: int) -> str:
        """Where a frame's image goes."""
        raise NotImplementedError

    def _pieces(self, source: Source, left_out: Counter[str], *, split: bool) -> list[Boxes2D]:
        """Each video's boxes, cut to its image, with their `original` xywh and `source_row`."""
        boxes = source.labels(Part("boxes2d", *source.clip.cameras), left_out)
        kept = {key: boxes.attributes[key] for key in boxes.attributes.keys() & {"occlusion"}}
        boxes = boxes.replace(attributes=kept)
        boxes = boxes.with_attributes(original=boxes.xywh, source_row=np.arange(len(boxes)))
        rows, xyxy = boxes.pieces(*source.clip.size)
        outside = np.bincount(rows, minlength=len(boxes)) == 0
        left_out["boxes with no area inside their image"] += int(outside.sum())
        if tiling := self.videos(source.clip)[0].tiling:
            return tiling.crop(boxes)
        width, keep = xyxy[:, 2] - xyxy[:, 0], np.ones(len(rows), bool)
        if not split:
            first = np.flatnonzero(rows[:-1] == rows[1:])
            keep[first + (width[first] >= width[first + 1])] = False
            left_out["smaller pieces of seam boxes (--seam split keeps them)"] += len(first)
        return [boxes[rows[keep]].replace(xyxy=xyxy[keep], wrap_width=None)]


def _suffix(video: Video, frame: Frame) -> str:
    name = frame.sequence.image_name(video.camera, frame.number)
    return ".jpg" if video.tiling else PurePath(name).suffix


@dataclass(frozen=True, kw_only=True)
class Coco(_Images):
    """`annotations/<split>.json`.

    Attributes:
        seam: For a box on the seam, "clip" keeps its larger piece and "split" both.
        tiles: Cut the panorama into overlapping square tiles.
    """

    seam: Literal["clip", "split"] = "clip"
    tiles: bool = False

    format = "coco"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(self.seam, ("clip", "split"), "seam")

    @override
    def label_key(self, clip: Clip) -> str:
        return f"{clip.split}/annotations"

    @override
    def run_labels(
        self, output: Output, sources: list[Source], runner: Runner
    ) -> Iterator[Outcome]:
        """A split is one file, so it is written here while the workers read its labels."""
        for key in dict.fromkeys(self.label_key(source.clip) for source in sources):
            some = [source for source in sources if self.label_key(source.clip) == key]
            inputs = [path for source in some for path in self.label_inputs(source)]
            options = self, [(source.clip, source.sequence.rig) for source in some]
            work = functools.partial(self._write, some, runner)
            outcome = output.do(Step(key, work, inputs, options))
            yield from [outcome, *[Outcome(was_done=outcome.was_done)] * (len(some) - 1)]

    def _write(self, sources: list[Source], runner: Runner, files: Files) -> Outcome:
        clip, _, dataset, categories = sources[0]
        written, left_out = Counter[str](), Counter[str]()
        name, total = f"annotations/{clip.split}.json", sum(len(s.clip.frames) for s in sources)
        gathered = runner.map(
            self._gather, sources, title="Labels", total=total, size=lambda s: len(s.clip.frames)
        )
        with files.open(name) as file:
            writer = coco.CocoWriter(file, f"{dataset} {clip.split}", categories)
            for videos, dropped in gathered:
                left_out.update(dropped)
                for video, file_names, boxes in videos:
                    writer.add(video, file_names, boxes)
                    written[f"images in {name}"] += len(file_names)
                    written[f"boxes in {name}"] += len(boxes or ())
                    crowd = boxes.ignore.sum() if boxes and boxes.ignore is not None else 0
                    written[f"of those, people to ignore (iscrowd) in {clip.split}"] += int(crowd)
            writer.finish()
        return Outcome(written, left_out)

    def _gather(
        self, source: Source
    ) -> tuple[list[tuple[Video, list[str], Boxes2D | None]], Counter[str]]:
        videos, left_out = self.videos(source.clip), Counter[str]()
        frames = list(source.frames(range(len(source.clip.frames))))
        names = [
            [self._image(source, video, frame, at).removeprefix("images/") for at, frame in frames]
            for video in videos
        ]
        pieces: Iterable[Boxes2D | None] = [None] * len(videos)
        if source.clip.labelled:
            pieces = self._pieces(source, left_out, split=self.seam == "split")
        return list(zip(videos, names, pieces, strict=True)), left_out

    @override
    def _image(self, source: Source, video: Video, frame: Frame, position: int) -> str:
        if video.tiling:
            return f"images/tiles/{video.name}/{frame.number:06d}.jpg"
        return f"images/{frame.sequence.image_name(video.camera, frame.number)}"


@dataclass(frozen=True, kw_only=True)
class Yolo(_Images):
    """`labels/<split>/`, `images/<split>/` and `data.yaml`. `tiles` is as for COCO."""

    tiles: bool = False

    format = "yolo"

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        clip, written, left_out = source.clip, Counter[str](), Counter[str]()
        if not clip.labelled:
            return Outcome()
        hidden = set[int]()
        pieces = self._pieces(source, left_out, split=True)
        for video, boxes in zip(self.videos(clip), pieces, strict=True):
            unseen = boxes.attributes.get("occlusion", np.zeros(len(boxes))) == FULLY_OCCLUDED
            hidden.update(boxes.attributes["source_row"][unseen].tolist())
            texts = yolo.label_files(boxes[~unseen], clip.frames, video.size, source.categories)
            for sample, text in zip(video.samples, texts, strict=True):
                files.write(f"labels/{clip.split}/{sample}.txt", text)
            written.update({"label files": len(texts), "boxes": int(np.sum(~unseen))})
        left_out["fully occluded people, whom YOLO cannot be told to ignore"] = len(hidden)
        return Outcome(written, left_out)

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        splits = list(dict.fromkeys(clip.split for clip in manifest.clips))
        files.write("data.yaml", yolo.dataset_file(splits, manifest.categories))
        return Counter()

    @override
    def notes(self, manifest: Manifest) -> list[str]:
        splits = list(dict.fromkeys(clip.split for clip in manifest.clips))
        absent = [split for split in ("train", "val") if split not in splits]
        return [
            f"There is no {split} split, so data.yaml names {splits[0]} for it." for split in absent
        ]

    @override
    def _image(self, source: Source, video: Video, frame: Frame, position: int) -> str:
        return f"images/{video.clip.split}/{video.name}_{frame.number:06d}{_suffix(video, frame)}"


@dataclass(frozen=True, kw_only=True)
class Mot(_Images):
    """`<benchmark>-<split>/<video>/` and `seqmaps/`, where the benchmark is the dataset's name."""

    format = "mot"

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        clip, (video,), left_out = source.clip, self.videos(source.clip), Counter[str]()
        first = Frame(source.sequence, int(clip.frames[0]))
        rate = source.sequence.frame_rate / np.diff(clip.frames).min(
            initial=np.ptp(clip.frames) or 1
        )
        info = mot.sequence_info(
            video.name, rate, len(clip.frames), video.size, _suffix(video, first)
        )
        folder = f"{_benchmark(source.dataset, clip)}/{video.name}"
        files.write(f"{folder}/seqinfo.ini", info)
        if not clip.labelled:
            return Outcome({"videos": 1})
        boxes = source.labels(Part("boxes2d", video.camera), left_out)
        files.write(f"{folder}/gt/gt.txt", mot.truth_file(boxes, clip.frames))
        ignored = 0 if boxes.ignore is None else int(boxes.ignore.sum())
        counts = {"videos": 1, "boxes": len(boxes), "of those, people to ignore (class 8)": ignored}
        return Outcome(counts, left_out)

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        lists: dict[str, list[str]] = {}
        for clip in manifest.clips:
            names = lists.setdefault(_benchmark(manifest.dataset, clip), ["name"])
            names += [video.name for video in self.videos(clip)]
        for benchmark, names in lists.items():
            files.write(f"seqmaps/{benchmark}.txt", "".join(f"{name}\n" for name in names).encode())
        return Counter()

    @override
    def _image(self, source: Source, video: Video, frame: Frame, position: int) -> str:
        folder = f"{_benchmark(source.dataset, video.clip)}/{video.name}"
        return f"{folder}/img1/{position + 1:06d}{_suffix(video, frame)}"


def _benchmark(dataset: str, clip: Clip) -> str:
    return f"{dataset.replace(' ', '')}-{clip.split}"
