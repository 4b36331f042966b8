from types import SimpleNamespace

import numpy as np
import pytest

import devkit
from devkit.viz.colours import colours_of
from devkit.viz.window import open3d_geometries

pytestmark = [pytest.mark.numpy2, pytest.mark.usefixtures("open3d")]


def test_a_frame_is_its_cloud_and_its_boxes_in_their_colours(generated):
    frame = generated[0][0]
    cloud, *boxes = open3d_geometries(frame)
    assert len(cloud.points) == len(cloud.colors) == len(frame.points())
    np.testing.assert_allclose([255 * box.color for box in boxes], colours_of(frame.boxes3d()))


def test_depth_becomes_a_cloud_once_there_is_a_camera(walk):
    sequence = devkit.open_dataset(walk)[0]
    with pytest.raises(devkit.NotAvailableError, match="--focal-length"):
        open3d_geometries(sequence[0])
    (cloud,) = open3d_geometries(sequence[0], camera=sequence.pinhole(300))
    depth = sequence[0].depth()
    np.testing.assert_allclose(np.asarray(cloud.points)[:, 0], depth[depth > 0], rtol=1e-6)


def test_without_a_screen_there_is_an_error_and_no_endless_wait(generated, monkeypatch):
    monkeypatch.setattr("devkit.viz.window.sys", SimpleNamespace(platform="linux"))
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(devkit.DevkitError, match="devkit render"):
        devkit.show_in_open3d(generated[0][0])
