"""A sequence in the VOT layout: one camera, one target, and tags for each frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from typing_extensions import override

from devkit.datasets.cdtb import attributes
from devkit.datasets.cdtb.layout import COLOR, DESCRIPTION, Channel, Description
from devkit.datasets.cdtb.lines import Regions, read_regions, read_tag
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence, remembered
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Floats, Ints, Mask, read_only
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.rig import Rig
from devkit.geometry.table import Annotations
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform
from devkit.io.depth import read_depth
from devkit.io.documents import Document
from devkit.io.runner import Runner

TARGET = "target"

IMAGES, DEPTHS, BOXES = Part("image", COLOR), Part("depth"), Part("boxes2d", COLOR)


@dataclass(eq=False, repr=False, kw_only=True)
class CDTBSequence(Sequence):
    """See `Sequence`. Frames count from 1, so frame n is row n − 1 of each mask.

    `tags` holds those that at least one frame has.
    """

    folder: Path
    description: Description
    channels: Mapping[Part, Channel]
    tag_files: Mapping[str, str]

    nominal_rate = 30.0
    main_camera = COLOR

    @remembered
    def length(self) -> int:
        """How many frames were recorded, whether or not their images were downloaded."""
        count = len(self.written_truth().xywh) if BOXES in self.parts else 0
        if stated := self.description.length:
            if count > stated:
                raise InputError(
                    f"{self.source(BOXES)} has {count:,} lines, but {self.folder / DESCRIPTION} "
                    f"says length={stated}; correct one of them"
                )
            return stated
        folder, pattern = self.channels[IMAGES]
        while (folder / (pattern % (count + 1))).exists():
            count += 1
        return count

    @remembered
    def written_truth(self) -> Regions:
        """The lines of the ground truth, which may be fewer than the frames."""
        regions = read_regions(Document.read(self.source(BOXES)))
        read_only(regions.xywh)
        return regions

    def target(self) -> Floats:
        """(length, 4) x, y, width and height in pixels; NaN without a box, or one with no area."""
        written, xywh = self.written_truth().xywh, np.full((self.length(), 4), np.nan)
        has_area = np.flatnonzero((written[:, 2:] > 0).all(axis=1))
        xywh[has_area] = written[has_area]
        return xywh

    @remembered
    def frame_tags(self) -> Mapping[str, Mask]:
        """(length,) masks by name, from the tag files. Frames past a file's end are not tagged."""
        return {
            name: read_only(read_tag(Document.read(self.folder / file), self.length()))
            for name, file in sorted(self.tag_files.items())
        }

    def computed_tags(self, *, runner: Runner | None = None) -> dict[str, Mask]:
        """(length,) masks of the attributes that follow from the boxes, by the paper's rules.

        "depth-change" is among them if the sequence has depth, all of which is then read.
        """
        xywh = self.target()
        masks = attributes.from_boxes(xywh)
        if DEPTHS in self.parts:
            rows, metres = np.flatnonzero(~np.isnan(xywh[:, 0])), np.full(len(xywh), np.nan)
            tasks = [(self.frame(row + 1).path("depth"), xywh[row]) for row in rows.tolist()]
            medians = (runner or Runner()).map(_median_depth, tasks, title="Reading depth")
            metres[rows] = list(medians)
            masks["depth-change"] = attributes.changes(metres)
        return masks

    def pinhole(
        self, fx: float, fy: float | None = None, cx: float | None = None, cy: float | None = None
    ) -> PinholeCamera:
        """The camera with intrinsics that you supply, at the ego frame's origin and facing +x.

        By default, pixels are square and the principal point is the image's centre.
        """
        width, height = self.image_size(COLOR)
        return PinholeCamera(
            width=width,
            height=height,
            camera_from_ego=Transform(OPTICAL_FROM_BODY, np.zeros(3), target=COLOR, source=EGO),
            fx=fx,
            fy=fx if fy is None else fy,
            cx=(width - 1) / 2 if cx is None else cx,
            cy=(height - 1) / 2 if cy is None else cy,
        )

    @property
    @override
    def rig(self) -> Rig:
        return Rig({})

    @property
    @override
    def camera_names(self) -> list[str]:
        return [COLOR]

    @property
    @override
    def frame_rate(self) -> float:
        return self.description.fps or self.nominal_rate

    @override
    def camera(self, name: str, number: int) -> Camera:
        raise NotAvailableError(
            f"{self.name} comes without calibration; sequence.pinhole(fx) makes a camera from "
            "intrinsics that you know"
        )

    @override
    @remembered
    def image_size(self, camera: str) -> tuple[int, int]:
        self.part("image", camera)
        if self.description.width and self.description.height:
            return self.description.width, self.description.height
        folder, pattern = self.channels[IMAGES]
        if (first := folder / (pattern % 1)).exists():  # Far cheaper than listing the folder.
            return _read_size(first)
        if others := self.files_behind(IMAGES, self.recorded_frames()):
            return _read_size(others[0])
        raise NotAvailableError(
            f"the image size of {self.name} is unknown; download its first colour frame, or add "
            f"width= and height= to {self.folder / DESCRIPTION}"
        )

    @override
    @remembered
    def files(self, part: Part) -> Mapping[int, str]:
        self.source(part)
        return self.channels[part].files()

    @override
    def image_name(self, camera: str, number: int) -> str:
        folder, pattern = self.channels[self.part("image", camera)]
        name = self.files(IMAGES).get(number) if IMAGES in self.parts else None
        return f"{self.name}/{folder.name}/{name or pattern % number}"

    @override
    def read_depth(self, path: Path) -> Floats:
        return read_depth(path)

    @override
    @remembered
    def annotated(self, part: Part) -> Annotated[Annotations]:
        self.source(part)
        xywh = self.target()
        rows = np.flatnonzero(~np.isnan(xywh[:, 0]))
        boxes = Boxes2D.from_xywh(
            xywh[rows],
            frame=rows + 1,
            track_id=1,
            category=TARGET,
            attributes={name: mask[rows] for name, mask in self.frame_tags().items()},
        )
        return Annotated(boxes, np.arange(len(self.written_truth().xywh)) + 1)

    @override
    def _listed_frames(self, part: Part) -> Ints:
        return np.arange(self.length()) + 1


def cdtb_sequences(sequences: Iterable[Sequence]) -> list[CDTBSequence]:
    """The sequences, if there are any and all are in the VOT layout."""
    given = list(sequences)
    ours = [sequence for sequence in given if isinstance(sequence, CDTBSequence)]
    if not ours or len(ours) < len(given):
        raise InputError("long-term tracking needs sequences in the VOT layout, such as CDTB's")
    return ours


def _median_depth(task: tuple[Path, Floats]) -> float:
    path, xywh = task
    return attributes.median_depth(read_depth(path), xywh)


def _read_size(path: Path) -> tuple[int, int]:
    from PIL import Image

    try:
        with Image.open(path, formats=["JPEG", "PNG"]) as picture:
            return picture.size
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be decoded ({error}); download it again") from None
