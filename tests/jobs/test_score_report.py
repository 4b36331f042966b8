import base64
import json
import re

import pytest
import simplejpeg
from typer.testing import CliRunner

import devkit
from devkit.cli import app
from tests.downloads import TRAIN, VAL, person2d, person3d
from tests.rgbd import write_files, write_sequence

BOX, ELSEWHERE = (100, 100, 50, 120), (2000, 100, 50, 120)


@pytest.fixture
def report(tmp_path):
    """Scores, writes the report and gives its text."""

    def report(benchmark, truth, results, **options):
        evaluation = devkit.evaluate(benchmark, truth, results, **options)
        path = tmp_path / "new/report.html"
        devkit.write_report(evaluation, path, truth=truth, results=results, **options)
        return path.read_text()

    return report


def captions(page):
    """Each picture's place, and then its counts."""
    found = re.findall(r"<figcaption><ul[^>]*><li>(.*?)</li>(.*?)</ul>", page)
    return [(place, *map(int, re.findall(r": (\d+)</li>", key))) for place, key in found]


def tracks(*rows):
    frame, track, xywh = zip(*rows, strict=True)
    return devkit.Boxes2D.from_xywh(xywh, frame=frame, track_id=track, score=1.0)


@pytest.fixture
def still(download):
    """One person who stands in frames 2, 4 and 6, beside one who is fully occluded."""
    people = [person2d(1, BOX), person2d(2, (900, 100, 50, 120), occlusion="Fully_occluded")]
    download.labels2d(dict.fromkeys([2, 4, 6], people))
    for number in (2, 4, 6):
        download.image(number, rgb=(0, 0, 0))
    return download.root


def test_pictures_tell_the_mistakes_apart(report, still):
    results = tracks((2, 5, BOX), (2, 6, (900, 100, 50, 120)), (4, 7, BOX), (6, 7, ELSEWHERE))
    page = report("jrdb-track2d", still, results)
    assert captions(page) == [
        (f"{TRAIN} frame 4, panorama", 0, 0, 0, 1),
        (f"{TRAIN} frame 6, panorama", 0, 1, 1),
    ]
    image = simplejpeg.decode_jpeg(base64.b64decode(re.findall('base64,([^"]*)', page)[1]))
    top_edges = image[
        round(100 * len(image) / 480), [round(x * len(image) / 480) for x in (125, 2025)]
    ]
    (_, yellow, _), (red, green, blue) = top_edges.tolist()
    assert yellow > 180
    assert red > 1.3 * green > 1.5 * blue


def test_only_the_surest_detections_are_drawn(report, still):
    results = tracks((2, 0, BOX), (4, 0, BOX), (4, 0, ELSEWHERE), (6, 0, BOX), (2, 0, ELSEWHERE))
    page = report("jrdb-det2d", still, results.replace(score=[9, 8, 7, 2, 1]))
    assert [counts for _, *counts in captions(page)] == [[1, 0, 1], [0, 1, 0]]


def test_the_worst_sequences_that_have_images_are_pictured(report, download):
    results = {}
    for missed, name in enumerate("abcdef", 1):
        people = [person2d(n, (100 * n, 100, 50, 120)) for n in range(7)]
        download.labels2d({0: people}, name)
        results[name] = tracks(*((0, n, people[n]["box"]) for n in range(missed, 7)))
        if name != "e":
            download.image(0, sequence=name)
    found = captions(report("jrdb-track2d", download.root, results))
    assert [(place[0], misses) for place, _, misses, *_ in found] == [
        *(("f", 6), ("d", 4), ("c", 3), ("b", 2))
    ]


def test_without_panoramas_solids_go_on_the_camera_that_sees_the_mistake(report, download):
    download.labels3d({0: [person3d(1, (4, 0, 0)), person3d(2, (-3, 2.2, 0))]}, VAL)
    for camera in ("image_0", "image_6"):
        download.image(0, camera, VAL)
    found = download.open()[0].boxes3d()[:1].replace(score=1.0)
    assert captions(report("jrdb-det3d", download.root, found)) == [
        (f"{VAL} frame 0, image_6", 1, 1, 0)
    ]


def test_cdtb_is_judged_at_its_best_threshold(report, tmp_path):
    box, gone, far = "5,5,10,10", "nan,nan,nan,nan", "25,15,10,10"
    truth = write_sequence(tmp_path / "truth/walk", [box, box, gone, box], depths=[1] * 4)
    lines = {"walk.txt": f"1\n{box}\n{far}\n{far}\n", "walk_confidence.txt": "1\n0.8\n0.1\n0.9\n"}
    page = report("cdtb", truth, write_files(tmp_path / "run", lines))
    assert captions(page) == [("walk frame 4, color", 0, 1, 1)]


@pytest.mark.parametrize(
    ("benchmark", "results", "curves", "has_pictures"),
    [
        ("argoverse-track", "tracker", 0, True),
        ("argoverse-det", "tracker", 12, True),
        ("argoverse-forecast", "constant-velocity.h5", 2, False),
    ],
)
def test_argoverse_has_reports(report, town, benchmark, results, curves, has_pictures):
    page = report(benchmark, town, town / "results" / results, protocol=["corrected", "official"])
    assert page.count('role="img"') == 2 * curves
    assert bool(captions(page)) == has_pictures


def test_a_log_without_poses_is_reported_without_pictures(report, town, tmp_path):
    (log := tmp_path / "demo-town").mkdir()
    for part in (town / "argoverse-tracking/train/demo-town").iterdir():
        if part.name != "poses":
            (log / part.name).symlink_to(part)
    page = report("argoverse-track", log, town / "results/tracker")
    assert "There are no pictures: the pose" in page


def test_predictions_for_an_export_are_pictured_in_its_frames_only(report, still, tmp_path):
    (still / f"images/image_stitched/{TRAIN}/000002.jpg").rename(aside := tmp_path / "2.jpg")
    devkit.export("coco", devkit.open_dataset(still), tmp_path / "coco")
    aside.rename(still / f"images/image_stitched/{TRAIN}/000002.jpg")
    label = json.loads((tmp_path / "coco/annotations/train.json").read_text())["annotations"][0]
    (results := tmp_path / "found.json").write_text(json.dumps([label | {"score": 1}]))
    page = report("jrdb-det2d", still, results, export=tmp_path / "coco")
    assert captions(page) == [(f"{TRAIN} frame 6, panorama", 0, 1, 0)]


def test_tables_and_label_folders_give_no_pictures(report, tmp_path):
    row = "0 1 Pedestrian 0 0 -1 100 100 50 120 -1 -1 -1 -1 -1 -1 -1 1\n"
    folder = write_files(tmp_path / "labels", {"0000.txt": row})
    for truth in (folder, tracks((0, 1, BOX))):
        assert "Pictures need" in report("jrdb-track2d", truth, tracks((0, 1, BOX)))


def test_only_an_earlier_report_is_replaced(tmp_path):
    evaluation = devkit.evaluate("jrdb-det2d", tracks((0, 1, BOX)), tracks((0, 1, BOX)))
    path = devkit.write_report(evaluation, tmp_path / "report.html")
    first = path.read_bytes()
    assert devkit.write_report(evaluation, path).read_bytes() == first
    path.write_text("<!DOCTYPE html>\nmine")
    for taken in (path, tmp_path, path / "below.html"):
        with pytest.raises(devkit.InputError, match="choose another name"):
            devkit.write_report(evaluation, taken)
    assert [(file.name, file.read_text()[-4:]) for file in tmp_path.iterdir()] == [
        ("report.html", "mine")
    ]


def test_wrong_arguments_are_refused(walk, tmp_path):
    evaluation, path = devkit.evaluate("cdtb", walk, walk / "results"), tmp_path / "report.html"
    for arguments, message in [
        ({"truth": walk}, "give both"),
        ({"exprot": walk}, "no option exprot"),
        ({"truth": walk, "results": walk / "results/long-term"}, "no run 'short-term'"),
    ]:
        with pytest.raises(devkit.InputError, match=message):
            devkit.write_report(evaluation, path, **arguments)
    assert not path.exists()


def test_the_command_puts_runs_side_by_side(walk, tmp_path):
    arguments = "eval", "cdtb", walk, walk / "results", "--report", tmp_path / "report.html"
    printed = CliRunner().invoke(app, list(map(str, arguments))).stdout
    table = re.search("<tbody>(.*?)</tbody>", (tmp_path / "report.html").read_text())[1]
    rows = [line.split() for line in printed.splitlines() if "-term " in line]
    assert len(rows) == 4
    assert re.findall(">([^<]+)<", table) == [cell for row in rows for cell in row]
