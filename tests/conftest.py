import os
from pathlib import Path

import numpy as np
import pytest

import devkit
from devkit.io.calibration import published_rig
from tests.downloads import Download

SHARED = Path(os.environ.get("DEVKIT_TEST_DATA") or Path(__file__).parents[2] / "shared")


def pytest_collection_modifyitems(config, items):
    """Leave out the tests whose oracle cannot be installed beside this NumPy."""
    other = "numpy2" if np.__version__.startswith("1.") else "numpy1"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def open3d():
    """Its wheel needs system libraries that a bare machine lacks."""
    return pytest.importorskip("open3d", exc_type=ImportError)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "samples").is_dir():
        pytest.skip(f"the real files are not in {SHARED}; set DEVKIT_TEST_DATA")
    return SHARED


@pytest.fixture(scope="session")
def real(shared):
    """One real frame, with the labels of every sixth frame of its sequence."""
    return devkit.open_dataset(shared / "samples/jrdb/rebuilt")


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    from devkit.synthetic.jrdb import write_jrdb

    return devkit.open_dataset(write_jrdb(tmp_path_factory.mktemp("generated"), frames=3))


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    from devkit.synthetic.argoverse import write_argoverse

    return write_argoverse(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    from devkit.synthetic.cdtb import write_cdtb

    return write_cdtb(tmp_path_factory.mktemp("walk"))


@pytest.fixture(params=["generated", "real"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rig():
    return published_rig("jackrabbot")


@pytest.fixture
def download(tmp_path):
    return Download(tmp_path / "my data é")


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)
