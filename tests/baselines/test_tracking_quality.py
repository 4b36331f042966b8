"""The targets of benchmarks/tracking.py, on one sequence that nothing was tuned on."""

import numpy as np
import pytest

from benchmarks import tracking_scenes as scenes
from devkit.baselines.ralo import ralo

# ByteTrack's on these very detections, with the settings that benchmarks/tracking.py gives it.
BYTETRACK_HOTA = {"generated": 0.710, "real": 0.659}


@pytest.fixture(params=["generated", "real"])
def source(request):
    return request.param


@pytest.fixture
def truth(source, request):
    if source == "generated":
        return scenes.walking_tracks
    return lambda mode: scenes.real_tracks(request.getfixturevalue("shared"), mode, "0005")


def test_the_3d_tracker_reaches_its_mota_and_idf1(truth):
    scene = scenes.simulate(truth("3d"), seed=5, occlusions=False)
    scores = scenes.score([scene], [scenes.follow(scene)[0]])
    assert min(scores["MOTA"], scores["IDF1"]) >= 0.85


def test_the_2d_tracker_beats_bytetrack_and_looks_help(truth, source):
    scene = scenes.simulate(truth("2d"), seed=5)
    blind, seeing = (
        scenes.score([scene], [scenes.follow(scene, appearance=looks)[0]])["HOTA"]
        for looks in (False, True)
    )
    assert BYTETRACK_HOTA[source] < blind < seeing


def test_ralo_removes_identity_switches_with_weak_embeddings(truth):
    scene = scenes.simulate(truth("3d"), seed=5)
    assert np.mean(scenes.nearest_is_right(scene)) < 0.82
    tracks, looks = scenes.follow(scene)
    before, after = (scenes.score([scene], [one]) for one in (tracks, ralo(tracks, looks)))
    assert after["IDSW"] <= 0.64 * before["IDSW"] > 0
    assert after["IDF1"] >= before["IDF1"]
