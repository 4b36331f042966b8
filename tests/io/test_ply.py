import struct

import pytest

from devkit import InputError, PointCloud
from devkit.io.ply import encode_ply, read_ply

PROPERTIES = "float x", "float y", "float z", "uchar intensity", "ushort laser_number"
POINTS = (1.5, -2, 3, 255, 31), (4, 5, 6.25, 0, 2)


def ply(encoding="binary_little_endian", order="<", count=2, properties=PROPERTIES):
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {count}"]
    header = "\n".join([*lines, *(f"property {one}" for one in properties), "end_header\n"])
    if encoding == "ascii":
        return (header + "".join(" ".join(map(str, point)) + "\n" for point in POINTS)).encode()
    return header.encode() + b"".join(struct.pack(f"{order}3fBH", *point) for point in POINTS)


@pytest.mark.parametrize(
    "data",
    [
        ply(),
        ply("binary_big_endian", ">"),
        ply().replace(b"float ", b"float32 ").replace(b"element", b"comment mine\nelement"),
        ply().replace(b"end_header", b"element face 0\nproperty list uchar int v\nend_header"),
        ply("ascii").replace(b"\n", b"\r\n"),
    ],
)
def test_every_encoding_gives_the_same_points(tmp_path, data):
    (tmp_path / "a.ply").write_bytes(data)
    cloud = read_ply(tmp_path / "a.ply", "ego")
    assert cloud.xyz.tolist() == [[1.5, -2, 3], [4, 5, 6.25]]
    assert (cloud.intensity.tolist(), cloud.ring.tolist()) == ([255, 0], [31, 2])
    assert encode_ply(cloud) == ply()


def test_a_sweep_may_be_empty(tmp_path):
    (tmp_path / "a.ply").write_bytes(encode_ply(PointCloud([])))
    assert len(read_ply(tmp_path / "a.ply", "ego")) == 0


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no header"),
        (ply()[:-1], "declares 2 points but holds 1"),
        (ply(count=10**15), "but holds 2"),
        (ply("ascii", count=3), "declares 3 points but holds 2"),
        (ply("ascii").replace(b"6.25", b"nan"), "NaN"),
        (ply(count=-1), "not supported"),
        (ply("binary"), "not supported"),
        (ply(properties=PROPERTIES[1:]), "needs the properties x, y and z"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, data, message):
    (tmp_path / "a.ply").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.ply: .*{message}.*download it again"):
        read_ply(tmp_path / "a.ply", "ego")
