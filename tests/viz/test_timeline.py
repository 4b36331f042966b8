import numpy as np
import pytest

import devkit
from devkit.viz.scene import Scene, choose_cameras

pytestmark = pytest.mark.numpy2


def logged(frame):
    from devkit.viz.timeline import entities

    found = entities(Scene(frame), choose_cameras(frame.sequence))
    return {(path, type(entity).__name__): entity for path, entity in found}


def values(batch):
    return np.array(batch.as_arrow_array().to_pylist())


def test_solids_keep_their_place_size_and_heading(generated):
    frame = generated[0][0]
    boxes, solids = frame.boxes3d(), logged(frame)["world/ego/boxes", "Boxes3D"]
    np.testing.assert_allclose(values(solids.centers), boxes.center, atol=1e-5)
    np.testing.assert_allclose(2 * values(solids.half_sizes), boxes.size, atol=1e-5)
    *_, z, w = values(solids.quaternions).T
    np.testing.assert_allclose((w + 1j * z) ** 2, np.exp(1j * boxes.yaw), atol=1e-5)


def test_a_camera_stands_in_the_ego_frame_with_its_own_image(town):
    frame, place = devkit.open_dataset(town)[0][0], "world/ego/ring_side_left"
    found, pose = logged(frame), frame.camera("ring_side_left").camera_from_ego.inverse()
    columns = values(found[place, "Transform3D"].mat3x3).reshape(3, 3)
    np.testing.assert_allclose(columns.T, pose.rotation, atol=1e-6)
    blob = found[f"{place}/image", "EncodedImage"].blob.as_arrow_array().to_pylist()[0]
    assert bytes(blob) == frame.path("image", "ring_side_left").read_bytes()


def test_an_absent_target_is_logged_as_no_box(walk):
    sequence = devkit.open_dataset(walk)[0]
    away = int(np.flatnonzero(np.isnan(sequence.target()[:, 0]))[0])
    boxes = [logged(sequence[at])["depth/overlay/boxes", "Boxes2D"] for at in (0, away)]
    assert [len(values(one.half_sizes)) for one in boxes] == [1, 0]
