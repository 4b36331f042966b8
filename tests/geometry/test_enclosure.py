from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import Boxes3D, InputError, PinholeCamera, Transform
from devkit.geometry import rotation
from devkit.geometry.boxes3d import EDGES
from devkit.geometry.transform import OPTICAL_FROM_BODY

LEVEL = Transform(OPTICAL_FROM_BODY, np.zeros(3), target="camera", source="ego")
PLAIN = PinholeCamera(width=752, height=480, camera_from_ego=LEVEL, fx=500, fy=500, cx=376, cy=240)


@pytest.fixture(params=["exact", "cylinder", "image_0", "image_6", "plain"])
def camera(request, rig):
    if request.param in ("exact", "cylinder"):
        return rig.camera("panorama", request.param)
    return rig.cameras.get(request.param, PLAIN)


def random_boxes(rng, count):
    """People near and far, and long, tilted and surrounding solids."""
    distance, bearing = 0.2 * 60 ** rng.random(count), rng.uniform(0, 2 * np.pi, count)
    center = np.c_[
        distance * np.cos(bearing), distance * np.sin(bearing), rng.normal(0, 0.6, count)
    ]
    odd = rng.random((count, 1)) < 0.5
    size = np.where(odd, 0.1 * 60 ** rng.random((count, 3)), rng.uniform(0.8, 1.2, (count, 3)))
    tilt = rng.normal(0, 0.5, (count, 2)) * odd * (rng.random((count, 1)) < 0.5)
    size *= np.where(odd, 1, [0.9, 0.5, 1.7])
    return Boxes3D(center, size, rng.uniform(-4, 4, count), tilt=tilt)


def border_rays(camera):
    """Pixels round the view, and a point near the start of each one's ray and one further on."""
    across, down = np.arange(0, camera.width, 0.25), np.arange(0, camera.height, 0.25)
    uv = [np.c_[across, 0 * across + v] for v in (0, camera.height - 1e-6)]
    if not camera.wrap_width:
        uv += [np.c_[0 * down + u, down] for u in (0, camera.width - 1e-6)]
    uv, near = np.vstack(uv), camera.optics.near + 1e-9
    return uv, camera.unproject(uv, near)[0], camera.unproject(uv, 1)[0]


def sampled(camera, box, border):
    """Pixels of the solid: dense along its edges, and wherever it meets the border of the view."""
    ends = box.corners[0, EDGES]
    steps = np.linspace(0, 1, 20_000)[:, None, None]
    uv, valid = camera.project(ends[:, 0] + steps * (ends[:, 1] - ends[:, 0]))
    pixels, near, far = border
    start, step = (near - box.center) @ box.rotation[0], (far - near) @ box.rotation[0]
    with np.errstate(all="ignore"):
        first, second = (-box.size / 2 - start) / step, (box.size / 2 - start) / step
    enter, leave = np.minimum(first, second).max(axis=1), np.maximum(first, second).min(axis=1)
    return np.vstack([uv[valid], pixels[enter.clip(0) < leave]])


def bounds(uv, wrap_width):
    """Left, top, width and height; on a panorama, all but the widest gap between columns."""
    left, width = uv[:, 0].min(), np.ptp(uv[:, 0])
    if wrap_width:
        columns = np.sort(uv[:, 0])
        gaps = np.diff(columns, append=columns[0] + wrap_width)
        left, width = columns[(gaps.argmax() + 1) % len(gaps)], wrap_width - gaps.max()
    return left, uv[:, 1].min(), width, np.ptp(uv[:, 1])


def errors(camera, boxes):
    found, border = camera.enclose(boxes), border_rays(camera)
    for row, box in enumerate(boxes):
        uv, ours = sampled(camera, box, border), found[found.attributes["source_row"] == row]
        if not len(ours):
            yield 0 if not len(uv) else np.ptp(uv, axis=0).min()
            continue
        left, top, width, height = bounds(uv, camera.wrap_width)
        error = ours.xyxy[0] - [left, top, left + width, top + height]
        if camera.wrap_width:
            error[::2] = (error[::2] + 1880) % 3760 - 1880
            error[::2] *= not (width > 3759 and ours.xywh[0, 2] == 3760)
        yield np.abs(error).max()


def test_enclosure_is_within_half_a_pixel_of_dense_sampling(camera, rng):
    assert max(errors(camera, random_boxes(rng, 25))) < 0.5


def test_a_near_face_bulges_beyond_its_corners(rig):
    camera, box = rig.camera("panorama", "cylinder"), Boxes3D([2.5, 0, 0.062], [1, 4, 1], 0)
    across = 3760 / 8
    expected = [1879 - across, 199.43 - 514.41 / 4, 1879 + across, 199.43 + 514.41 / 4]
    assert_allclose(camera.enclose(box).xyxy, [expected], atol=0.05)


def test_the_seam_and_a_box_round_the_robot(rig):
    boxes = Boxes3D([[-5, 0, 0], [0.3, 0, 0]], [[1, 1, 1.7], [3, 2, 2]], [0, 1], track_id=[7, 8])
    behind, around = rig.camera("panorama").enclose(boxes)
    assert behind.xyxy[0, 0] < 3760 < behind.xyxy[0, 2]
    assert (behind.track_id, behind.attributes["truncation"], behind.wrap_width) == (7, 0, 3760)
    assert around.xyxy.tolist() == [[0, 0, 3760, 480]]


def test_truncation_is_the_share_out_of_view():
    centers = [[-5, 0, 0], [5, 0, 0], [5, 5 * 376 / 500, 0]]
    found = PLAIN.enclose(Boxes3D(centers, [0.01, 1, 1], 0))
    assert found.attributes["source_row"].tolist() == [1, 2]
    assert_allclose(found.attributes["truncation"], [0, 0.5], atol=0.02)
    assert found.xyxy[1, 0] == 0


def test_turning_the_scene_changes_no_size_on_the_plain_cylinder(rig, rng):
    camera, boxes, angle = rig.panorama, random_boxes(rng, 300), rng.uniform(0, 2 * np.pi)
    turn = Transform(rotation.from_angles(angle), np.zeros(3), target="ego", source="ego")
    before, after = camera.enclose(boxes), camera.enclose(boxes.transformed(turn))
    whole = before.attributes["truncation"] == 0
    assert_allclose(after.xywh[whole, 2], before.xywh[whole, 2], atol=1e-6)
    assert_allclose(after.xywh[:, 1:], before.xywh[:, 1:], atol=0.2)


def test_an_edge_that_passes_the_camera_runs_to_the_border_and_is_not_mirrored():
    box = Boxes3D([0, -1.25, 0.25], [4, 0.5, 0.5], 0)  # Its edge 1-2 runs along (1, 0, z).
    u, v = PLAIN.wireframe(box)[0, 1].T
    assert (u[0], u.min()) == pytest.approx((626, 626))
    assert u.max() > 752
    assert_allclose(v, 240)
    assert np.isnan(PLAIN.wireframe(box)[0, 2]).all()


def test_wireframes_lie_within_the_enclosure(rig, rng):
    camera, boxes = rig.camera("panorama"), random_boxes(rng, 50)
    found = camera.enclose(boxes)
    uv = camera.wireframe(boxes[found.attributes["source_row"]]).reshape(len(found), -1, 2)
    left, top, width, height = found.xywh.T[..., None]
    inside = ((uv[..., 0] - left + 0.2) % 3760 <= width + 0.4) & (
        np.abs(uv[..., 1] - top - height / 2) <= height / 2 + 0.2
    )
    assert inside[(uv[..., 1] >= 0) & (uv[..., 1] <= 480)].all()


def test_nothing_gives_nothing_and_another_frame_is_refused(camera):
    none = Boxes3D([], [], [])
    assert len(camera.enclose(none)) == len(camera.wireframe(none)) == 0
    with pytest.raises(InputError, match="'world' frame"):
        camera.enclose(replace(none, reference="world"))
