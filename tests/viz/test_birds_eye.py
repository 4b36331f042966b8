import numpy as np

import devkit
from devkit.viz.birds_eye import BirdsEye
from devkit.viz.colours import PANEL


def test_forward_is_up_and_left_is_left():
    view = BirdsEye.of_size(300, 200, reach=10)
    view.paint_points(devkit.PointCloud([(5, 2, 0), (50, 0, 0)]))
    assert np.argwhere((view.canvas != PANEL).any(axis=2)).tolist() == [[50, 130]]


def test_the_road_is_painted_where_the_map_has_it(town):
    city, view = (
        devkit.open_maps(town)[devkit.open_dataset(town)[0].city],
        BirdsEye.of_size(300, 200, 50),
    )
    world_from_ego = devkit.open_dataset(town)[0][0].world_from_ego()
    view.paint_map(city, world_from_ego)
    v, u = np.indices((200, 300))
    on_road = city.is_driveable(world_from_ego.apply(np.dstack([100 - v, 150 - u, 0 * u]) / 2))
    painted = (view.canvas != PANEL).any(axis=2)
    assert painted[on_road].mean() > 0.95
    assert painted[~on_road].mean() < 0.03
