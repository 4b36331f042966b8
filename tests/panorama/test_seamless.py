import cv2
import numpy as np

from devkit import Stitcher
from devkit.panorama.seamless import even_exposure, find_overlaps


def detail(image):
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return grey - cv2.GaussianBlur(grey, (0, 0), 8)


def disagreement(overlaps, pairs):
    gaps = [
        np.abs(detail(a) - detail(b))[o.both] for o, (a, b) in zip(overlaps, pairs, strict=True)
    ]
    return np.concatenate(gaps).mean()


def test_the_cameras_disagree_half_as_much(either):
    frame = either[0][0]
    overlaps, images = find_overlaps(frame.camera()), list(frame.images().values())
    evened = even_exposure(overlaps, images)
    before = disagreement(overlaps, [overlap.views(images) for overlap in overlaps])
    assert disagreement(overlaps, [overlap.aligned(evened) for overlap in overlaps]) < before / 2


def test_exposure_is_evened_and_the_seam_has_no_step(rig):
    levels = dict(zip(rig.cameras, (100, 120, 80, 125, 90), strict=True))
    images = {name: np.full((480, 752, 3), level, np.uint8) for name, level in levels.items()}
    plain, seamless = (
        Stitcher(rig, seamless=s)(images)[200, :, 0].astype(int) for s in (False, True)
    )
    assert abs(plain[0] - plain[-1]) > 40
    assert np.abs(seamless - 102).max() <= 5
    assert np.abs(seamless - np.roll(seamless, 1)).max() <= 1


def test_nothing_moves_outside_the_overlaps(generated):
    frame = generated[0][0]
    overlaps, alone = find_overlaps(frame.camera()), np.ones((480, 3760), bool)
    for overlap in overlaps:
        alone[:, overlap.columns] &= ~overlap.both
    evened = even_exposure(overlaps, list(frame.images().values()))
    plain = Stitcher(frame.rig)(dict(zip(frame.rig.cameras, evened, strict=True)))
    assert 0.75 < alone.mean() < 0.82
    assert np.array_equal(Stitcher(frame.rig, seamless=True)(frame.images())[alone], plain[alone])


def test_a_tiny_panorama(generated):
    frame = generated[0][0]
    assert Stitcher(frame.rig, size=(94, 12), seamless=True)(frame.images()).shape == (12, 94, 3)
