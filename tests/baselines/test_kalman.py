import numpy as np
from numpy.testing import assert_allclose

from devkit.baselines.kalman import Kalman


def test_it_agrees_with_the_textbook_matrices() -> None:
    noise, speed, acceleration, drift, seconds = 0.3, 2.0, 1.5, 0.2, 0.1
    step = np.array([[1, seconds], [0, 1]])
    wander = acceleration**2 * np.array([[seconds**2 / 3, seconds / 2], [seconds / 2, 1]])
    wander = (wander + np.diag([drift**2, 0])) * seconds
    state, covariance = np.array([1.0, 0]), np.diag([noise**2, speed**2])
    kalman = Kalman(1)
    kalman.add(np.array([[7.0], [1.0]]), noise, speed)
    for measured in np.random.default_rng(0).normal(np.arange(20)):
        state, covariance = step @ state, step @ covariance @ step.T + wander
        gain = covariance[0] / (covariance[0, 0] + noise**2)
        state = state + gain * (measured - state[0])
        covariance -= np.outer(gain, covariance[0])
        kalman.predict(seconds, acceleration, drift)
        kalman.update(np.array([1]), np.array([[measured]]), noise)
    assert_allclose(kalman.position[:, 0], [7, state[0]])
    assert_allclose(kalman.velocity[:, 0], [0, state[1]])
    assert_allclose(kalman.variance[1], covariance[0, 0])


def test_an_axis_may_stand_still_or_go_unmeasured() -> None:
    kalman = Kalman(3)
    kalman.add(np.zeros((2, 3)), noise=1, speed=[1, 0, 1])
    kalman.keep(np.array([False, True]))
    kalman.predict(1, acceleration=0)
    kalman.update(np.array([0]), np.full(3, 6.0), noise=[1, 1, np.inf])
    assert len(kalman) == 1
    assert_allclose(kalman.position, [[4, 3, 0]])
    assert_allclose(kalman.velocity, [[2, 0, 0]])
