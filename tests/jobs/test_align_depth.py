import cv2
import numpy as np
import pytest
from scipy.io import savemat

import devkit
from devkit.cli import depth as command
from devkit.depth.aligner import DepthAligner
from devkit.io.depth import encode_depth, read_depth
from devkit.io.images import read_image
from devkit.jobs.align_depth import align_depth
from tests.rgbd import pinhole, write_files

ALIGNER = DepthAligner(pinhole(), pinhole(120, 90, 150))


@pytest.fixture
def raw(tmp_path):
    mosaic = cv2.imencode(".png", np.tile(np.uint8([[200, 120], [120, 40]]), (45, 60)))[1].tobytes()
    files = {"depth/._litter.png": b""}
    for name, metres in {"1.5": 1.5, "take/2": 2}.items():
        files[f"depth/{name}.png"] = encode_depth(np.full((30, 40), metres))
        files[f"color/{name}.png"] = mosaic
    return write_files(tmp_path / "raw", files)


def test_a_folder_is_aligned_and_only_changes_are_done_again(raw, tmp_path):
    out = tmp_path / "out"
    assert align_depth(ALIGNER, raw / "depth", out).written["depth images"] == 2
    assert (read_depth(out / "depth/1.5.png") == np.full((90, 120), 1.5)).all()
    write_files(raw, {"depth/take/2.png": encode_depth(np.full((30, 40), 3.0))})
    assert align_depth(ALIGNER, raw / "depth", out).steps_kept == 1
    assert (read_depth(out / "depth/take/2.png") == 3).all()
    assert align_depth(DepthAligner(pinhole(), pinhole()), raw / "depth", out).steps_kept == 0


def test_a_linked_folder_is_followed_unless_it_leads_back(raw, tmp_path):
    (raw / "depth/take").rename(tmp_path / "disk")
    (raw / "depth/take").symlink_to(tmp_path / "disk")
    (raw / "depth/take/up").symlink_to(raw / "depth")
    assert align_depth(ALIGNER, raw / "depth", tmp_path / "out").written["depth images"] == 2
    with pytest.raises(devkit.InputError, match="inside the dataset"):
        align_depth(ALIGNER, raw / "depth", tmp_path / "disk/out")


def test_bayer_images_come_out_in_colour_on_both_grids(raw, tmp_path):
    align_depth(ALIGNER, raw / "depth", tmp_path / "out", color=raw / "color", bayer="RGGB")
    for folder, shape in ("color", (90, 120, 3)), ("color_on_depth", (30, 40, 3)):
        image = read_image(tmp_path / "out" / folder / "take/2.png")
        np.testing.assert_array_equal(image, np.full(shape, [200, 120, 40]))
    align_depth(ALIGNER, raw / "depth", tmp_path / "out")
    assert not list(tmp_path.glob("out/color*/**/*.png"))


def test_faults_are_named(raw, tmp_path):
    (raw / "color/take/2.png").unlink()
    out, swapped = tmp_path / "out", DepthAligner(ALIGNER.color_camera, ALIGNER.depth_camera)
    for arguments, options, message in [
        ((ALIGNER, raw / "color", out), {}, "1.5.png is 8-bit"),
        ((ALIGNER, raw / "nowhere", out), {}, "nowhere is not a folder of .png files"),
        ((swapped, raw / "depth", out), {}, r"\.png: the depth image has shape \(30, 40\)"),
        ((ALIGNER, raw / "depth", raw / "depth/out"), {}, "inside the dataset"),
        ((ALIGNER, raw / "depth", raw), {}, "inside the dataset"),
        ((ALIGNER, raw / "depth", out), {"color": raw / "color"}, "no image named take/2"),
        ((ALIGNER, raw / "depth", out), {"bayer": "RGGB"}, "--color"),
    ]:
        with pytest.raises(devkit.InputError, match=message):
            align_depth(*arguments, **options)


def test_the_command_takes_a_caltech_file_with_two_sizes(raw, tmp_path):
    lenses = {"left": ([150, 150], [59.5, 44.5]), "right": ([50, 50], [19.5, 14.5])}
    saved = {"nx": 120, "ny": 90, "R": np.eye(3), "T": [0, 0, 500]}
    for side, (fc, cc) in lenses.items():
        saved |= {f"fc_{side}": fc, f"cc_{side}": cc, f"alpha_c_{side}": 0, f"kc_{side}": [0] * 5}
    savemat(path := tmp_path / "stereo.mat", saved)
    arguments = raw / "depth", path, tmp_path / "out"
    with pytest.raises(devkit.InputError, match="choose --depth-camera from left, right"):
        command.align_depth(*arguments)
    command.align_depth(*arguments, depth_camera="right", size=["right=40x30"])
    assert (read_depth(tmp_path / "out/depth/take/2.png") == np.full((90, 120), 1.5)).all()
