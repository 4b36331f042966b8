"""The XML file of a city's lanes."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from xml.parsers import expat

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints, find, map_distinct
from devkit.io.documents import Document, blame
from devkit.maps.lanes import Lanes
from devkit.maps.polylines import Polylines
from devkit.maps.ragged import Ragged

LANE_WIDTH = 3.8

_FLAGS = {"True": True, "False": False}
_TURNS = {"LEFT": "left", "RIGHT": "right", "NONE": "none"}
_REMEDY = "download the maps again"

_Value = TypeVar("_Value")


class _Elements:
    """What the file says, as text. Each tag's entry is its lane's row, then its value."""

    def __init__(self, document: Document) -> None:
        self.nodes: list[str] = []  # Id, x and y of each in turn.
        self.lane_ids: list[str] = []
        self.refs: list[str] = []
        self.first_refs: list[int] = []
        self.tags: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EntityDeclHandler = self._add, self._refuse_entity
        try:
            parser.Parse(document.text, True)
        except (expat.ExpatError, KeyError, InputError) as error:
            problem = f"an element lacks {error}" if isinstance(error, KeyError) else error
            place = f"{document.path}, line {parser.CurrentLineNumber}"
            raise InputError(f"{place}: {problem}; {_REMEDY}") from None

    def _add(self, name: str, attributes: dict[str, str]) -> None:
        if name == "nd":
            self.refs.append(attributes["ref"])
        elif name == "node":
            self.nodes += attributes["id"], attributes["x"], attributes["y"]
        elif name == "tag":
            self.tags[attributes["k"]].append((len(self.lane_ids) - 1, attributes["v"]))
        elif name == "way":
            self.lane_ids.append(attributes["lane_id"])
            self.first_refs.append(len(self.refs))

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InputError(f"it declares the entity {name!r}, which no map does")


def read_lanes(path: Path, read_bounds: Callable[[Ints], Floats]) -> Lanes:
    """The lanes in the file's order, with the bounds that belong to their ids.

    A link to a lane that the file does not have is left out.
    """
    elements = _Elements(Document.read(path))
    with blame(path, _REMEDY):
        if not (elements.lane_ids and elements.nodes):
            raise InputError("it has no lanes")
        ids = _numbers(elements.lane_ids, int)
        centerlines = _centerlines(elements, ids)

        def links(key: str) -> Ragged:
            tags = [tag for tag in elements.tags[key] if tag[1] != "None"]
            rows = find(ids, _numbers([value for _, value in tags], int))
            starts = np.searchsorted([lane for lane, _ in tags], np.arange(len(ids) + 1))
            return Ragged(rows, starts).where(rows >= 0)

        def neighbour(key: str) -> Ints:
            rows, found = np.full(len(ids), -1), links(key)
            rows[found.owner] = found.values
            return rows

        def attribute(key: str, meanings: dict[str, _Value]) -> Array:
            given = dict(elements.tags[key])
            values = [given.get(lane, "") for lane in range(len(ids))]
            if unknown := sorted(set(values) - meanings.keys()):
                value, lane = unknown[0], ids[values.index(unknown[0])]
                raise InputError(f"{key} of lane {lane} is {value!r}, not {' or '.join(meanings)}")
            return map_distinct(meanings.__getitem__, values, object)

        turn = attribute("turn_direction", _TURNS)
        is_intersection = attribute("is_intersection", _FLAGS).astype(bool)
        has_traffic_control = attribute("has_traffic_control", _FLAGS).astype(bool)
        successors, predecessors = links("successor"), links("predecessor")
        left, right = neighbour("l_neighbor_id"), neighbour("r_neighbor_id")
    return Lanes(
        id=ids,
        centerlines=centerlines,
        bounds=read_bounds(ids),
        successors=successors,
        predecessors=predecessors,
        left=left,
        right=right,
        turn=turn,
        is_intersection=is_intersection,
        has_traffic_control=has_traffic_control,
        width=LANE_WIDTH,
    )


def _centerlines(elements: _Elements, ids: Ints) -> Polylines:
    xy = np.column_stack([_numbers(elements.nodes[axis::3], float) for axis in (1, 2)])
    nodes = find(_numbers(elements.nodes[::3], int), _numbers(elements.refs, int))
    lines = Polylines(xy[nodes], np.array([*elements.first_refs, len(nodes)]))
    if np.any(nodes < 0):
        raise InputError(f"it uses node {elements.refs[nodes.argmin()]}, but does not define it")
    if len(broken := ids[~((lines.lengths > 0) & (lines.lengths < np.inf))]):
        raise InputError(f"lane {broken[0]} needs two or more distinct, finite points")
    return lines


def _numbers(texts: list[str], kind: type[int] | type[float]) -> Array:
    try:
        return np.fromiter(map(kind, texts), kind, len(texts))
    except (ValueError, OverflowError) as error:
        raise InputError(f"a number is malformed ({error})") from None
