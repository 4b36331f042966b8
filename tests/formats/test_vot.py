import csv
import struct

import numpy as np
import pytest

import devkit
from devkit.datasets.cdtb.lines import Regions, enclose_mask
from devkit.formats.vot import EXPERIMENT, ResultFile, Trajectory, encode_results
from devkit.io.tree import Folder
from tests.rgbd import write_files

NONE = [np.nan] * 4
BOXES, CONFIDENCE = "1\n10,20.5,30,40\nnan,nan,nan,nan\n-1,2,3,4e1\n", "\n0.5\nnan\n-7\n"
EXPECTED = [NONE, [10, 20.5, 30, 40], NONE, [-1, 2, 3, 40]]
BINARY = struct.pack("<hI BI B4f BI B4f", 1, 4, 0, 1, 1, *EXPECTED[1], 0, 0, 1, *EXPECTED[3])


def read(folder, files, length=4, **options):
    return ResultFile.find(Folder.open(write_files(folder, files)), "s").read(length, **options)


def assert_expected(trajectory):
    np.testing.assert_array_equal(trajectory.regions.xywh, EXPECTED)
    np.testing.assert_array_equal(trajectory.confidence, [0, 0.5, np.nan, -7])


@pytest.mark.parametrize(
    "files",
    [
        {"s/s_001.txt": BOXES, "s/s_001_confidence.value": CONFIDENCE},
        {"s/s_001.txt": BOXES, "s/s_001_confidence.txt": CONFIDENCE},
        {"s/s_001.bin": BINARY, "s/s_001_confidence.value": CONFIDENCE},
        {"s/s_001.bin": b"stale", "s/s_001.txt": BOXES, "s/s_001_confidence.value": CONFIDENCE},
        {"s.txt": BOXES.replace(",", "\t"), "s_scores.txt": CONFIDENCE},
        {"S/S_001.TXT": BOXES, "S/s_001_Confidence.VALUE": CONFIDENCE},
    ],
    ids=" ".join,
)
def test_every_naming(tmp_path, files):
    assert_expected(read(tmp_path, files))


@pytest.mark.parametrize(
    "resave",
    [
        *(lambda text, s=s: text.replace(",", s) for s in (" ", "; ", ", ", "  \t")),
        *(lambda text, s=s: text.replace("\n", s) for s in ("\r\n", "\r", " \n", ",,\n")),
        *(lambda text, s=s: text.replace("\n", s) for s in ("\r\r\n", ", \n")),
        lambda text: "x,y,w,h\n" + text,
        lambda text: text.replace("nan,nan,nan,nan", "1,NaN,3,4"),
        lambda text: text.replace("nan,nan,nan,nan", "2"),
        lambda text: text.replace("10,", "+10.,").replace("\n0.5", "\n.5"),
        lambda text: "\ufeff" + text,
        lambda text: text[:-1],
        lambda text: text + "\n\n",
    ],
)
def test_every_way_of_saving(tmp_path, resave):
    assert_expected(read(tmp_path, {"s.txt": resave(BOXES), "s_scores.txt": resave(CONFIDENCE)}))


def test_shapes_become_their_enclosing_boxes(tmp_path):
    polygon, mask = (5, 1, 9, 4, 2, 7), (10, 20, 4, 3, 5, 2, 2, 1, 2)
    text = f"{','.join(map(str, polygon))}\nm{','.join(map(str, mask))}\nm0,0,0,0,0\n"
    binary = struct.pack(
        "<hI BH6f Bhh8H Bhh3H", 1, 3, 2, 3, *polygon, 3, *mask[:4], 5, *mask[4:], 3, *[0] * 5
    )
    for files in {"s.bin": binary}, {"s.txt": text}:
        regions = read(tmp_path, files, 3, missing_confidence=1).regions
        np.testing.assert_array_equal(regions.xywh, [[2, 1, 7, 6], [11, 21, 2, 2], NONE])
        assert regions.enclosed == 3


def test_a_masks_box_is_that_of_its_pixels(rng):
    for pixels in rng.random((50, 5, 6)) < rng.uniform(0.03, 0.3, (50, 1, 1)):
        edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=False, append=not pixels[-1, -1]))
        v, u = np.nonzero(pixels)
        expected = [7 + u.min(), 9 + v.min(), np.ptp(u) + 1, np.ptp(v) + 1] if len(u) else NONE
        mask = np.array([7, 9, 6, 5, *np.diff(edges, prepend=0)], float)
        np.testing.assert_array_equal(enclose_mask(mask), expected)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s.txt": BOXES[2:]}, "s.txt covers 3 frames, but the sequence has 4"),
        ({"s.txt": BOXES + "0\n"}, "s.txt covers 5 frames"),
        ({"s.txt": ""}, "s.txt, line 1: found no number"),
        ({"s.txt": "1\n\n0\n0"}, "s.txt, line 2: found no number"),
        ({"s.txt": "1\n0\n0\n1,2"}, "s.txt, line 4: found '1,2'; a line is x,y,width,height"),
        ({"s.txt": "1\n1,2,3,4,0.9\n0\n0"}, "s.txt, line 2"),
        *(
            ({"s.txt": f"{first}\n0\n0\n0\n0"}, f"s.txt, line 1: found '{first}'")
            for first in ("NA,NA,NA,NA", "None", "l0,2,3,4", "x1,y1,x2,y2", "y,x,h,w", "m1,2,x")
        ),
        ({"s.txt": "1\0" + "2 3 4\n0\n0\n0"}, "s.txt, line 1: this is not UTF-8"),
        ({"s.txt": "x,y,w,h\n0\n0\n0\n1,2"}, "s.txt, line 5: found '1,2'"),
        ({"s.txt": '1\n"1,5","2,5","3,5","4,5"\n0\n0'}, "s.txt, line 2.*a point for decimals"),
        ({"s.txt": "1\n1,5;2,5;3,5;4,5\n0\n0"}, "s.txt, line 2.*a point for decimals"),
        ({"s.txt": "1\n1,,2,3,4\n0\n0"}, "s.txt, line 2.*no field empty"),
        ({"s.txt": "1\n0\n1,2,inf,4\n0"}, "s.txt, line 3.*beyond"),
        ({"s.txt": BOXES.encode("utf-16")}, "s.txt, line 1: this is not UTF-8"),
        ({"s_scores.txt": "\n1\n1\n"}, "s_scores.txt covers 3 frames"),
        ({"s_scores.txt": "\n1\n1\n1\n1\n"}, "s_scores.txt covers 5 frames"),
        ({"s_scores.txt": "\n0,5\n1\n1\n"}, "s_scores.txt, line 2: found '0,5'"),
        ({"s_scores.txt": "\n1\n\n\n"}, "s_scores.txt, line 4: the box has no confidence"),
        ({"s_001.txt": BOXES}, "s_001_confidence.value is missing; --missing-confidence 0"),
        ({"s_001.bin": BINARY[:-1]}, "s_001.bin, frame 4.*cut short"),
        ({"s_001.bin": BINARY[:-17]}, "s_001.bin, frame 4.*4 frames"),
        ({"s_001.bin": BINARY[:3]}, "s_001.bin, frame 1"),
        ({"s_001.bin": b"\2" + BINARY[1:]}, "version 2"),
        ({"s_001.bin": struct.pack("<hIB2f", 1, 1, 4, 1, 2)}, "a point has no area"),
    ],
)
def test_faults_are_named(tmp_path, files, message):
    with pytest.raises(devkit.InputError, match=message):
        read(tmp_path, {"s.txt": BOXES, "s_scores.txt": CONFIDENCE} | files)


def test_missing_confidences_are_assumed_on_request(tmp_path):
    assert read(tmp_path, {"s.txt": BOXES}, missing_confidence=3).confidence.tolist() == [3] * 4
    partly = read(tmp_path, {"s_scores.txt": "1\n\n2\n\n"}, missing_confidence=3)
    assert partly.confidence.tolist() == [1, 3, 2, 3]


def test_results_are_written_as_the_toolkit_writes_them(tmp_path):
    trajectory = Trajectory(Regions(np.array(EXPECTED)), np.array([0, 0.5, np.nan, -7]))
    files = encode_results("s", trajectory, np.array([1, 0.25, 0, 2]))
    assert files == {
        f"{EXPERIMENT}/s/s_001.txt": b"1\n10.0,20.5,30.0,40.0\n0\n-1.0,2.0,3.0,40.0\n",
        f"{EXPERIMENT}/s/s_001_confidence.value": b"\n0.5\nnan\n-7.0\n",
        f"{EXPERIMENT}/s/s_001_time.value": b"1.000000\n0.250000\n0.000000\n2.000000\n",
    }
    assert_expected(read(write_files(tmp_path, files) / EXPERIMENT, {}))


def test_every_real_result_file_reads_as_numpy_reads_it(shared):
    samples, count = shared / "samples/cdtb", 0
    with (samples / "sequence_facts.csv").open() as facts:
        lengths = {row["sequence"]: int(row["frames"]) for row in csv.DictReader(facts)}
    for path in samples.rglob("*_001.txt"):
        name = path.parent.name
        trajectory = ResultFile.find(Folder.open(path.parents[1]), name).read(lengths[name])
        np.testing.assert_array_equal(trajectory.regions.xywh, np.loadtxt(path, delimiter=","))
        count += 1
    assert count == 2 * 80 + 15 * 2
