import pytest
from typer.testing import CliRunner

from devkit.cli import app
from devkit.io.images import read_image


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_render_writes_the_picture_that_was_asked_for(town, tmp_path):
    options = "--frame", 1, "--width", 800, "--camera", "ring_front_left"
    done = run("render", town, tmp_path, "--results", town / "results/tracker", *options)
    assert "1  pictures" in done.stdout
    assert read_image(tmp_path / "demo-town/000001.png").shape == (520, 800, 3)


@pytest.mark.numpy2
def test_view_saves_a_file(walk, tmp_path):
    done = run("view", walk, "--save", tmp_path / "a.rrd", "--results", walk / "results/long-term")
    assert "open it with: rerun" in done.stdout
    assert (tmp_path / "a.rrd").read_bytes().startswith(b"RRF")
