"""The town as Argoverse's map files, and as forecasting scenarios."""

import io

import msgspec
import numpy as np

from devkit.datasets.argoverse.maps import CITIES, FILES, MAP_FOLDER
from devkit.datasets.argoverse.scenarios import FUTURE_STEPS, OBSERVED_STEPS
from devkit.geometry.arrays import Array, Floats, Ints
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
    lanes = town.lanes()
    lines = np.array([lane.centerline for lane in lanes]) + CROSSING[:2]
    y, x = np.abs(np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1])
    farther = np.maximum(x, y)
    is_road = ((np.minimum(x, y) <= town.HALF_ROAD) & (farther <= town.ARM)) | (farther <= _CORNER)
    cell_from_world = np.eye(3)
    cell_from_world[:2, 2] = _REACH - CROSSING[:2]
    contents = {
        "lanes": _xml(lanes, lines),
        "bounds": _npy(np.hstack([lines.min(axis=1), lines.max(axis=1)])),
        "bounds_ids": msgspec.json.encode({row: _FIRST_LANE_ID + row for row in range(len(lanes))}),
        "cell_from_world": _npy(cell_from_world),
        "driveable": _npy(is_road.astype(np.uint8)),
        "ground": _npy(np.full(is_road.shape, CROSSING[2], np.float16)),
    }
    return {f"{MAP_FOLDER}/{FILES[kind].format(CITIES[CITY])}": contents[kind] for kind in FILES}


def scenario(number: int) -> tuple[bytes, Floats]:
    """A CSV file in which four vehicles cross the town, and its agent's (50, 2) track."""
    rng, steps = np.random.default_rng(number), OBSERVED_STEPS + FUTURE_STEPS
    seconds = np.cumsum(rng.uniform(0.09, 0.11, steps))
    lines = np.array([lane.centerline for lane in town.lanes()]) + CROSSING[:2]
    follows = _meet(lines[:, -1], lines[:, 0])
    crossings = [row for row, lane in enumerate(town.lanes()) if lane.turn]
    routes = [
        np.vstack([lines[follows[:, row]][0], lines[row], lines[follows[row]][0]])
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


def _meet(ends: Floats, starts: Floats) -> Array:
    """(N, N) True where two points coincide."""
    return np.asarray(np.isclose(ends[:, np.newaxis], starts, rtol=0).all(axis=-1))


def _xml(lanes: list[town.Lane], lines: Floats) -> bytes:
    follows, points = _meet(lines[:, -1], lines[:, 0]), lines.shape[1]
    middles = lines.mean(axis=1)
    apart = np.linalg.norm(middles[:, np.newaxis] - middles, axis=-1)

    def ids(rows: Array) -> Ints:
        return _FIRST_LANE_ID + np.flatnonzero(rows)

    nodes = enumerate(lines.reshape(-1, 2).tolist())
    elements = [f'<node id="{node}" x="{x}" y="{y}"/>' for node, (x, y) in nodes]
    for row, lane in enumerate(lanes):
        tags = {
            "has_traffic_control": bool(lane.turn),
            "turn_direction": lane.turn or "NONE",
            "is_intersection": bool(lane.turn),
            "l_neighbor_id": None if lane.turn else ids(np.isclose(apart[row], town.HALF_ROAD))[0],
            "r_neighbor_id": None,
        }
        elements += [
            f'<way lane_id="{_FIRST_LANE_ID + row}">',
            *(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()),
            *(f'<nd ref="{row * points + point}"/>' for point in range(points)),
            *(f'<tag k="predecessor" v="{other}"/>' for other in ids(follows[:, row])),
            *(f'<tag k="successor" v="{other}"/>' for other in ids(follows[row])),
            "</way>",
        ]
    return "\n".join(["<ArgoverseVectorMap>", *elements, "</ArgoverseVectorMap>\n"]).encode()


def _npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
