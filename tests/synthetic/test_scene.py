import itertools

import numpy as np
import pytest

from devkit.io.calibration import published_rig
from devkit.synthetic import plaza, truth
from devkit.synthetic.raycast import cast
from devkit.synthetic.sensors import Viewpoint
from devkit.synthetic.solids import ball, box, capsule, group


@pytest.mark.parametrize(
    ("solid", "distance", "normal"),
    [
        (box((2, -1, -1), (3, 1, 1), 0), 2, (-1, 0, 0)),
        (ball((5, 0.6, 0), 1, 0), 4.2, (-0.8, -0.6, 0)),
        (capsule((3, -2, 0), (7, 2, 0), 1, 0), 5 - 2**0.5, (-(0.5**0.5), 0.5**0.5, 0)),
        (capsule((5, 0, 0.6), (5, 0, 4), 1, 0), 4.2, (-0.8, 0, -0.6)),
        (capsule((9, 0, 0), (5, 0, 0), 1, 0), 4, (-1, 0, 0)),
        (ball((-5, 0, 0), 1, 0), np.inf, (0, 0, 0)),
    ],
)
def test_rays_meet_solids_where_worked_out_on_paper(solid, distance, normal):
    hits = cast(group(solid), (0, 0, 0), np.array([2.0, 0, 0]))
    assert hits.distance[0] == pytest.approx(distance)
    assert hits.normal[0] == pytest.approx(normal)


def test_a_wall_hides_half_a_ball():
    figure, wall = group(ball((5, 0, 0), 1, 0)), box((2, 0, -3), (3, 3, 3), 0)
    assert truth.visible_share(group(figure, wall), figure, np.zeros(3)) == pytest.approx(0.5)


def test_tracing_only_near_people_misses_nothing():
    camera, scenery = published_rig("jackrabbot").cameras["image_0"], plaza.scenery()
    figures = [person.pose(0).solids for person in plaza.crowd(0)]
    quick = Viewpoint(camera, scenery, plaza.GROUND).photograph(figures)
    whole = Viewpoint(camera, group(scenery, *figures), plaza.GROUND).photograph(figures[:1])
    assert np.sum(np.abs(quick.astype(int) - whole).max(axis=2) > 25) < 10


def test_people_keep_clear_of_each_other_the_robot_and_the_scenery():
    seconds, tracks = np.arange(0, 3600, 0.1), []
    for person in plaza.crowd(0):
        angles = person.angle + person.turn_rate * seconds
        tracks.append(complex(*person.center[:2]) + person.radius * np.exp(1j * angles))
        assert complex(*person.pose(seconds[-1]).position[:2]) == pytest.approx(tracks[-1][-1])
    assert min(np.abs(a - b).min() for a, b in itertools.combinations(tracks, 2)) > 0.7
    assert 2.5 < np.abs(tracks).min() < np.abs(tracks).max() < 12
