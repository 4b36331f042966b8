"""Videos of a dataset's sequences, or a picture of one frame of each."""

import copy
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.verdicts import Results, Verdicts, judge
from devkit.geometry.arrays import Image
from devkit.io.images import encode_image
from devkit.io.journal import Files, Outcome, Output, Step, fingerprint
from devkit.io.runner import Runner
from devkit.io.video import write_video
from devkit.jobs.report import Report
from devkit.viz.picture import WIDTH, render_frame
from devkit.viz.scene import choose_cameras, frames_to_show, maps_folder


def render(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    frame: int | None = None,
    cameras: str | Iterable[str] = (),
    results: Results | None = None,
    benchmark: str | None = None,
    export: str | os.PathLike[str] | None = None,
    min_score: float | None = None,
    maps: str | os.PathLike[str] | None = None,
    width: int = WIDTH,
    runner: Runner | None = None,
) -> Report:
    """Write `out/<sequence>.mp4`, or with the number of a `frame`, `out/<sequence>/<frame>.png`.

    `cameras`, `maps` and `width` are as for `render_frame`, and `results`, `benchmark`, `export`
    and `min_score` as for `judge`. Threads share each video; an executor is sent whole sequences.
    """
    output, report = Output.at(out, "render", dataset.folders), Report(Path(out))
    runner, cameras = runner or Runner(), cameras if isinstance(cameras, str) else list(cameras)
    verdicts = None
    if results is not None:
        verdicts = judge(dataset, results, benchmark=benchmark, export=export, min_score=min_score)
    elif export:
        raise InputError("--export says what the results are for; name them with --results")

    def steps() -> Iterator[Step]:
        for sequence in map(copy.copy, dataset):  # Each copy forgets its labels once it is drawn.
            frames = [one for one in frames_to_show(sequence) if frame in (None, one.number)]
            if not frames:
                what = "image, scan or 3D labels" if frame is None else f"recorded frame {frame}"
                report.left_out[f"sequences with no {what}"] += 1
            elif verdicts is not None and sequence.name not in verdicts:
                report.left_out["sequences without labels or without results"] += 1
            else:
                yield step(sequence, frames, verdicts[sequence.name] if verdicts else None)

    def step(sequence: Sequence, frames: list[Frame], judged: Verdicts | None) -> Step:
        chosen, folder = choose_cameras(sequence, cameras), maps_folder(sequence, maps)
        draw = functools.partial(
            render_frame, cameras=chosen, verdicts=judged, maps=folder, width=width
        )
        if frame is None:
            name, threads = f"{sequence.name}.mp4", Runner(1) if runner.executor else runner
            work = functools.partial(_write_video, name, draw, frames, threads)
        else:
            name = f"{sequence.name}/{frame:06d}.png"
            work = functools.partial(_write_picture, name, draw, frames[0])
        numbers = np.array([one.number for one in frames])
        inputs = [path for part in sequence.parts for path in sequence.files_behind(part, numbers)]
        inputs += sorted(folder.iterdir()) if folder else []
        options = chosen, width, sequence.rig, sequence.frame_rate, fingerprint(judged)
        return Step(name, work, inputs, options)

    if runner.executor:
        report.add(output.run(steps(), runner, title="Rendering", total=len(dataset), unit="video"))
    else:
        report.add(map(output.do, steps()))
    if not report.steps:
        raise report.nothing_to_do("`devkit info` says what the download holds")
    return report


def _write_picture(
    name: str, draw: Callable[[Frame], Image], frame: Frame, files: Files
) -> Outcome:
    files.write(name, encode_image(draw(frame), "png"))
    return Outcome({"pictures": 1})


def _write_video(
    name: str, draw: Callable[[Frame], Image], frames: list[Frame], runner: Runner, files: Files
) -> Outcome:
    first = draw(frames[0])  # Alone, or else each thread would read the labels for itself.
    others = runner.map(draw, frames[1:], title=name)
    images = zip((one.number for one in frames), itertools.chain([first], others), strict=True)
    with files.open(name) as file:  # FFmpeg opens it again by name, to move the index.
        write_video(file.name, images, frames[0].sequence.frame_rate)
    return Outcome({"videos": 1, "frames": len(frames)})
