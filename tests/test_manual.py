"""Every example in the manual runs, on the demo data."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import av
import pytest
from typer.main import get_command

import devkit
from devkit.cli import app
from devkit.io.images import read_image

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run([sys.executable, "-m", "devkit", "demo"], cwd=folder, check=True)
    return folder / "devkit-demo"


def test_the_demo_leaves_a_picture_and_its_exports(demo):
    assert read_image(demo / "overview.png").shape == (960, 3760, 3)
    assert len(list(demo.glob("stitched/images/image_stitched/*/*.jpg"))) == 30
    assert len(list(demo.glob("kitti/training/velodyne/*.bin"))) == 150
    assert (demo / "coco/annotations/train.json").exists()


def test_the_demo_ends_with_tracks_a_video_and_a_report(demo):
    assert devkit.evaluate("jrdb-track3d", demo / "jrdb", demo / "tracks")["MOTA"] > 0.5
    with av.open(demo / "video/demo-plaza_0.mp4") as video:
        assert video.streams.video[0].frames == 30
    assert "data:image/jpeg" in (demo / "report.html").read_text()


@pytest.mark.numpy2
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_the_examples_run(page, demo, tmp_path, monkeypatch, request):
    if page.name in ("baselines.md", "pictures.md"):
        request.getfixturevalue("open3d")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "devkit-demo").symlink_to(demo)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("devkit "):
            subprocess.run([sys.executable, "-m", *shlex.split(line, comments=True)], check=True)
    exec(compile("".join(blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_every_page_command_and_public_name_is_listed():
    def found(pattern, name):
        return set(re.findall(pattern, (PROJECT / name).read_text(), re.MULTILINE))

    assert found(r"\(docs/(\w+\.md)", "README.md") == {page.name for page in PAGES[1:]}
    assert found(r"^\| `([a-z][a-z-]*)", "docs/commands.md") == set(get_command(app).commands)
    assert found(r"(?:\||,) `(\w+)`", "docs/api.md") == found(r" as (\w+)", "devkit/__init__.pyi")
