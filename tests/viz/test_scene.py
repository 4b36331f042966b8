import numpy as np
import pytest

import devkit
from devkit.viz.scene import Scene, choose_cameras


def test_trails_are_paths_over_the_ground_that_end_at_each_box(town):
    log = devkit.open_dataset(town)[0]
    first, last = log[0], log[-1]
    paths, _ = Scene(last).trails()
    np.testing.assert_allclose(paths[:, -1], last.boxes3d().center, atol=1e-9)
    then = first.boxes3d().transformed(last.world_from_ego().inverse() @ first.world_from_ego())
    assert then.track_id.tolist() == last.boxes3d().track_id.tolist()
    np.testing.assert_allclose(paths[:, 0], then.center, atol=1e-9)


def test_verdicts_replace_their_labels_and_grey_the_others(generated):
    frame = generated[0][1]
    verdicts = devkit.judge(generated, {generated[0].name: generated[0].boxes2d()})
    scene = Scene(frame, verdicts[generated[0].name])
    assert set(scene.boxes2d("panorama").frame) == {1}
    assert "hit" in scene.boxes2d("panorama").attributes["verdict"]
    assert set(scene.boxes3d().attributes["verdict"]) == {"unscored"}
    with pytest.raises(devkit.InputError, match="add --camera panorama"):
        scene.cameras("image_0")


def test_cameras_are_chosen_from_those_with_images(generated, town):
    assert choose_cameras(generated[0]) == ["panorama"]
    assert choose_cameras(generated[0], "image_2") == ["image_2"]
    assert len(choose_cameras(devkit.open_dataset(town)[0])) == 7
    with pytest.raises(devkit.NotAvailableError, match="choose from panorama"):
        choose_cameras(generated[0], ["front"])
