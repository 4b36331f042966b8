import subprocess
import sys

import pytest

import devkit
from devkit.io.images import read_image
from tests.downloads import TEST, TRAIN, VAL, files_below, person2d, person3d
from tests.rgbd import write_sequence


def hidden(track):
    return person2d(track, occlusion="Fully_occluded")


@pytest.fixture
def cafe(download):
    """Two labelled sequences, indoors: the robot stands in the first and moves in the second."""
    car = person3d() | {"label_id": "car:7"}
    download.labels2d(
        {
            0: [hidden(1), person2d(2)],
            6: [hidden(1), hidden(2)],
            12: [person2d(1, occlusion="Mostly_visible"), hidden(2)],
            18: [hidden(1), hidden(2)],
        }
    )
    download.labels3d({0: [person3d(1, (3, 4, 9)), car], 6: [person3d(1, (3, 4, 9))]})
    download.labels2d({0: [hidden(1), person2d(2, occlusion=None)]}, VAL)
    download.image(0, sequence=TEST)
    return download.open()


def test_jrdb_is_counted_by_split_place_and_motion(cafe):
    tables = devkit.stats(cafe).tables
    assert tables["split"]["train"] == {
        "sequences": 1,
        "frames": 4,
        "2D boxes": 8,
        "2D tracks": 2,
        "2D length": 4,
        "3D boxes": 2,
        "3D tracks": 1,
        "3D length": 2,
    }
    assert tables["split"]["test"] == {"sequences": 1, "frames": 1}
    assert list(tables["split"]) == ["train", "val", "test", "all"]
    assert tables["split"]["all"]["2D tracks"] == 4  # An id holds within its sequence.
    assert tables["place"]["indoor"]["2D length"] == 10 / 4
    assert tables["robot"]["stationary"]["frames"] == 5
    assert tables["scene"]["indoor, moving"] == tables["split"]["val"]
    assert [row["2D boxes"] for row in tables["occlusion"].values()] == [1, 1, 0, 7, 1]


def test_a_full_occlusion_ends_with_its_track_or_when_the_person_shows(cafe):
    plots = devkit.stats(cafe).plots
    assert plots["full-occlusions"].edges == [0.5, 1.5, 2.5, 3.5]
    assert plots["full-occlusions"].counts == [2, 1, 1]
    assert sum(plots["box-area"].counts) == 10
    distance = plots["distance"]
    at = distance.counts.index(2)
    assert distance.edges[at] <= 5 < distance.edges[at + 1]


def test_printing_gives_the_tables_and_says_what_is_missing(cafe):
    lines = [" ".join(line.split()) for line in str(devkit.stats(cafe)).splitlines()]
    assert "train 1 4 8 2 4.0 2 1 2.0" in lines
    assert "test 1 1 - - - - - -" in lines
    assert "There are no box labels for 1 sequence." in lines


def test_labels_of_nobody_are_counted_but_not_plotted(download, tmp_path):
    download.labels2d({0: []})
    download.labels3d({0: []})
    stats = devkit.stats(download.open())
    assert stats.tables["split"]["all"]["3D tracks"] == 0
    with pytest.raises(devkit.NotAvailableError, match="no labels to plot"):
        stats.write_plots(tmp_path / "plots")


def test_a_damaged_label_file_is_named(download):
    download.write(f"labels/labels_3d/{TRAIN}.json", '{"labels": {"000000.pcd": [')
    with pytest.raises(devkit.InputError, match=f"{TRAIN}.json"):
        devkit.stats(download.open())


def test_argoverse_is_counted_by_class(town):
    classes = devkit.stats(devkit.open_dataset(town)).tables["class"]
    assert list(classes) == ["vehicle", "pedestrian", "bus"]
    assert classes["vehicle"] == {"boxes": 30, "tracks": 6, "length": 5}


def test_cdtb_has_absences_and_attributes(tmp_path):
    box, gone = "1,1,5,5", "nan,nan,nan,nan"
    files = {"sequence": "length=6\n", "$dark$.tag": "1\n1\n0\n1\n"}
    write_sequence(tmp_path / "a", [box, gone, gone, box, gone], **files)
    write_sequence(tmp_path / "b", [gone, box])
    stats = devkit.stats(devkit.open_dataset(tmp_path))
    expected = {"sequences": 2, "frames": 8, "absent frames": 5, "absences": 3, "length": 5 / 3}
    assert stats.tables["split"]["all"] == expected
    assert stats.tables["attribute"] == {"$dark$": {"sequences": 1, "frames": 3}}
    assert stats.plots["absences"].counts == [1, 2]


def test_the_real_labels_have_their_published_counts(real, shared):
    jrdb = devkit.stats(real).tables["scene"]["indoor, stationary"]
    assert jrdb["2D boxes"] == jrdb["3D boxes"] == 6547
    log = devkit.stats(devkit.open_dataset(shared / "samples/argoverse/rebuilt"))
    assert [log.tables["split"]["all"][name] for name in ("boxes", "tracks")] == [12_078, 146]
    vot = devkit.stats(devkit.open_dataset(shared / "samples/cdtb/vot_lt"))
    assert vot.tables["split"]["all"]["absent frames"] == 839


def test_plots_replace_only_earlier_plots(cafe, tmp_path):
    out = tmp_path / "plots"
    assert devkit.stats(cafe).write_plots(out).written == {"plots": 6}
    assert read_image(out / "density.png").shape == (598, 910, 3)
    assert devkit.stats(cafe).write_plots(out).steps_kept == 6

    (out / "mine.png").write_text("mine")
    devkit.stats(cafe.split("val")).write_plots(out)
    names = {path.stem for path in out.glob("*.png")}
    assert names == {"box-area", "full-occlusions", "occlusion", "mine"}


def test_plots_are_not_written_into_the_dataset(cafe, download):
    before = files_below(download.root)
    with pytest.raises(devkit.InputError, match="inside the dataset"):
        devkit.stats(cafe).write_plots(download.root / "plots")
    assert files_below(download.root) == before


def test_without_matplotlib_the_command_prints_its_tables_and_the_remedy(cafe, download, tmp_path):
    script = "import sys; sys.modules['matplotlib'] = None; from devkit.cli import main; main()"
    arguments = "stats", download.root, "--split", "val", "--plots", tmp_path / "plots"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert "indoor, moving" in done.stdout
    assert "stationary" not in done.stdout
    assert done.returncode == 1
    assert done.stderr.endswith("matplotlib\n")
    assert "pip install" in done.stderr
