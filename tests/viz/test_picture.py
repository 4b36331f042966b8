import shutil

import cv2
import numpy as np
import pytest

import devkit
from devkit.viz.colours import VERDICTS, colours_of


def shows(picture, colour):
    return bool((picture == colour).all(axis=2).any())


def test_each_person_shows_in_one_colour_in_the_panorama_and_from_above(either):
    frame = either[0][0]
    picture, boxes = devkit.render_frame(frame), frame.boxes3d()
    assert picture.shape == (1088, 1880, 3)
    near = colours_of(boxes[boxes.distance < 6])
    assert len(near)
    assert all(shows(picture[36:276], colour) and shows(picture[524:], colour) for colour in near)


def test_a_notebook_shows_the_picture(generated):
    frame = generated[0][0]
    shown = cv2.imdecode(np.frombuffer(frame._repr_png_(), np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(shown[..., ::-1], devkit.render_frame(frame))


def test_errors_show_only_in_the_frames_that_have_them(walk):
    dataset = devkit.open_dataset(walk)
    (verdicts,) = devkit.judge(dataset, walk / "results/short-term").values()
    early, late = (devkit.render_frame(dataset[0][at], verdicts=verdicts)[36:] for at in (2, -1))
    for half in np.s_[:, :940], np.s_[:, 940:]:  # Colour, and depth.
        assert [shows(early[half], VERDICTS[name]) for name in ("hit", "false")] == [True, False]
        assert [shows(late[half], VERDICTS[name]) for name in ("hit", "false")] == [False, True]


def test_a_dropped_image_and_absent_maps_leave_the_size_alone(town, tmp_path):
    shutil.copytree(town, tmp_path / "bare", ignore=shutil.ignore_patterns("map_files", "results"))
    devkit.open_dataset(tmp_path / "bare")[0][0].path("image").unlink()
    bare = devkit.open_dataset(tmp_path / "bare")[0][0]
    whole = devkit.render_frame(devkit.open_dataset(town)[0][0], width=940)
    assert devkit.render_frame(bare, width=940).shape == whole.shape
    assert not np.array_equal(devkit.render_frame(bare, width=940)[-280:], whole[-280:])
    assert np.array_equal(devkit.render_frame(bare, maps=town, width=940)[-280:], whole[-280:])


@pytest.mark.parametrize("width", [0, 999, 10_000])
def test_a_width_that_video_cannot_have_is_refused(generated, width):
    with pytest.raises(devkit.InputError, match="width must be even"):
        devkit.render_frame(generated[0][0], width=width)
