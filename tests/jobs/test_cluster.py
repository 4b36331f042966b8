"""Jobs in other processes: a pool on this machine, and a Dask cluster on loopback."""

import contextlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

import devkit
from tests.downloads import CAMERAS, TRAIN, files_below, person2d, person3d

DEVKIT, DASK = [sys.executable, "-m", "devkit"], [sys.executable, "-m", "dask"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def finished(folder):
    return {name: data for name, data in files_below(folder).items() if "/partial/" not in name}


@pytest.fixture
def long(download):
    download.sensors(range(3))
    download.labels2d({n: [person2d()] for n in range(3)})
    download.labels3d({n: [person3d()] for n in range(3)})
    for camera in CAMERAS:
        first = download.root / f"images/{camera}/{TRAIN}/000000.jpg"
        for number in range(3, 400):
            first.with_stem(f"{number:06d}").hardlink_to(first)
    return download.root


@pytest.fixture
def cluster(tmp_path):
    file, quiet = (
        tmp_path / "scheduler.json",
        ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            command = [*DASK, *arguments, "--host", "127.0.0.1", "--scheduler-file", file, *quiet]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        address = json.loads(file.read_text())["address"]
        with pytest.importorskip("distributed").Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_writes_the_same_bytes_though_a_worker_is_killed(long, cluster, tmp_path):
    (address, workers), dataset = cluster, devkit.open_dataset(long)
    far, near = tmp_path / "far", tmp_path / "near"
    with subprocess.Popen([*DEVKIT, "stitch", long, far, "--cluster", address]) as job:
        wait_for(lambda: job.poll() is not None or any(far.glob("images/*/*/*.jpg")))
        workers[0].kill()
        assert len(list(far.glob("images/*/*/*.jpg"))) < 400
    assert job.returncode == 0
    devkit.stitch(dataset, near)
    with devkit.Runner.cluster(address) as runner:
        for name in ("kitti", "coco"):
            devkit.export(name, dataset, far / name, runner=runner)
            devkit.export(name, dataset, near / name)
        assert devkit.check(dataset, runner=runner) == devkit.check(dataset)
    assert finished(far) == finished(near)


def test_spawned_workers_write_the_same_bytes(generated, tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        devkit.export("yolo", generated, tmp_path / "far", runner=devkit.Runner(executor=pool))
    devkit.export("yolo", generated, tmp_path / "near")
    assert finished(tmp_path / "far") == finished(tmp_path / "near")


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_is_one_message():
    with (
        devkit.Runner.processes(2) as runner,
        pytest.raises(devkit.DevkitError, match="was killed"),
    ):
        list(runner.map(die, ["a"], title="", total=1))


def test_a_killed_job_resumes_to_the_same_bytes(long, tmp_path):
    with subprocess.Popen([*DEVKIT, "stitch", long, out := tmp_path / "out"]) as job:
        wait_for(lambda: len(list(out.glob("images/*/*/*.jpg"))) > 48)
        job.kill()
    report = devkit.stitch(devkit.open_dataset(long), out)
    devkit.stitch(devkit.open_dataset(long), tmp_path / "fresh")
    assert 0 < report.steps_kept < report.steps
    assert finished(out) == finished(tmp_path / "fresh")
