import configparser
import functools
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

import devkit
from devkit.io.images import read_image
from tests.downloads import CAMERAS, TRAIN, VAL, files_below, person3d

COMMAND = [sys.executable, "-m", "devkit"]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def root_of(dataset):
    return next(iter(dataset.roots))


def test_stitch_writes_the_official_panorama(real, tmp_path):
    done = run("stitch", root_of(real), tmp_path, "--image-format", "png")
    assert (done.returncode, "1  panoramas" in done.stdout, "100%" in done.stderr) == (
        0,
        True,
        True,
    )
    panorama = read_image(tmp_path / f"images/image_stitched/{TRAIN}/000000.png")
    assert cv2.PSNR(panorama, real[0][0].image()) >= 39


def test_stitch_takes_a_selection_and_a_size(download, tmp_path):
    download.sensors([0], TRAIN)
    download.sensors([4, 5], VAL)
    (download.root / f"images/image_8/{VAL}/000005.jpg").unlink()
    done = run("stitch", download.root, tmp_path / "out", "--split", "val", "--size", "940x120")
    assert "1  frames missing from the image_8 images" in done.stdout
    (frame,) = devkit.open_dataset(tmp_path / "out").frames()
    assert (str(frame), frame.image().shape) == (f"{VAL} frame 4", (120, 940, 3))
    assert devkit.open_dataset(tmp_path).sequences == [TRAIN, VAL]


@pytest.mark.parametrize("command", [["stitch"], ["export", "coco"], ["export", "kitti"]])
@pytest.mark.parametrize("inside", [".", "out"])
def test_the_dataset_is_never_written_to(download, command, inside):
    download.sensors([0])
    download.labels3d({0: [person3d()]})
    before = files_below(download.root)
    done = run(*command, download.root, download.root / inside)
    assert (done.returncode, "inside the dataset" in done.stderr) == (1, True)
    assert files_below(download.root) == before


def test_bad_input_is_one_message(download, tmp_path):
    download.sensors([0])
    path = download.write(f"images/image_4/{TRAIN}/000000.jpg", "broken")
    done = run("stitch", download.root, tmp_path / "out")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{path}: cannot be decoded" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_only_whole_files(download, tmp_path, stop):
    for camera in CAMERAS:
        first = download.image(0, camera)
        for number in range(1, 2000):
            first.with_stem(f"{number:06d}").hardlink_to(first)
    folder = tmp_path / f"out/images/image_stitched/{TRAIN}"
    command = [*COMMAND, "stitch", download.root, tmp_path / "out"]
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while process.poll() is None and not any(folder.glob("0*.jpg")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert 0 < len(list(folder.iterdir())) < 2000
    assert {(path.suffix, read_image(path).shape) for path in folder.iterdir()} == {
        (".jpg", (480, 3760, 3))
    }


def test_info_says_what_is_there_and_what_is_not(download):
    download.sensors([0, 1])
    download.labels3d({0: []}, VAL)
    text = " ".join(run("info", download.root).stdout.split())
    assert "JRDB: 2 sequences (1 train, 1 val)" in text
    assert "cameras: built in" in text
    assert "upper_velodyne, lower_velodyne: 2 frames in 1 sequence" in text
    assert "odometry not in this download" in text
    assert f"{TRAIN} train 2 indoor, stationary 3D labels" in text


def test_help_imports_nothing_heavy():
    code = "import sys, devkit.cli; print(sorted({'numpy', 'cv2', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_package_is_listed_for_the_wheel():
    project, setup = Path(__file__).parents[2], configparser.ConfigParser()
    setup.read(project / "setup.cfg")
    folders = (path.parent.relative_to(project) for path in project.glob("devkit/**/__init__.py"))
    expected = {".".join(folder.parts) for folder in folders} | {"devkit._calibration"}
    assert set(setup["options"]["packages"].split()) == expected
