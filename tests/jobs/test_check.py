import shutil
import subprocess
import sys

import pytest

import devkit
from tests.downloads import TRAIN, files_below, person2d, person3d


def found(findings):
    return sorted(
        (problem.kind, problem.message.rpartition("/")[2]) for problem in findings.problems
    )


@pytest.fixture
def sound(download):
    download.sensors(range(4))
    download.labels2d({n: [person2d(1), person2d(2, (3740, 9, 50, 99))] for n in range(4)})
    download.labels3d({n: [person3d()] for n in range(4)})
    return download


def test_sound_downloads_pass(sound, generated, town, walk):
    for dataset in (sound.open(), generated, devkit.open_dataset(town), devkit.open_dataset(walk)):
        findings = devkit.check(dataset)
        assert findings.problems == []
        assert set(findings.usable.values()) == {findings.frames}


def test_damaged_files_are_named_and_the_rest_still_works(sound):
    (sound.root / f"images/image_2/{TRAIN}/000001.jpg").unlink()
    for path in (sound.image(2, "image_4"), sound.scan(3, "lower")):
        path.write_bytes(path.read_bytes()[:-12])
    sound.image(0, size=(1880, 240))
    before, findings = files_below(sound.root), devkit.check(sound.open())
    assert [(kind, message[:24]) for kind, message in found(findings)] == [
        ("missing", f"{TRAIN} "),
        ("unreadable", "000000.jpg is 1880×240, "),
        ("unreadable", "000002.jpg: cannot be de"),
        ("unreadable", "000003.pcd: not a whole "),
    ]
    assert list(findings.usable.values()) == [2, 3, 3, 1, 4, 4]
    assert files_below(sound.root) == before


def test_faults_in_labels(sound):
    outside, flat = person2d(3, (5, 500, 9, 9)), person3d()
    flat["box"]["h"] = 0
    sound.labels2d({0: [person2d(7), person2d(7)], 1: [outside], 2: [], 3: [], 9: []})
    sound.labels3d({0: [], 1: [flat]})
    findings = devkit.check(sound.open())
    assert [(kind, message.split(" ", 1)[1]) for kind, message in found(findings)] == [
        ("impossible boxes", "1 row with a side of 0 or over 50 m, in frame 1"),
        ("impossible boxes", "1 row with no area, or outside the image, in frame 1"),
        ("labels without frames", "covers frame 9, with no image or scan"),
        ("repeated ids", "1 row whose id (such as 7) its frame has already, in frame 0"),
    ]
    assert "does not cover frames 2, 3" in str(findings)


def test_mixed_releases_and_broken_json_end_in_status_1(download):
    download.image(1725)
    download.labels3d({1727: []})
    download.write(f"labels/labels_2d_stitched/{TRAIN}.json", '{"labels": {"0')
    command = [sys.executable, "-m", "devkit", "check", download.root]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert all(text in done.stdout for text in ("Mixed releases", "Unreadable", "2 problems"))


def test_a_lost_pose_and_a_lost_depth_image(town, walk, tmp_path):
    for root, pattern in ((town, "**/poses/*"), (walk, "sequences/*/depth/*")):
        copy = shutil.copytree(root, tmp_path / root.name)
        sorted(copy.glob(pattern))[2].unlink()
        assert len(devkit.check(devkit.open_dataset(copy)).problems) >= 1
