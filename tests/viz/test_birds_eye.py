import numpy as np

import devkit
from devkit.viz.birds_eye import ROAD, BirdsEye
from devkit.viz.colours import PANEL


def test_forward_is_up_and_left_is_left():
    view = BirdsEye.of_size(300, 200, reach=10)
    view.paint_points(devkit.PointCloud([(5, 2, 0), (50, 0, 0)]))
    assert np.argwhere((view.canvas != PANEL).any(axis=2)).tolist() == [[50, 130]]


def test_the_road_is_painted_where_the_map_has_it(town):
    log, view = devkit.open_dataset(town)[0], BirdsEye.of_size(300, 200, reach=50)
    city, world_from_ego = devkit.open_maps(town)[log.city], log[0].world_from_ego()
    view.paint_map(city, world_from_ego)
    v, u = np.indices((200, 300))
    on_road = city.is_driveable(world_from_ego.apply(np.dstack([100 - v, 150 - u, 0 * u]) / 2))
    # The other pixels are of lane lines, which also run along the road's edges.
    assert on_road[(view.canvas == ROAD).all(axis=2)].mean() > 0.97
    assert on_road[(view.canvas == PANEL).all(axis=2)].mean() < 0.01
