import cv2
import numpy as np
import pytest
from scipy.io import loadmat, savemat

import devkit
from devkit.io.caltech import read_caltech
from devkit.io.depth import encode_depth, read_depth

LENS = {"fc": [500, 510], "cc": [320, 240], "alpha_c": 0.002, "kc": [0.1, -0.2, 0.01, 0.02, 0.3]}
STEREO = {
    **{f"{name}_{side}": value for name, value in LENS.items() for side in ("left", "right")},
    "nx": 640,
    "ny": 480,
    "R": cv2.Rodrigues(np.array([0.1, -0.2, 0.05]))[0],
    "T": [-70, 2, 3],
}


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def test_millimetres_become_metres_and_zero_is_unknown(tmp_path):
    (path := tmp_path / "depth.png").write_bytes(png(np.array([[0, 1], [2500, 65535]], np.uint16)))
    expected = np.array([[np.nan, 0.001], [2.5, 65.535]], np.float32)
    np.testing.assert_array_equal(read_depth(path), expected, strict=True)


def test_depth_that_does_not_fit_is_written_as_unknown():
    data = encode_depth(np.array([[1.2344, 1.2346, 65.535, 65.6, -1, np.nan]], np.float32))
    written = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert written.tolist() == [[1234, 1235, 65535, 0, 0, 0]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (png(np.ones((4, 4), np.uint8)), "is 8-bit"),
        (png(np.ones((4, 4, 3), np.uint16)), "several channels"),
        (png(np.arange(9000, dtype=np.uint16).reshape(90, -1))[:100], "cannot be decoded"),
        (b"", "cannot be decoded"),
    ],
    ids=["8-bit", "colour", "cut short", "empty"],
)
def test_other_images_are_not_depth(tmp_path, data, message):
    (path := tmp_path / "00000007.png").write_bytes(data)
    with pytest.raises(devkit.InputError, match=f"00000007.png.*{message}"):
        read_depth(path)


def test_a_stereo_file_projects_by_the_toolboxs_formula(tmp_path):
    savemat(path := tmp_path / "stereo.mat", STEREO)
    rig, in_left = read_caltech(path, sizes={"right": (800, 600)}), np.array([200, -100, 1000])
    x, y, z = STEREO["R"] @ in_left + STEREO["T"]
    x, y, (k1, k2, k3, k4, k5) = x / z, y / z, LENS["kc"]
    r2 = x * x + y * y
    gain = 1 + k1 * r2 + k2 * r2**2 + k5 * r2**3
    xd = gain * x + 2 * k3 * x * y + k4 * (r2 + 2 * x * x)
    yd = gain * y + k3 * (r2 + 2 * y * y) + 2 * k4 * x * y
    uv, _ = rig.cameras["right"].project([1, -0.2, 0.1])
    np.testing.assert_allclose(uv, [500 * (xd + 0.002 * yd) + 320, 510 * yd + 240])
    assert [(one.width, one.height) for one in rig.cameras.values()] == [(640, 480), (800, 600)]


def test_the_real_stereo_file_reproduces_its_residual(shared):
    path = shared / "samples/cdtb/caltech/Calib_Results_stereo.mat"
    rig, saved, residuals = read_caltech(path), loadmat(path), []
    ego_from_left = rig.cameras["left"].camera_from_ego.inverse()
    for view in np.flatnonzero(saved["active_images"]) + 1:
        turn = cv2.Rodrigues(saved[f"omc_left_{view}"])[0]
        board = (turn @ saved[f"X_left_{view}"] + saved[f"Tc_left_{view}"]).T / 1000
        for side, camera in rig.cameras.items():
            uv, _ = camera.project(ego_from_left.apply(board))
            residuals.append(saved[f"x_{side}_{view}"].T - uv)
    assert np.std(residuals, ddof=1) == pytest.approx(saved["sigma_x"].item(), rel=1e-6)


def test_the_real_single_file_has_its_own_matrix(shared):
    path = shared / "samples/cdtb/caltech/Calib_Results_left.mat"
    np.testing.assert_array_equal(
        read_caltech(path).camera("camera").intrinsics, loadmat(path)["KK"]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kc_right": [0.1]}, "kc_right is missing, or is not 5 numbers"),
        ({"T": "abc"}, "T is missing"),
        ({"R": np.ones((3, 3))}, "not a rotation"),
        ({"nx": np.nan}, "nx "),
        ({"cc_right": [960, 540]}, "--size right=WxH"),
    ],
)
def test_a_faulty_calibration_is_named(tmp_path, change, message):
    savemat(path := tmp_path / "stereo.mat", STEREO | change)
    with pytest.raises(devkit.InputError, match=f"stereo.mat: .*{message}"):
        read_caltech(path)


@pytest.mark.parametrize("kept", [0, 50, 130, 200])
def test_a_cut_calibration_is_named(tmp_path, kept):
    savemat(path := tmp_path / "stereo.mat", STEREO, do_compression=True)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(devkit.InputError, match=r"stereo\.mat"):
        read_caltech(path)
