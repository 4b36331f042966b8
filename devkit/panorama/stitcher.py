"""Stitching the images of a ring of cameras into a cylindrical panorama."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from devkit._cores import available_cores, in_threads
from devkit.errors import InputError
from devkit.geometry.arrays import Image
from devkit.geometry.rig import Rig
from devkit.panorama.cylinder import choose_cylinder
from devkit.panorama.kernel import paint, pixel_pairs
from devkit.panorama.tables import build_tables

_MOST_THREADS = 4  # A frame takes milliseconds; starting more costs what they save.


class Stitcher:
    """Makes panoramas: `Stitcher(frame.rig)(frame.images())`.

    Each pixel is a point on a cylinder, looked up in the distorted images and cross-faded where
    two cameras see it. With the defaults the result is the dataset's own panorama, so that its
    labels fit. A stitcher can be pickled, and called from several threads at once.

    Args:
        rig: Any ring of calibrated cameras.
        radius: Metres at which overlapping cameras agree. The default is that of the rig's own
            panorama, or else 10. Another radius moves things by some pixels.
        size: Width and height of the panorama.
        seamless: Even the exposure, and blend the overlaps without ghosts or a step at the seam.
            Nothing outside the overlaps moves, so the dataset's labels still fit.
        threads: Threads for each call; by default one for each core, up to four.

    Attributes:
        camera: The camera of the panoramas made, to project onto them.
    """

    def __init__(
        self,
        rig: Rig,
        *,
        radius: float | None = None,
        size: tuple[int, int] | None = None,
        seamless: bool = False,
        threads: int | None = None,
    ) -> None:
        if not rig.cameras:
            raise InputError("the rig has no cameras to stitch")
        self.camera = choose_cylinder(rig, radius, size)
        self._cameras, self._seamless = dict(rig.cameras), seamless
        self._threads = max(1, threads or min(available_cores(), _MOST_THREADS))
        build_tables(self.camera)  # Cached for each process.

    def __repr__(self) -> str:
        return f"Stitcher({self.camera}, seamless={self._seamless})"

    def __call__(self, images: Mapping[str, Image]) -> Image:
        """The (height, width, 3) uint8 panorama of images by camera name, in their colour order."""
        if missing := sorted(self._cameras.keys() - images.keys()):
            needed = ", ".join(self._cameras)
            raise InputError(f"no image for {missing[0]}; give one for each of {needed}")
        checked = [camera.check_image(images[name], name) for name, camera in self._cameras.items()]
        if not self._seamless:
            return self._paint(checked)
        from devkit.panorama.seamless import even_exposure, find_overlaps

        overlaps = find_overlaps(self.camera)
        panorama = self._paint(evened := even_exposure(overlaps, checked))
        in_threads(lambda overlap: overlap.mend(evened, panorama), overlaps, self._threads)
        return panorama

    def _paint(self, images: list[Image]) -> Image:
        pairs = tuple(map(pixel_pairs, images))
        bands = iter(build_tables(self.camera))
        panorama = np.empty((self.camera.height, self.camera.width, 3), np.uint8)

        def take_bands() -> None:
            for rows, tables in bands:
                paint(pairs, *tables, panorama[rows].reshape(-1, 3 * self.camera.width))

        with ThreadPoolExecutor(self._threads) as pool:
            helpers = [pool.submit(take_bands) for _ in range(self._threads - 1)]
            take_bands()
        for helper in helpers:
            helper.result()
        return panorama
