import numpy as np
import pytest

import devkit
from devkit.jobs.reidentify import reidentify
from tests.downloads import TRAIN

ROWS = """\
40 8 Pedestrian 0 1 0.25 10 20 30 40 1.123456789 0.9 3 0.5 1.7 0.8 4.5 0.75
0 3 Pedestrian 0 0 -1 10 20 30 40 1 0.9 3 0.5 1.7 0.8 0 1
40 9 Car 0 0 -1 10 20 30 40 1 0.9 3 0.5 1.7 0.8 0 1
"""


@pytest.fixture
def results(download, tmp_path):
    download.labels3d({0: []})
    (tmp_path / "results").mkdir()
    (tmp_path / "results/0000.txt").write_text(ROWS)
    np.save(tmp_path / f"{TRAIN}.npy", np.ones((3, 4)))
    return tmp_path / "results"


@pytest.mark.parametrize("mode", ["2d", "3d"])
def test_nothing_but_ids_changes(download, results, tmp_path, mode):
    for kept in (0, 1):
        report = reidentify(
            download.open(), results, tmp_path / "out", mode=mode, embeddings=tmp_path
        )
        assert (report.steps_kept, report.written["returns that took over an old id"]) == (kept, 1)
    assert (tmp_path / f"out/{mode}/{TRAIN}.txt").read_text() == ROWS.replace("40 8 ", "40 3 ")


@pytest.mark.parametrize("mode", ["2d", "3d"])
def test_colours_mend_broken_tracks(generated, tmp_path, mode):
    labels = getattr(generated[0], f"boxes{mode}")()
    broken = labels.replace(track_id=labels.track_id + 100 * (labels.frame == 2), category=None)
    reidentify(generated, broken, tmp_path, mode=mode)
    before, after = (devkit.evaluate(f"jrdb-track{mode}", generated, r) for r in (broken, tmp_path))
    assert after["IDSW"] <= before["IDSW"] / 10 > 0


def test_bad_input_is_explained(download, results, tmp_path):
    dataset, out = download.open(), tmp_path / "out"
    with pytest.raises(devkit.NotAvailableError, match=r"without panoramas.*--embeddings"):
        reidentify(dataset, results, out)
    for text, message in [
        (ROWS + "1 2 Pedestrian\n", r"0000\.txt, line 4: 3 columns"),
        ("0 1 Pedestrian 0 0 -1 1 2 3 4" + " -1" * 7, "no 3D boxes.*--mode"),
    ]:
        (results / "0000.txt").write_text(text)
        with pytest.raises(devkit.InputError, match=message):
            reidentify(dataset, results, out, embeddings=tmp_path)
