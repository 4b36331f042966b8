"""Two streets that cross at the origin, with their lanes, houses and traffic.

The town is built as its western arm, which is then turned into place four times.
"""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats
from devkit.geometry.boxes3d import Boxes3D
from devkit.synthetic import plaza
from devkit.synthetic.solids import Solids, box, capsule, group, moved

HALF_ROAD = 3.8
"""Metres from the middle of a street to its kerb. Traffic keeps to the right."""

ARM = 98.0
"""Metres from the crossing to the end of each street."""

_STOP_LINE, _BLOCKS = 8.0, 3
_HOUSE_WIDTH, _HOUSE_SETBACK = 10.8, 17  # The plaza's houses stand some 28 m from its middle.
_ASPHALT, _PAINT, _GLASS, _TYRE = 0x55585E, 0xF2F2EC, 0x2C4256, 0x1C1C1E
_CAR, _BUS = (4.5, 1.85, 1.5), (11.0, 2.5, 3.0)

# Class, size, colour, arm, metres from the crossing at time zero, and speed towards it.
_VEHICLES = (
    ("vehicle", _CAR, 0xD8342C, 0, 12, 7.0),
    ("vehicle", _CAR, 0x2468C8, 0, 38, 8.0),
    ("vehicle", _CAR, 0xF2C11E, 2, -6, 9.0),
    ("vehicle", _CAR, 0xF4F4F0, 2, -24, 8.0),
    ("vehicle", _CAR, 0x2E9440, 1, 11, 0.0),
    ("bus", _BUS, 0xF07820, 2, 14, 6.0),
    ("vehicle", _CAR, 0x8347B8, 2, 45, 8.0),
)
_WALKERS = (-14, -6.2), (-20, 6.4), (-27, -6.6), (-8, 7.2)


class Lane(NamedTuple):
    """(10, 2) metres in driving order, and how it turns; None outside the crossing."""

    centerline: Floats
    turn: str | None = None


def lanes() -> list[Lane]:
    """For each arm: the lanes in, the lanes out, and the three ways across."""
    side, share = HALF_ROAD / 2, np.linspace(0, 1, 10)[:, np.newaxis]
    joints = np.linspace(ARM, _STOP_LINE, _BLOCKS + 1)
    spans = [np.linspace(joints[at], joints[at + 1], 10) for at in range(_BLOCKS)]
    arm = [Lane(np.column_stack([-span, np.full(10, -side)])) for span in spans]
    arm += [Lane(lane.centerline[::-1] * (1, -1)) for lane in arm]
    start = np.array([-_STOP_LINE, -side])
    for turn, bend, end in (
        ("NONE", (0, -side), (_STOP_LINE, -side)),
        ("LEFT", (side, -side), (side, _STOP_LINE)),
        ("RIGHT", (-side, -side), (-side, -_STOP_LINE)),
    ):
        curve = (1 - share) ** 2 * start + 2 * share * (1 - share) * bend + share**2 * end
        arm.append(Lane(curve, turn))
    return [
        Lane(lane.centerline @ _quarter_turns(turns)[:2, :2].T, lane.turn)
        for turns in range(4)
        for lane in arm
    ]


@functools.cache
def scenery() -> Solids:
    """The ground is level, at z = 0."""
    rng = np.random.default_rng(1)
    ground = box((-400, -400, -1), (400, 400, -0.02), 0xD9CDBB, tile=0.6)
    return group(ground, *(moved(_arm(rng), _quarter_turns(turns), 0) for turns in range(4)))


def traffic(seconds: float) -> tuple[list[Solids], Boxes3D]:
    """The vehicles and the people at a moment, and a box round each."""
    figures, rows = [], list[tuple[Floats, ArrayLike, float, str]]()
    for category, size, colour, arm, away, speed in _VEHICLES:
        axes = _quarter_turns(arm)
        position = axes @ (speed * seconds - away, -HALF_ROAD / 2, 0)
        figures.append(moved(_vehicle(*size, colour), axes, position))
        rows.append((position, size, arm * np.pi / 2, category))
    for person, (x, y) in zip(plaza.crowd(0), _WALKERS, strict=False):
        walker = replace(person, center=np.array([x, y, 0]), radius=1.5, turn_rate=0.8)
        pose = walker.pose(seconds)
        figures.append(pose.solids)
        rows.append((pose.position, walker.size, pose.heading, "pedestrian"))
    feet, sizes, yaw, categories = map(np.array, zip(*rows, strict=True))
    center, track_id = feet + sizes * (0, 0, 0.5), np.arange(len(rows))
    boxes = Boxes3D(center, sizes, yaw, category=categories, track_id=track_id, reference="town")
    return figures, boxes


def _quarter_turns(turns: int) -> Floats:
    return rotation.from_angles(turns * np.pi / 2).round()


def _arm(rng: np.random.Generator) -> Solids:
    dashes = [box((-x, -0.07, 0), (-x - 3, 0.07, 0.002), _PAINT) for x in range(10, 70, 7)]
    zebra = [box((-7.5, y, 0), (-5, y + 0.5, 0.002), _PAINT) for y in np.arange(-3.25, 3.3)]
    road = box((-ARM, -HALF_ROAD, -0.5), (0, HALF_ROAD, 0), _ASPHALT)
    sides = []
    for side in (1, -1):  # Each is built along y, facing −x, as the plaza's sides are.
        lefts = (side * np.arange(25, ARM, _HOUSE_WIDTH) - _HOUSE_WIDTH / 2).tolist()
        houses = moved(
            group(*(plaza.house(left, rng) for left in lefts)), np.eye(3), (-_HOUSE_SETBACK, 0, 0)
        )
        trees = [plaza.tree(np.array([8.2, side * y, 0]), rng) for y in (33 + 3 * side, 56)]
        lamps = [plaza.lamp(4.5, side * y) for y in (10, 30, 50)]
        sides.append(moved(group(houses, *trees, *lamps), _quarter_turns(side), 0))
    return group(group(road, group(*dashes), group(*zebra)), *sides)


def _vehicle(length: float, width: float, height: float, colour: int) -> Solids:
    x, y, waist = length / 2, width / 2, 0.58 * height
    back, front = (-0.7 * x, 0.35 * x) if height < 2 else (0.05 - x, x - 0.05)
    ends = [(end, side) for end in (-1, 1) for side in (-1, 1)]
    return group(
        box((-x, -y, 0.25), (x, y, waist), colour),
        box((back, 0.08 - y, waist), (front, y - 0.08, height - 0.08), _GLASS),
        box((back, 0.06 - y, height - 0.08), (front, y - 0.06, height), colour),
        *(
            capsule(
                (0.62 * x * end, 0, 0.34), (0.62 * x * end, side * (y - 0.3), 0.34), 0.34, _TYRE
            )
            for end, side in ends
        ),
        *(
            box(
                (end * (x - 0.05), side * 0.5 * y, 0.6),
                (end * (x + 0.005), side * 0.9 * y, 0.75),
                0xFFF6D8 if end > 0 else 0x8C1410,
            )
            for end, side in ends
        ),
    )
