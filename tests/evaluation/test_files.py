import json
import shutil
import subprocess
import sys
import zipfile

import pytest

import devkit
from devkit import InputError, NotAvailableError
from tests.downloads import TEST, TRAIN, VAL, Download, person2d, person3d

# The default person of tests.downloads, as the toolkit writes it: ry is −rot_z = 0.3 − π.
DETECTED = "Pedestrian 0 0 50 0 100 100 150 220 1.7 0.8 0.5 -1 0.7 4 -2.841593 0.9\n"
TRACKED = "{} 5 Pedestrian 0 0 -1 100 100 50 120 -1 0.7 4 0.5 1.7 0.8 -2.841593 1\n"
BOTH_FRAMES = TRACKED.format(0) + TRACKED.format(1)


@pytest.fixture
def root(download):
    for sequence in (TRAIN, VAL):
        download.labels2d({0: [person2d()], 1: [person2d()]}, sequence)
        download.labels3d({0: [person3d()], 1: [person3d()]}, sequence)
    return download.root


@pytest.fixture
def run(tmp_path):
    """Perfect results for all four benchmarks."""
    run = Download(tmp_path / "runs/mine")
    for sequence, number in ((TRAIN, "0000"), (VAL, "0011")):
        run.write(f"data/{number}.txt", BOTH_FRAMES)
        for name in (
            "000000.txt",
            "000001.txt",
            "image_stitched/000000.txt",
            "image_stitched/000001.txt",
        ):
            run.write(f"{sequence}/{name}", DETECTED)
    return run


def command(*arguments):
    arguments = [sys.executable, "-m", "devkit", "eval", *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["det2d", "det3d", "track2d", "track3d"])
def test_text_results_against_a_download_from_a_folder_or_a_zip(root, run, name):
    archive = shutil.make_archive(run.root, "zip", run.root)
    for results in (run.root, archive):
        evaluation = devkit.evaluate(f"jrdb-{name}", root, results, iou=0.999)
        assert (list(evaluation.runs), evaluation.notes) == (["mine"], [])
        assert evaluation["AP" if "det" in name else "MOTA"] == 1


def test_a_download_scores_as_the_official_converters_files_do(shared, tmp_path):
    case, text = shared / "conformance/jrdb/convert", Download(tmp_path)
    converted = json.loads((case / "expected.json").read_text())["official"]
    for name, rows in converted["convert_labels_to_KITTI"].items():
        text.write(name, rows if isinstance(rows, str) else "\n".join(rows))
    for name in ("jrdb-det2d", "jrdb-det3d"):
        ours, theirs = (
            devkit.evaluate(name, truth, tmp_path, protocol=["corrected", "official"], iou=0.999)
            for truth in (case, tmp_path)
        )
        assert ours["AP"] == 1
        assert ours.scores().breakdowns == theirs.scores().breakdowns
        if name == "jrdb-det2d":
            assert ours.scores("official").overall == pytest.approx(
                theirs.scores("official").overall
            )


@pytest.mark.parametrize("name", ["jrdb-det2d", "jrdb-det3d"])
def test_the_supplied_detections_score_alike_as_json_and_in_memory(generated, name):
    (folder,), sequence = generated.roots, generated[0]
    read = sequence.detections3d if "3d" in name else sequence.detections2d
    expected = devkit.evaluate(name, folder, folder).scores()
    assert 0.5 < expected["AP"] <= 1
    by_frame = [read()[read().frame == frame.number] for frame in sequence]
    for truth, results in ((generated, {sequence.name: read()}), (sequence, by_frame)):
        assert devkit.evaluate(name, truth, results).scores().overall == expected.overall


@pytest.mark.parametrize(
    "row",
    [
        DETECTED.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        DETECTED.replace(" ", ","),
        DETECTED.replace("Pedestrian 0 0 50", "person 0.0 0.00 50.0"),
        DETECTED.replace(" 50 0 ", " -1 "),
    ],
)
def test_harmless_variation_scores_as_the_clean_file(root, run, row):
    expected = devkit.evaluate("jrdb-det3d", root, run.root)
    run.write(f"{VAL}/000001.txt", row)
    assert devkit.evaluate("jrdb-det3d", root, run.root) == expected


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("det3d", DETECTED.replace("1.7", "nan"), "column 10 is 'nan'"),
        ("det3d", DETECTED.replace("0.8", "-0.8"), "negative h, w or l"),
        ("det3d", DETECTED.replace(" 0.9", ""), "the score seems to be missing"),
        ("det2d", "Pedestrian 0 0 0 -1 1 2 3 4" + " -1" * 7, "the score seems to be missing"),
        ("det2d", DETECTED.replace("150 220", "50 120"), "corners, not sizes"),
        ("det2d", "Pedestrian 1 2 3 4 0.9", "6 columns"),
        ("track2d", TRACKED.format(0), "id 5 occurs twice"),
        ("track2d", TRACKED.format(2), "frames run from 0 to 1"),
        ("track2d", TRACKED.format(0.5), "frame is not a whole number"),
        ("track2d", TRACKED.format(1).replace(" 50 ", " -50 "), "negative width"),
        ("track3d", "1,5,100,100,50,120,1,-1,-1,-1", "10 columns"),
    ],
)
def test_a_bad_row_is_an_error_with_its_line(root, run, name, row, message):
    first = TRACKED.format(0) if "track" in name else DETECTED
    file = {"det2d": f"{VAL}/image_stitched/000001.txt", "det3d": f"{VAL}/000001.txt"}
    run.write(file := file.get(name, "data/0011.txt"), first + row)
    with pytest.raises(InputError, match=f"{file}, line 2: .*{message}"):
        devkit.evaluate(f"jrdb-{name}", root, run.root)


def test_results_that_could_only_score_0_are_refused(root, run):
    for number in ("0000", "0011"):
        run.write(f"data/{number}.txt", BOTH_FRAMES.replace("-1 0.7 4 0.5 1.7 0.8", "-1 " * 6))
    with pytest.raises(InputError, match="none of its 4 rows is a pedestrian with a 3D box"):
        devkit.evaluate("jrdb-track3d", root, run.root)


def test_a_missing_sequence_is_an_error_a_subset_or_missed(root, run):
    shutil.rmtree(run.root / TRAIN)
    with pytest.raises(InputError, match=f"1 of 2 sequences missing: {TRAIN}"):
        devkit.evaluate("jrdb-det3d", root, run.root)
    subset = devkit.evaluate("jrdb-det3d", root, run.root, split="val")
    assert (subset["recall"], subset.sequences, subset.left_out) == (1, [VAL], [TRAIN])
    assert "partial" in str(subset)
    assert devkit.evaluate("jrdb-det3d", root, run.root, missing="empty")["recall"] == 0.5
    with pytest.raises(NotAvailableError, match="no 'test' split"):
        devkit.evaluate("jrdb-det3d", root, run.root, split="test")


def test_a_missing_frame_is_an_error_but_an_empty_one_is_not(root, run):
    path = run.write(f"{VAL}/000001.txt", "")
    assert devkit.evaluate("jrdb-det3d", root, run.root)["recall"] == 0.75
    path.unlink()
    with pytest.raises(InputError, match=f"{VAL}/000001.txt is missing"):
        devkit.evaluate("jrdb-det3d", root, run.root)


def test_both_orders_of_length_and_width(root, run):
    for number in ("0000", "0011"):
        run.write(f"data/{number}.txt", BOTH_FRAMES.replace("0.5 1.7 0.8", "0.8 1.7 0.5"))
    as_written = devkit.evaluate("jrdb-track3d", root, run.root)
    assert as_written["MOTP"] == pytest.approx(0.4545, abs=1e-4)
    assert "length and width are swapped" in as_written.notes[0]
    assert devkit.evaluate("jrdb-track3d", root, run.root, result_sizes="legacy")[
        "MOTP"
    ] == pytest.approx(1, abs=1e-5)


def test_tracking_files_go_by_name_by_official_number_or_by_position(root, run, download):
    (run.root / "data/0011.txt").rename(run.root / f"data/{VAL}.txt")
    assert devkit.evaluate("jrdb-track2d", root, run.root).notes == []
    (run.root / f"data/{VAL}.txt").rename(run.root / "data/0001.txt")
    assert "taken to number" in devkit.evaluate("jrdb-track2d", root, run.root).notes[0]
    download.labels2d({0: []}, "cubberly-auditorium-2019-04-22_1")
    with pytest.raises(InputError, match="train and test sequences share numbers"):
        devkit.evaluate("jrdb-track2d", root, run.root)


def test_text_truth_knows_its_sequences_by_their_length(tmp_path):
    truth = Download(tmp_path / "gt")
    truth.write("label_02/0003.txt", BOTH_FRAMES)
    assert devkit.evaluate("jrdb-track2d", truth.root, truth.root)["frames"] == 2
    truth.write("evaluate_tracking.seqmap.test", "0003 empty 000000 001604\r\n\r\n")
    scores = devkit.evaluate("jrdb-track2d", truth.root, truth.root, sequences=TEST).scores()
    assert (scores["frames"], list(scores.breakdowns["place"])) == (1604, ["outdoor"])


def test_a_zip_that_expands_without_end_is_refused(root, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("0000.txt", bytes(150_000_000))
    with pytest.raises(InputError, match="over the limit"):
        devkit.evaluate("jrdb-track2d", root, tmp_path / "a.zip")


def test_the_command_compares_runs_and_writes_json(root, run, tmp_path):
    shutil.copytree(run.root, tmp_path / "runs/theirs")
    (tmp_path / "runs/theirs/data/0000.txt").write_text("")
    done = command(
        "jrdb-track2d", root, tmp_path / "runs", "--json", tmp_path / "s.json", "--details"
    )
    assert "The two differ" in done.stdout
    assert "theirs corrected 70.71" in " ".join(done.stdout.split())
    file = json.loads((tmp_path / "s.json").read_text())
    assert (file["benchmark"], list(file["runs"]["mine"])) == (
        "jrdb-track2d",
        ["corrected", "official"],
    )
    assert file["runs"]["theirs"]["official"]["sequences"][VAL]["HOTA"] == 1
    assert devkit.Evaluation.load(tmp_path / "s.json").scores(run="theirs")["FN"] == 2


def test_scores_replace_no_other_file(root, run):
    labels = root / f"labels/labels_3d/{VAL}.json"
    before, done = labels.read_bytes(), command("jrdb-det3d", root, run.root, "--json", labels)
    assert (done.returncode, "is not a score file" in done.stderr) == (1, True)
    assert labels.read_bytes() == before


def test_version_1_of_the_score_file_opens(download):
    scores = {"overall": {"AP": 0.5, "TP": 3}, "sequences": {}, "breakdowns": {}, "curves": {}}
    file = {"version": 1, "benchmark": "jrdb-det2d", "sequences": [], "left_out": [], "notes": []}
    file |= {
        "runs": {"a": {"official": scores | {"sequence_curves": {}}}},
        "settings": {"iou": 0.5},
    }
    assert devkit.Evaluation.load(download.write("s.json", file))["AP"] == 0.5
