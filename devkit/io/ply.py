"""PLY point clouds: binary in either byte order, and text."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Array
from devkit.geometry.points import PointCloud
from devkit.io.documents import blame, read_bytes

_MAX_HEADER_BYTES = 65_536
_END_OF_HEADER = re.compile(rb"^end_header[ \t]*\r?\n", re.MULTILINE)
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {np.dtype(code).name: code for code in _TYPES.values()}
_EXTRAS = {"intensity": "intensity", "laser_number": "ring", "ring": "ring"}


def read_ply(path: Path, reference: str, sensor: int | None = None) -> PointCloud:
    """Read the vertices' x, y, z and, where the file has them, intensity and laser number.

    Args:
        path: The file. The vertices must be its first element.
        reference: Name for the frame of reference of its points.
        sensor: Value for the cloud's `sensor` column.
    """
    data = read_bytes(path)
    with blame(path, "download it again"):
        try:
            points = _decode(data)
        except ValueError as error:
            raise InputError(f"not a whole PLY file ({error})") from None
        names = points.dtype.names or ()
        if not set(names) >= {"x", "y", "z"}:
            raise InputError(f"needs the properties x, y and z, but has {', '.join(names)}")
        extras: dict[str, Any] = {_EXTRAS[name]: points[name] for name in names if name in _EXTRAS}
        extras["sensor"] = sensor
        xyz = np.stack([points["x"], points["y"], points["z"]], axis=1)
        return PointCloud(xyz, **extras, reference=reference)


def _decode(data: bytes) -> Array:
    """One record for each vertex."""
    end = _END_OF_HEADER.search(data, 0, _MAX_HEADER_BYTES)
    if not end or not data.startswith(b"ply"):
        raise ValueError("it has no header from ply to end_header")
    encoding, count, dtype = _parse_header(data[: end.start()].decode(errors="replace"))
    if not count:
        return np.empty(0, dtype)
    if encoding == "ascii" and (body := data[end.end() :].strip()):
        points = np.loadtxt(io.BytesIO(body), dtype, ndmin=1, max_rows=min(count, len(body)))
    else:
        whole = min(count, (len(data) - end.end()) // dtype.itemsize)
        points = np.frombuffer(data, dtype, whole, end.end())
    if len(points) != count:
        raise ValueError(f"it declares {count:,} points but holds {len(points):,}")
    return np.asarray(points)


def _parse_header(text: str) -> tuple[str, int, np.dtype[Any]]:
    """The encoding, and the number and type of the vertices."""
    encoding, count, fields = "", None, []
    for line in text.splitlines():
        match line.split():
            case ["format", name, _]:
                encoding = name
            case ["element", *_] if count is not None:
                break
            case ["element", "vertex", number] if number.isdecimal():
                count = int(number)
            case ["property", kind, name] if kind in _TYPES and encoding in _BYTE_ORDERS:
                fields.append((name.lower(), _BYTE_ORDERS[encoding] + _TYPES[kind]))
            case ["property" | "element", *_]:
                raise ValueError(f"{line!r} is not supported in the format {encoding!r}")
    if count is None or not fields:
        raise ValueError("it has no vertices")
    return encoding, count, np.dtype(fields)


def encode_ply(cloud: PointCloud) -> bytes:
    """The bytes of a binary PLY file, with the properties of an Argoverse sweep."""
    columns = [("float", name, values) for name, values in zip("xyz", cloud.xyz.T, strict=True)]
    columns += [("uchar", "intensity", cloud.intensity), ("ushort", "laser_number", cloud.ring)]
    columns = [column for column in columns if column[2] is not None]
    points = np.empty(len(cloud), [(name, "<" + _TYPES[kind]) for kind, name, _ in columns])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(cloud)}"]
    for kind, name, values in columns:
        points[name] = values
        header.append(f"property {kind} {name}")
    return "\n".join([*header, "end_header\n"]).encode() + points.tobytes()
