"""The page, as text and in a browser."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import devkit
from devkit.viz.report import render_report, worst_first
from devkit.viz.report_charts import charts, curves
from devkit.viz.report_markup import markup, tag
from devkit.viz.report_pictures import Picture

ODD_NAME = """<b id="odd">R&D's $body</b>"""

# Added to a page, this clicks on headings and leaves what it saw in the title.
PROBE = """<script>addEventListener("load", () => {
  const table = [...document.querySelectorAll("table")].at(-1);
  const order = () => [...table.tBodies[0].rows].map(row => row.cells[0].textContent);
  const click = name => {
    [...table.querySelectorAll("button")].find(button => button.textContent === name).click();
    return order();
  };
  document.title = JSON.stringify({
    orders: [order(), ...["FP", "FP", "MOTA %", "IDSW", "IDSW", "sequence"].map(click)],
    sorted: [...document.querySelectorAll("[aria-sort]")].map(heading => heading.textContent),
    elements: document.querySelectorAll("b").length,
    names: document.body.textContent.split(NAME).length - 1,
    pictures: [...document.images].map(image => image.naturalWidth),
    curves: [...document.querySelectorAll("figure polyline")].map(line => line.getBBox().width > 0),
    requests: performance.getEntriesByType("resource").length,
  });
})</script>""".replace("NAME", json.dumps(ODD_NAME))


def scores_of(sequences, curves=(), breakdowns=()):
    return devkit.Scores(
        overall=next(iter(sequences.values())),
        sequences=sequences,
        breakdowns=dict(breakdowns),
        curves=dict(curves),
        sequence_curves={},
    )


def evaluation_of(benchmark, scores, run="run", notes=()):
    return devkit.Evaluation(
        benchmark=benchmark,
        runs={run: {"corrected": scores}},
        sequences=list(scores.sequences),
        left_out=[],
        settings={},
        notes=list(notes),
    )


def test_strings_are_text_and_elements_are_not():
    element = tag("p", ["a<b", (tag("i", c) for c in "&")], class_='"', data_x=1, id=None)
    assert markup(element) == '<p class="&quot;" data-x="1">a&lt;b<i>&amp;</i></p>'


def test_a_curve_lies_where_its_axes_say():
    scores = scores_of({"a": {"labels": 1}}, {"precision": [1, 0.5, 0]})
    page = charts("jrdb-det2d", {"run": scores})
    assert 'points="52.0,10.0 189.0,112.0 326.0,214.0"' in page
    assert re.findall(r'x="(?:52|326).0" y="231">(\d+)<', page) == ["0", "100"]


def test_an_axis_grows_to_hold_a_recall_above_one():
    scores = scores_of({"a": {}}, {"recall": [0, 1.15], "precision": [1, 1], "F": [0, 1.07]})
    assert re.findall(r'x="326.0" y="231">(\d+)<', charts("cdtb", {"run": scores})) == ["125"] * 2


def test_forecasts_are_worst_where_the_error_is_highest_and_only_500_are_listed():
    scores = scores_of({f"s{n}": {"minADE": n / 100, "minFDE": n / 50} for n in range(1001)})
    evaluation = evaluation_of("argoverse-forecast", scores)
    assert worst_first(evaluation)[:2] == ["s1000", "s999"]
    page = render_report(evaluation, [], "").decode()
    assert re.findall(r"<th>s(\d+)</th>", page) == [str(n) for n in range(1000, 500, -1)]
    assert "500 of 1,001" in page
    _, (_, metres, shares) = curves(evaluation.benchmark, scores)
    np.testing.assert_allclose(metres, shares / 5)


def test_a_file_name_that_is_not_unicode_is_shown():
    evaluation = evaluation_of("jrdb-det2d", scores_of({"a": {"AP": 1.0}}), run="caf\udce9")
    assert "<th>caf?</th>" in render_report(evaluation, [], "").decode()


@pytest.mark.numpy2
def test_in_a_browser_tables_sort_and_names_stay_text(download, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    sequences = {
        "s10": {"HOTA": 0.1, "MOTA": -0.5, "FP": 9},
        "s9": {"HOTA": 0.3, "MOTA": -1.5, "FP": 1200, "IDSW": 2},
        ODD_NAME: {"HOTA": 0.2, "MOTA": 0.5, "FP": 80, "IDSW": 1},
    }
    lines = dict.fromkeys(["HOTA", "DetA", "AssA"], np.linspace(1, 0, 19).tolist())
    scores = scores_of(sequences, lines, {"place": {ODD_NAME: {"HOTA": 1.0}}})
    evaluation = evaluation_of("jrdb-track2d", scores, run=ODD_NAME, notes=[ODD_NAME])
    download.image(0)
    boxes = devkit.Boxes2D([[10, 10, 90, 200]] * 2, attributes={"verdict": ["hit", "false"]})
    picture = Picture.of(ODD_NAME, download.open()[0][0], "panorama", boxes)
    page = tmp_path / "report.html"
    page.write_bytes(
        render_report(evaluation, [picture._replace(place=ODD_NAME)], "") + PROBE.encode()
    )

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [chromium, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1])) == {
        "orders": [
            ["s10", ODD_NAME, "s9"],
            ["s10", ODD_NAME, "s9"],  # 9, 80 and 1,200.
            ["s9", ODD_NAME, "s10"],
            ["s9", "s10", ODD_NAME],
            [ODD_NAME, "s9", "s10"],  # The missing figure is last either way.
            ["s9", ODD_NAME, "s10"],
            [ODD_NAME, "s9", "s10"],
        ],
        "sorted": ["sequence"],
        "elements": 0,
        "names": 7,
        "pictures": [2168],
        "curves": [True] * 3,
        "requests": 0,
    }
