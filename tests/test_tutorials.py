"""Every notebook runs on the demo data, and on real files when its one path is changed."""

import json
import zipfile
from pathlib import Path

import pytest

import devkit
from devkit.io.depth import encode_depth
from tests.rgbd import write_files

pytestmark = pytest.mark.numpy2

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("tutorials/*.ipynb"))


def code_cells(notebook):
    return [c for c in json.loads(notebook.read_text())["cells"] if c["cell_type"] == "code"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the notebook of a number in an empty folder, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")

    def run(number, root):
        notebook, variables = NOTEBOOKS[number - 1], {"ROOT": str(root)}
        for cell in code_cells(notebook)[1:]:
            exec(compile("".join(cell["source"]), notebook.name, "exec"), variables)
        return variables

    return run


@pytest.fixture
def jrdb(either):
    return next(iter(either.roots))


@pytest.fixture(params=["generated", "real"])
def argoverse(request, tmp_path):
    if request.param == "generated":
        return request.getfixturevalue("town")
    samples, root = request.getfixturevalue("shared") / "samples/argoverse", tmp_path / "download"
    root.mkdir()
    (root / "map_files").symlink_to(samples / "rebuilt/map_files")
    (root / "val").symlink_to(samples / "real/forecasting_sample")
    return root


@pytest.mark.parametrize(
    ("number", "dataset"), list(enumerate(["jrdb", "jrdb", "jrdb", "argoverse", "cdtb"]))
)
def test_a_notebook_begins_with_its_path_and_has_no_outputs(number, dataset):
    cells = code_cells(NOTEBOOKS[number])
    assert len(NOTEBOOKS) == 5
    assert cells[0]["source"] == [f'ROOT = "devkit-demo/{dataset}"']
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)


def test_loading_ends_with_a_batch(run, jrdb):
    found = run(1, jrdb)
    assert found["images"].shape == (len(found["boxes"]), 480, 3760, 3)
    assert all(len(xyxy) for xyxy in found["boxes"])


def test_stitching_reproduces_the_panorama(run, jrdb):
    assert run(2, jrdb)["difference"] < 4
    assert list(Path("panoramas").glob("images/image_stitched/*/000000.jpg"))


def test_the_round_trip_ends_with_a_report_and_a_zip(run, jrdb):
    assert 0.7 < run(3, jrdb)["evaluation"]["AP"] < 0.95
    assert "<img" in Path("report.html").read_text()
    with zipfile.ZipFile("submission.zip") as archive:
        assert archive.namelist()[0].endswith("/image_stitched/000000.txt")


def test_lanes_improve_the_forecasts(run, argoverse):
    found = run(4, argoverse)
    assert found["after"]["minFDE"] < found["before"]["minFDE"]
    assert set(devkit.read_forecasts("forecasts.h5").scenario) == set(found["ids"])


def test_depth_tells_when_the_target_is_gone(run, walk):
    evaluation = run(5, walk)["evaluation"]
    without, with_depth = (evaluation.scores(run=name) for name in ("colour", "colour-and-depth"))
    assert with_depth["F"] > 0.5 > without["F"]
    assert with_depth["TNR"] > 0.5 > without["TNR"]


def test_the_trackers_find_a_still_target_in_a_real_kinect_frame(run, shared, tmp_path):
    kinect = shared / "samples/cdtb/kinect2_unaligned"
    depth = encode_depth(devkit.read_depth(kinect / "dep_registered.png")[1:-1])
    files = {"groundtruth.txt": "1170,325,205,515\n" * 2}
    for name in ("00000001", "00000002"):
        files |= {
            f"color/{name}.jpg": (kinect / "rgb.jpg").read_bytes(),
            f"depth/{name}.png": depth,
        }
    evaluation = run(5, write_files(tmp_path / "still", files))["evaluation"]
    assert evaluation.scores(run="colour-and-depth")["F"] > 0
