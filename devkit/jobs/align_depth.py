"""Aligning a folder of depth images with their colour camera."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from devkit.depth.aligner import DepthAligner
from devkit.depth.bayer import Pattern, demosaic
from devkit.errors import InputError
from devkit.io.depth import encode_depth, read_depth
from devkit.io.documents import blame
from devkit.io.images import encode_image, read_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.io.tree import Folder
from devkit.jobs.report import Report


def align_depth(
    aligner: DepthAligner,
    depth: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    color: str | os.PathLike[str] | None = None,
    bayer: Pattern | None = None,
    runner: Runner | None = None,
) -> Report:
    """Write `out/depth/<name>.png`, on the colour camera's pixels, for every depth image.

    Args:
        aligner: The two cameras.
        depth: A folder of 16-bit PNG files in millimetres. Folders within it keep their names.
        out: Folder to write to.
        color: A folder of colour images with the same names. With it, the colour of each depth
            pixel is written too, as `out/color_on_depth/<name>.png`.
        bayer: The colour images are raw mosaics of this pattern. They are also written in colour,
            as `out/color/<name>.png`.
        runner: How to run the job.
    """
    if bayer and color is None:
        raise InputError("a Bayer pattern describes colour images; name their folder with --color")
    depths = _images(depth, (".png",))
    colors = _images(color, (".png", ".jpg", ".jpeg")) if color else {}
    inputs = [Path(folder).expanduser() for folder in (depth, color) if folder]
    inputs += {path.parent for path in (*depths.values(), *colors.values())}
    output = Output.at(out, "align-depth", inputs)
    if color and (missing := sorted(depths.keys() - colors.keys())):
        raise InputError(
            f"{color} has no image named {missing[0]}, which the depth has; "
            "give each pair one name, or leave out --color"
        )
    steps = (
        Step(
            name,
            functools.partial(_align, aligner, bayer, name, path, colors.get(name)),
            inputs=[path, colors[name]] if color else [path],
            options=(aligner, bayer),
        )
        for name, path in depths.items()
    )
    report = Report(Path(out))
    report.add(output.run(steps, runner, title="Aligning", total=len(depths)))
    return report


def _images(folder: str | os.PathLike[str], suffixes: tuple[str, ...]) -> dict[str, Path]:
    """The files in a folder or below, by their path within it without the suffix."""
    top = Path(folder).expanduser().resolve()
    found: dict[str, Path] = {}
    for path in _files_below(Folder.open(top)) if top.is_dir() else ():
        name = path.relative_to(top).with_suffix("")
        if path.suffix.lower() not in suffixes:
            continue
        if (other := found.setdefault(name.as_posix(), path)) != path:
            raise InputError(f"{other} and {path.name} have one name; remove one of them")
    if not found:
        raise InputError(f"{top} is not a folder of {' or '.join(suffixes)} files; check the path")
    return found


def _files_below(folder: Folder) -> Iterator[Path]:
    """Through links too, except one that leads back up."""
    yield from (folder.path / name for name in folder.files)
    for name in folder.folders:
        if (folder.path / name).resolve() not in map(Path.resolve, (folder.path / name).parents):
            yield from _files_below(folder / name)


def _align(
    aligner: DepthAligner,
    bayer: Pattern | None,
    name: str,
    depth_file: Path,
    color_file: Path | None,
    files: Files,
) -> Outcome:
    depth, pictures = read_depth(depth_file), {}
    with blame(depth_file):
        aligned = aligner(depth)
    files.write(f"depth/{name}.png", encode_depth(aligned))
    if color_file:
        image = read_image(color_file)
        with blame(color_file):
            if bayer:
                pictures["color"] = image = demosaic(image, bayer)
            pictures["color_on_depth"], _ = aligner.color_on_depth(depth, image)
    for folder in "color", "color_on_depth":
        if folder in pictures:
            files.write(f"{folder}/{name}.png", encode_image(pictures[folder], "png"))
        else:
            files.discard(f"{folder}/{name}.png")
    return Outcome({"depth images": 1, "colour images": len(pictures)})
