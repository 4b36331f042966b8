import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from devkit import InputError, Transform, nearest_in_time
from devkit.geometry import rotation
from devkit.geometry.arrays import wrap_angle


def random_transform(rng, target, source):
    turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    return Transform(turn, rng.normal(size=3), target=target, source=source)


def test_a_quarter_turn_then_a_shift():
    a_from_b = Transform(rotation.from_angles(np.pi / 2), [1, 2, 3], target="a", source="b")
    assert_allclose(a_from_b.apply([1, 0, 0]), [1, 3, 3])


def test_chains_and_inverses_agree_with_matrices(rng):
    a_from_b, b_from_c = random_transform(rng, "a", "b"), random_transform(rng, "b", "c")
    c_from_a = (a_from_b @ b_from_c).inverse()
    assert (c_from_a.target, c_from_a.source) == ("c", "a")
    expected = np.linalg.inv(a_from_b.as_matrix() @ b_from_c.as_matrix())
    assert_allclose(c_from_a.as_matrix(), expected, atol=1e-12)
    assert Transform.from_matrix(c_from_a.as_matrix(), target="c", source="a") == c_from_a


def test_a_wrong_chain_is_refused(rng):
    with pytest.raises(InputError, match="a_from_b @ a_from_b"):
        random_transform(rng, "a", "b") @ random_transform(rng, "a", "b")


@pytest.mark.parametrize("matrix", [2 * np.eye(3), np.diag([1, 1, -1]), np.full((3, 3), np.nan)])
def test_only_rotations_are_taken(matrix):
    with pytest.raises(InputError):
        Transform(matrix, np.zeros(3), target="a", source="b")


def test_angles_and_quaternions_agree_with_scipy(rng):
    angles, xyzw = rng.uniform(-3, 3, (20, 3)), rng.normal(size=(20, 4))
    angles[:2, 1] = np.pi / 2, -np.pi / 2
    matrices = rotation.from_angles(*angles.T)
    assert_allclose(matrices, Rotation.from_euler("ZYX", angles).as_matrix(), atol=1e-12)
    assert_allclose(rotation.from_angles(*rotation.as_angles(matrices)), matrices, atol=1e-12)
    expected = Rotation.from_quat(xyzw).as_matrix()
    assert_allclose(rotation.from_quaternion_xyzw(xyzw), expected, atol=1e-12)


def test_wrapping_leaves_usual_angles_untouched():
    assert wrap_angle([0.1, -3.0]).tolist() == [0.1, -3.0]
    assert_allclose(wrap_angle([7.0, -4.0]), [7 - 2 * np.pi, 2 * np.pi - 4])


def test_pairing_goes_on_after_a_gap():
    assert nearest_in_time([40, 400, 150, 210], [200, 0, 100], 50).tolist() == [1, -1, 2, 0]
    assert nearest_in_time([40], [], 50).tolist() == [-1]
