"""The folder `map_files`: which file holds what of each city."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np

from devkit.datasets.argoverse.vector_map import read_lanes
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Array, Floats, Ints, find
from devkit.io.documents import Document
from devkit.maps.city import CityMap
from devkit.maps.lanes import Lanes
from devkit.maps.raster import Raster

MAP_FOLDER = "map_files"
CITIES = {"PIT": "PIT_10314", "MIA": "MIA_10316"}
FILES = {
    "lanes": "pruned_argoverse_{}_vector_map.xml",
    "bounds": "{}_halluc_bbox_table.npy",
    "bounds_ids": "{}_tableidx_to_laneid_map.json",
    "cell_from_world": "{}_npyimage_to_city_se2_2019_05_28.npy",  # The name has it backwards.
    "driveable": "{}_driveable_area_mat_2019_05_28.npy",
    "ground": "{}_ground_height_mat_2019_05_28.npy",
}

_LEVELS_ABOVE = 3  # From a log to the folder that holds argoverse-tracking.


class Maps(Mapping[str, CityMap]):
    """The maps in a folder, by city: "PIT" and "MIA"."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._cities = {
            city: CityMap(city, files.lanes, files.ground, files.driveable)
            for city in CITIES
            if (files := _CityFiles(folder, city)).exist()
        }

    def __repr__(self) -> str:
        return f"Maps({str(self.folder)!r})"

    def __getitem__(self, city: str) -> CityMap:
        if city not in self:
            known = ", ".join(self)
            raise NotAvailableError(f"{self.folder} has no map of {str(city)!r}, only of {known}")
        return self._cities[city]

    def __contains__(self, city: object) -> bool:
        return city in self._cities

    def __iter__(self) -> Iterator[str]:
        return iter(self._cities)

    def __len__(self) -> int:
        return len(self._cities)


def open_maps(folder: str | os.PathLike[str]) -> Maps:
    """The maps in a folder, or in its `map_files`. No file is read until it is needed."""
    path = Path(folder).expanduser()
    if maps := Maps(path) or Maps(path / MAP_FOLDER):
        return maps
    raise NotAvailableError(
        f"{path} holds no Argoverse map; name the folder {MAP_FOLDER}, which has files such as "
        + FILES["lanes"].format(CITIES["PIT"])
    )


def maps_beside(data: Path) -> Maps:
    """The maps in the nearest `map_files` at or above a folder of data."""
    for path in data.absolute(), data.resolve():
        for folder in [path, *path.parents[:_LEVELS_ABOVE]]:
            if maps := Maps(folder / MAP_FOLDER):
                return maps
    raise NotAvailableError(
        f"there is no {MAP_FOLDER} folder in or above {data}; put the maps there, or name their "
        "folder with --maps"
    )


@dataclass(frozen=True)
class _CityFiles:
    folder: Path
    city: str

    def exist(self) -> bool:
        return any(self._path(kind).is_file() for kind in FILES)

    def lanes(self) -> Lanes:
        return read_lanes(self._require("lanes"), self._bounds)

    def ground(self) -> Raster:
        heights = self._matrix("ground")
        return self._raster(heights.astype(np.result_type(heights, np.float32), copy=False))

    def driveable(self) -> Raster:
        return self._raster(self._matrix("driveable") == 1)

    def _raster(self, values: Array) -> Raster:
        matrix = self._matrix("cell_from_world")
        shift = np.round(matrix[:2, -1])
        if len(matrix) < 2 or not np.array_equal(matrix[:2], np.column_stack([np.eye(2), shift])):
            raise self._damaged("cell_from_world", f"{matrix.tolist()} is not a shift by metres")
        return Raster(np.ascontiguousarray(values), (-int(shift[0]), -int(shift[1])))

    def _bounds(self, ids: Ints) -> Floats:
        table = self._matrix("bounds")
        id_of = Document.read(self._require("bounds_ids")).json(dict[int, int])
        rows = find(np.array([id_of.get(row, -1) for row in range(len(table))]), ids)
        if table.shape[1] != 4 or rows.min() < 0:
            raise self._damaged("bounds", f"it has no box for lane {ids[rows.argmin()]}")
        return table[rows].astype(np.float64)

    def _matrix(self, kind: str) -> Array:
        path = self._require(kind)
        try:  # Mapping it first holds the shape that it declares against its size.
            array = np.array(np.lib.format.open_memmap(path, mode="r"))
        except (ValueError, OverflowError, SyntaxError, TokenError) as error:
            raise self._damaged(kind, f"not a whole NumPy array ({error})") from None
        if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
            raise self._damaged(kind, f"{array.dtype} of shape {array.shape} is not a matrix")
        return array

    def _path(self, kind: str) -> Path:
        return self.folder / FILES[kind].format(CITIES[self.city])

    def _require(self, kind: str) -> Path:
        if not (path := self._path(kind)).is_file():
            raise NotAvailableError(
                f"the map of {self.city} lacks {path}; unpack all of the maps into that folder. "
                "`devkit eval` can do without: --no-maps"
            )
        return path

    def _damaged(self, kind: str, problem: str) -> InputError:
        return InputError(f"{self._path(kind)}: {problem}; download the maps again")
