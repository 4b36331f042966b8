import struct

import cv2
import numpy as np
import pypcd4
import pytest
from numpy.testing import assert_allclose

from devkit import InputError, PointCloud, read_rig
from devkit.io.images import encode_image, read_image
from devkit.io.pcd import encode_pcd, read_pcd

HEADER = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA "
XYZ = np.array([[1, 2, 3], [4, 5e-05, 6]], np.float32)
PADDED = np.array([(*xyz, 0, 0, 9) for xyz in XYZ], "f8,f8,f8,u1,u1,u2")


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}ascii\n1 2 3\n4 5e-05 6\n".encode(),
        f"# .PCD\nVERSION .6\n{HEADER}ascii\n1\t2  3 \n\n4 5e-05 6".replace("\n", "\r\n").encode(),
        f"{HEADER}ascii\n1 2 3\nnan nan nan\n4 5e-05 6\n".replace("S 2", "S 3").encode(),
        f"{HEADER}binary\n".replace("POINTS 2\n", "").encode() + XYZ.tobytes(),
        b"FIELDS x y z _ _ t\nSIZE 8 8 8 1 1 2\nTYPE F F F U U U\nPOINTS 2\nDATA binary\n"
        + PADDED.tobytes(),
    ],
)
def test_any_valid_pcd_reads(download, content):
    cloud = read_pcd(download.write("a.pcd", content), "lidar")
    assert cloud.xyz.tolist() == XYZ.tolist()
    assert (cloud.intensity, cloud.ring, cloud.reference) == (None, None, "lidar")


@pytest.mark.parametrize("points", [0, 1, 500])
def test_pcd_round_trips(download, points):
    cloud = PointCloud(
        np.arange(3 * points).reshape(-1, 3), intensity=9, ring=np.arange(points) % 16
    )
    path = download.write("a.pcd", encode_pcd(cloud))
    assert pypcd4.PointCloud.from_path(path).points == points
    assert read_pcd(path, "ego").xyz.tolist() == cloud.xyz.tolist()
    assert read_pcd(path, "ego").ring.tolist() == cloud.ring.tolist()


def test_packed_fields_of_any_size_and_order_are_found(download):
    columns = np.arange(2000).reshape(5, -1) % 200
    names, types = ["ring", "z", "t", "x", "y"], [np.uint8, np.float64, np.int16, *[np.float32] * 2]
    path = download.write("a.pcd", b"")
    points = pypcd4.PointCloud.from_points(list(columns), names, types)
    points.save(path, pypcd4.Encoding.BINARY_COMPRESSED)
    assert b"DATA binary_compressed" in path.read_bytes()
    cloud = read_pcd(path, "lidar")
    assert cloud.xyz.tolist() == columns[[3, 4, 1]].T.tolist()
    assert cloud.ring.tolist() == columns[0].tolist()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        f"{HEADER}ascii\n".encode(),
        f"{HEADER}ascii\n1 2 3\n".encode(),
        f"{HEADER}binary\n".encode() + XYZ[0].tobytes(),
        f"{HEADER}binary\n".replace("POINTS 2", "POINTS 9999999999").encode(),
        f"{HEADER}binary_compressed\n".encode() + struct.pack("<II", 4, 2**32 - 1) + b"abcd",
        f"{HEADER}ascii\n1 2 3\n4 5 6\n".replace("x y z", "a b c").encode(),
        encode_pcd(PointCloud(np.ones((500, 3))))[:-5],
    ],
)
def test_a_damaged_pcd_is_never_a_smaller_cloud(download, content):
    with pytest.raises(InputError, match=r"a\.pcd"):
        read_pcd(download.write("a.pcd", content), "lidar")


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_images_are_rgb_both_ways(download, suffix):
    red = np.full((16, 16, 3), (250, 0, 0), np.uint8)
    path = download.write(f"a.{suffix}", encode_image(red, suffix))
    assert_allclose(read_image(path), red, atol=2)
    assert_allclose(cv2.imdecode(np.fromfile(path, np.uint8), 1), red[..., ::-1], atol=2)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_damaged_image_is_never_a_grey_one(download, suffix):
    data = encode_image(np.random.default_rng(0).integers(0, 255, (99, 99, 3), np.uint8), suffix)
    for damaged in (b"", data[:5000], data[:3000] + data[6000:]):
        with pytest.raises(InputError, match=f"a.{suffix}: cannot be decoded"):
            read_image(download.write(f"a.{suffix}", damaged))


RIG_VERSION_1 = """
version: 1
cameras:
  front:
    {width: 640, height: 480, fx: 500, fy: 500, cx: 320, cy: 240, distortion: [0, 0, 1e-05, 0, 0],
     position: [1, 0, 0], rotation: [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]}
"""


def test_version_1_of_the_rig_schema_reads(download):
    camera = read_rig(download.write("rig.yaml", RIG_VERSION_1)).cameras["front"]
    assert camera.distortion.p1 == 1e-05
    assert_allclose(camera.project([6, 1, 0])[0], [220, 240], atol=0.01)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "version"),
        ("distortion", "distorsion", "distorsion"),
        ("[0, 0, 1]", "[0, 0, 2]", "cameras.front.*not a rotation"),
        ("]]}", "]]", "line"),
    ],
)
def test_a_bad_rig_is_explained(download, old, new, message):
    with pytest.raises(InputError, match=f"rig.yaml.*{message}"):
        read_rig(download.write("rig.yaml", RIG_VERSION_1.replace(old, new)))
