"""PCD point clouds: text, binary and compressed."""

import io
import math
import re
import struct
from pathlib import Path
from typing import Any

import lzf
import numpy as np
import pypcd4

from devkit.errors import InputError
from devkit.geometry.arrays import Array
from devkit.geometry.points import PointCloud
from devkit.io.documents import blame, read_bytes

MAX_VALUES = 200_000_000
MAX_VALUES_PER_POINT = 4096
_MAX_HEADER_BYTES = 65_536
_DATA_LINE = re.compile(rb"^[ \t]*DATA[ \t]+\w+[ \t]*\r?(\n|\Z)", re.MULTILINE)


def read_pcd(path: Path, reference: str, sensor: int | None = None) -> PointCloud:
    """Read x, y, z and, where the file has them, intensity and ring.

    Points with a NaN coordinate, which is how PCD marks a beam with no return, are left out.
    An intensity that is not a number becomes 0.

    Args:
        path: The file.
        reference: Name for the frame of reference of its points.
        sensor: Value for the cloud's `sensor` column.
    """
    data = read_bytes(path)
    with blame(path, "download it again"):
        try:
            fields = {name.lower(): values for name, values in _decode(data).items()}
        except (ValueError, KeyError, IndexError, TypeError, struct.error) as error:
            raise InputError(f"not a whole PCD file ({' '.join(str(error).split())})") from None
        if not fields.keys() >= {"x", "y", "z"}:
            raise InputError(f"needs the fields x, y and z, but has {', '.join(fields)}")
        xyz = np.array([fields["x"], fields["y"], fields["z"]]).T
        extras: dict[str, Any] = {
            name: fields[name] for name in ("intensity", "ring") if name in fields
        }
        if "intensity" in extras and not np.isfinite(extras["intensity"]).all():
            extras["intensity"] = np.nan_to_num(extras["intensity"], posinf=0, neginf=0)
        if not np.isfinite(xyz).all():
            returned = np.isfinite(xyz).all(axis=1)
            xyz, extras = xyz[returned], {name: extras[name][returned] for name in extras}
        extras["sensor"] = sensor
        return PointCloud(xyz, **extras, reference=reference)


def _decode(data: bytes) -> dict[str, Array]:
    """The (N,) values of each field."""
    end = _DATA_LINE.search(data, 0, _MAX_HEADER_BYTES)
    if not end:
        raise ValueError("its header has no DATA line")
    header = _parse_header(data[: end.end()].decode(errors="replace"))
    body, dtype, count = data[end.end() :], header.build_dtype(), header.points
    if not count:
        points = np.empty(0, dtype)
    elif header.data == pypcd4.Encoding.ASCII:
        # pypcd4 would insist on single spaces and none at the end of a line.
        points = np.loadtxt(io.BytesIO(body), dtype, ndmin=1) if body.strip() else np.empty(0)
    elif header.data == pypcd4.Encoding.BINARY:
        points = np.frombuffer(body, dtype, min(count, len(body) // dtype.itemsize))
    else:
        return _unpack(body, dtype, count)
    if len(points) != count:
        raise ValueError(f"it declares {count:,} points but holds {len(points):,}")
    return {name: points[name] for name in dtype.names}


def _unpack(body: bytes, dtype: Any, count: int) -> dict[str, Array]:
    """Compressed files hold one field after another, which pypcd4 would weave into records."""
    packed, size = struct.unpack_from("<II", body)
    if size != count * dtype.itemsize:
        raise ValueError("its packed size disagrees with its header")
    if len(plain := lzf.decompress(body[8 : 8 + packed], size) or b"") != size:
        raise ValueError(f"it unpacks to {len(plain):,} bytes, not {size:,}")
    return {
        name: np.frombuffer(plain, kind, count, count * offset)
        for name, (kind, offset) in dtype.fields.items()
    }


def _parse_header(text: str) -> pypcd4.MetaData:
    """Like pypcd4's own parser, but with the entries that the format leaves optional."""
    lines = (line.split() for line in text.splitlines())
    entries = {words[0].upper(): words[1:] for words in lines if words}
    needed = ["FIELDS", "SIZE", "TYPE", *([] if "POINTS" in entries else ["WIDTH", "HEIGHT"])]
    if absent := [key for key in needed if not entries.get(key)]:
        raise ValueError(f"its header has no {absent[0]} line")
    if (
        len({len(entries[key]) for key in ("FIELDS", "SIZE", "TYPE", "COUNT") if key in entries})
        > 1
    ):
        raise ValueError("its FIELDS, SIZE, TYPE and COUNT lines differ in length")
    points = math.prod(map(int, entries.get("POINTS") or entries["WIDTH"] + entries["HEIGHT"]))
    counts = [int(count) for count in entries.get("COUNT", [1] * len(entries["FIELDS"]))]
    if sum(counts) > MAX_VALUES_PER_POINT or sum(counts) * points > MAX_VALUES:
        raise ValueError(
            f"it declares more than {MAX_VALUES:,} values, or {MAX_VALUES_PER_POINT:,} a point"
        )
    # Padding fields are all called "_", and NumPy needs distinct names.
    fields = [f"pad{at}" if name == "_" else name for at, name in enumerate(entries["FIELDS"])]
    return pypcd4.MetaData.model_validate(
        {
            "fields": fields,
            "size": entries["SIZE"],
            "type": entries["TYPE"],
            "count": counts,
            "width": points,
            "points": points,
            "data": entries["DATA"][0].lower(),
        }
    )


def encode_pcd(cloud: PointCloud) -> bytes:
    """The bytes of a compressed PCD file, with the field types that a Velodyne driver writes."""
    fields: dict[str, Array] = dict(zip("xyz", cloud.xyz.T, strict=True))
    if cloud.intensity is not None:
        fields["intensity"] = cloud.intensity
    if cloud.ring is not None:
        fields["ring"] = cloud.ring.astype(np.uint16)
    types = [values.dtype for values in fields.values()]
    file = io.BytesIO()
    points = pypcd4.PointCloud.from_points(list(fields.values()), list(fields), types)
    points.save(file, pypcd4.Encoding.BINARY_COMPRESSED)
    return file.getvalue()
