import pytest
from typer.testing import CliRunner

import devkit
from devkit.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def root(generated):
    return next(iter(generated.roots))


def test_tracks_go_through_reidentify_to_scoring(root, tmp_path):
    assert "tracks in 2d/" in run("track", root, tmp_path / "a", "--mode", "fused").stdout
    done = run("reidentify", root, tmp_path / "a", tmp_path / "b", "--mode", "2d", "--pool-time", 0)
    assert done.exit_code == 0
    (before,), (after,) = (tmp_path.glob(f"{name}/2d/*.txt") for name in "ab")
    assert before.read_bytes() == after.read_bytes()
    assert devkit.evaluate("jrdb-track2d", root, tmp_path / "b")["IDF1"] > 0.8


def test_appearance_cannot_be_both_given_and_refused(root, tmp_path):
    done = run("track", root, tmp_path, "--no-appearance", "--embeddings", tmp_path)
    assert (done.exit_code, "cannot go with --embeddings" in done.output) == (2, True)
