import numpy as np

import devkit
from devkit.viz.panels import depth_panel, flat_panel, solid_panel
from devkit.viz.scene import Scene


def test_points_stay_in_place_on_a_shrunken_image(rig):
    camera = rig.camera("image_0")
    point, _ = camera.unproject([600.5, 100.5], 3.0)
    black, nobody = np.zeros((240, 376, 3), np.uint8), devkit.Boxes3D([], [], [])
    panel = solid_panel(black, camera, devkit.PointCloud(point), nobody)
    np.testing.assert_allclose(np.argwhere(panel.any(axis=2)).mean(axis=0), (50, 300), atol=0.5)


def test_a_box_on_the_seam_of_a_shrunken_panorama_shows_at_both_edges(generated):
    box = devkit.Boxes2D([3680, 80, 3840, 400], frame=0, wrap_width=3760)
    scene = Scene(generated[0][0], box.with_attributes(verdict=["hit"]))
    panel = flat_panel(np.zeros((120, 940, 3), np.uint8), scene, "panorama")
    is_hit = (panel == (86, 180, 233)).all(axis=2)
    assert is_hit[60, [20, 920]].all()
    assert not is_hit[:, 23:917].any()


def test_near_depth_is_light_and_unknown_depth_is_black():
    near, far, unknown = depth_panel(np.array([[0.5, 10, np.nan]]), (600, 99))[0, [0, 300, 599]]
    assert near.sum() > far.sum() > unknown.sum() == 0
