"""The town as Argoverse's map files, and as forecasting scenarios."""

import io

import msgspec
import numpy as np
from scipy.spatial import KDTree

from devkit.datasets.argoverse.maps import CITIES, FILES, MAP_FOLDER
from devkit.datasets.argoverse.scenarios import FUTURE_STEPS, OBSERVED_STEPS
from devkit.geometry.arrays import Array, Floats
from devkit.io.text import format_csv
from devkit.maps.polylines import Polylines
from devkit.synthetic import argoverse_town as town

CITY = "PIT"
CROSSING = np.array([1200.0, 800.0, 15.0])
"""Where the town's origin is in the world frame."""

_FIRST_LANE_ID = 9_600_000
_REACH = 110  # Metres that the rasters cover either way.
_CORNER = 6.0  # Metres either way that are driveable at the crossing.


def map_files() -> dict[str, bytes]:
    """By path below the download."""
    y, x = np.abs(np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1])
    farther = np.maximum(x, y)
    is_road = ((np.minimum(x, y) <= town.HALF_ROAD) & (farther <= town.ARM)) | (farther <= _CORNER)
    cell_from_world = np.eye(3)
    cell_from_world[:2, 2] = _REACH - CROSSING[:2]
    contents = {
        **lane_files(_placed_lanes()),
        "cell_from_world": _npy(cell_from_world),
        "driveable": _npy(is_road.astype(np.uint8)),
        "ground": _npy(np.full(is_road.shape, CROSSING[2], np.float16)),
    }
    return {f"{MAP_FOLDER}/{FILES[kind].format(CITIES[CITY])}": contents[kind] for kind in FILES}


def lane_files(lanes: list[town.Lane]) -> dict[str, bytes]:
    """The three files that describe some lanes, by kind."""
    lines = np.array([lane.centerline for lane in lanes])
    return {
        "lanes": _xml(lanes),
        "bounds": _npy(np.hstack([lines.min(axis=1), lines.max(axis=1)])),
        "bounds_ids": msgspec.json.encode({row: _FIRST_LANE_ID + row for row in range(len(lanes))}),
    }


def scenario(number: int) -> tuple[bytes, Floats]:
    """A CSV file in which four vehicles cross the town, and its agent's (50, 2) track."""
    rng, steps = np.random.default_rng(number), OBSERVED_STEPS + FUTURE_STEPS
    seconds = np.cumsum(rng.uniform(0.09, 0.11, steps))
    lanes = _placed_lanes()
    (before, after), lines = _links(lanes), np.array([lane.centerline for lane in lanes])
    crossings = [row for row, lane in enumerate(lanes) if lane.turn]
    routes = [
        lines[[*before[row], row, *after[row]]].reshape(-1, 2)
        for row in np.roll(crossings, -number)[::3]
    ]
    along = rng.uniform(5, 15, (4, 1)) + rng.uniform(6, 9, (4, 1)) * seconds
    offsets = rng.normal(0, 0.04, along.shape)
    tracks = Polylines.of(routes).from_curvilinear(np.stack([offsets, along], axis=-1))
    kinds, is_seen = ("AGENT", "OTHERS", "AV", "OTHERS"), np.ones(along.shape, bool)
    is_seen[1, :10] = is_seen[3, 35:] = False
    ids = [f"00000000-0000-0000-0000-{serial:012d}" for serial in (101, 102, 0, 103)]
    rows = [
        (315_970_000 + seconds[step], ids[track], kinds[track], *tracks[track, step], CITY)
        for step, track in np.argwhere(is_seen.T)
    ]
    header = "TIMESTAMP", "TRACK_ID", "OBJECT_TYPE", "X", "Y", "CITY_NAME"
    return format_csv([header, *rows]), tracks[0]


def _placed_lanes() -> list[town.Lane]:
    return [town.Lane(lane.centerline + CROSSING[:2], lane.turn) for lane in town.lanes()]


def _links(lanes: list[town.Lane]) -> tuple[list[list[int]], list[list[int]]]:
    """Each lane's predecessors and successors."""
    starts, ends = ([lane.centerline[at] for lane in lanes] for at in (0, -1))
    return _within(0.01, starts, ends), _within(0.01, ends, starts)


def _within(metres: float, points: list[Floats], others: list[Floats]) -> list[list[int]]:
    return KDTree(points).query_ball_tree(KDTree(others), metres)


def _xml(lanes: list[town.Lane]) -> bytes:
    middles = [lane.centerline.mean(axis=0) for lane in lanes]
    (before, after), beside = _links(lanes), _within(town.HALF_ROAD + 0.01, middles, middles)
    nodes = np.vstack([lane.centerline for lane in lanes]).tolist()
    elements = [f'<node id="{node}" x="{x}" y="{y}"/>' for node, (x, y) in enumerate(nodes)]
    for row, (centerline, turn) in enumerate(lanes):
        oncoming = None if turn else _FIRST_LANE_ID + min(set(beside[row]) - {row}, default=-1)
        tags = {
            "has_traffic_control": bool(turn),
            "turn_direction": turn or "NONE",
            "is_intersection": bool(turn),
            "l_neighbor_id": oncoming,
            "r_neighbor_id": None,
        }
        elements += [
            f'<way lane_id="{_FIRST_LANE_ID + row}">',
            *(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()),
            *(f'<nd ref="{row * len(centerline) + at}"/>' for at in range(len(centerline))),
            *(f'<tag k="predecessor" v="{_FIRST_LANE_ID + other}"/>' for other in before[row]),
            *(f'<tag k="successor" v="{_FIRST_LANE_ID + other}"/>' for other in after[row]),
            "</way>",
        ]
    return "\n".join(["<ArgoverseVectorMap>", *elements, "</ArgoverseVectorMap>\n"]).encode()


def _npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
