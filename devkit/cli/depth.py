"""The command align-depth."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import devkit
from devkit.cli.options import Out, Workers, parse_size, runner


def align_depth(
    depth: Annotated[Path, Argument(help="Folder of 16-bit PNG files in millimetres.")],
    calibration: Annotated[
        Path, Argument(help="A rig in our YAML schema, or a Caltech toolbox stereo .mat file.")
    ],
    out: Out,
    depth_camera: Annotated[
        str, Option(metavar="NAME", help="Which camera measures depth; in a .mat, left or right.")
    ] = "depth",
    color_camera: Annotated[
        str | None, Option(metavar="NAME", help="Which to align with, if there are several others.")
    ] = None,
    color: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also move these colour images onto the depth.")
    ] = None,
    bayer: Annotated[
        Literal["RGGB", "BGGR", "GRBG", "GBRG"] | None,
        Option(help="The colour images are raw mosaics of this pattern."),
    ] = None,
    max_jump: Annotated[
        float, Option(metavar="SHARE", help="Largest step in depth that is interpolated across.")
    ] = 0.03,
    size: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=WxH", help="A camera's size, if not the .mat file's. May be repeated."
        ),
    ] = None,
    unit: Annotated[
        float, Option(metavar="METRES", help="The .mat file's unit of length.")
    ] = 0.001,
    workers: Workers = None,
) -> None:
    """Show depth images as the colour camera sees them.

    Writes OUT/depth/<name>.png. For example: devkit align-depth raw/depth rig.yaml aligned
    """
    from devkit.depth.aligner import DepthAligner
    from devkit.io.caltech import read_caltech
    from devkit.jobs.align_depth import align_depth

    if calibration.suffix.lower() in (".mat", ".m"):
        pairs = (text.partition("=") for text in size or ())
        sizes = {name: parse_size(figures or name) for name, _, figures in pairs}
        rig = read_caltech(calibration, sizes=sizes, unit=unit)
    elif size:
        raise devkit.InputError(f"--size is for .mat files; change the size in {calibration}")
    else:
        rig = devkit.read_rig(calibration)

    if len(cameras := dict(rig.cameras)) < 2:
        raise devkit.InputError(
            f"{calibration} must describe two cameras; use a stereo calibration"
        )
    source = _take(cameras, depth_camera, "--depth-camera", calibration)
    other = next(iter(cameras)) if len(cameras) == 1 else "color"
    target = _take(cameras, color_camera or other, "--color-camera", calibration)
    aligner = DepthAligner(source, target, max_jump=max_jump)
    print(align_depth(aligner, depth, out, color=color, bayer=bayer, runner=runner(workers)))


def _take(
    cameras: dict[str, "devkit.PinholeCamera"], name: str, option: str, calibration: Path
) -> "devkit.PinholeCamera":
    if name not in cameras:
        remedy = f"choose {option} from {', '.join(cameras)}"
        raise devkit.InputError(f"{calibration} has no camera {name!r} to use; {remedy}")
    return cameras.pop(name)
