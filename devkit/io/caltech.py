"""Calibrations saved by the Caltech (Bouguet) camera calibration toolbox."""

import io
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.distortion import Distortion
from devkit.geometry.rig import Rig
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform
from devkit.io.documents import blame, read_bytes


def read_caltech(
    path: str | os.PathLike[str],
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    unit: float = 0.001,
) -> Rig:
    """Read `Calib_Results_stereo.mat` as cameras "left" and "right", or a single one as "camera".

    The ego frame is at the first camera, with x along its axis and z up in its image.

    Args:
        path: The MAT file.
        sizes: Width and height by camera. The file has one size, even if the cameras differ.
        unit: Metres for each unit in which the board's squares were given; by default millimetres.
    """
    if not 0 < unit < np.inf:
        raise InputError(f"unit must be a positive number of metres, not {unit}")
    variables, sizes = _read_variables(Path(path).expanduser()), sizes or {}
    suffixes = {"left": "_left", "right": "_right"} if "fc_left" in variables else {"camera": ""}
    for name in sorted(sizes.keys() - suffixes.keys()):
        raise InputError(f"{path} has no camera {name!r}; choose from {', '.join(suffixes)}")

    def numbers(name: str, count: int) -> Floats:
        values = np.asarray(variables.get(name, ()))
        if values.dtype.kind not in "fiu" or values.size != count or not np.isfinite(values).all():
            raise InputError(f"{name} is missing, or is not {count} numbers")
        return values.astype(np.float64).ravel()

    cameras = {}
    with blame(path, "use the Calib_Results file that the toolbox saved"):
        for name, suffix in suffixes.items():
            # X_right = R · X_left + T
            rotation = numbers("R", 9).reshape(3, 3) if name == "right" else np.eye(3)
            shift = numbers("T", 3) * unit if name == "right" else np.zeros(3)
            width, height = sizes.get(name) or (*numbers("nx", 1), *numbers("ny", 1))
            (fx, fy), (cx, cy) = numbers(f"fc{suffix}", 2), numbers(f"cc{suffix}", 2)
            cameras[name] = PinholeCamera(
                width=int(width),
                height=int(height),
                camera_from_ego=Transform(
                    rotation @ OPTICAL_FROM_BODY,
                    shift,
                    target=name,
                    source=EGO,
                    provenance=str(path),
                ),
                fx=fx,
                fy=fy,
                cx=cx,
                cy=cy,
                skew=fx * numbers(f"alpha_c{suffix}", 1)[0],
                distortion=Distortion(*numbers(f"kc{suffix}", 5)),
            )
    for name, camera in cameras.items():
        if camera.cx >= camera.width or camera.cy >= camera.height:
            raise InputError(
                f"{path}: the {name} principal point lies outside {camera.width}×{camera.height}; "
                f"the file has one size for all cameras, so give this one's, as --size {name}=WxH"
            )
    return Rig(cameras)


def _read_variables(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    file = io.BytesIO(read_bytes(path))
    try:
        return dict(matlab.loadmat(file))  # type: ignore[arg-type]
    except (  # SciPy has all these for bad files.
        *(matlab.MatReadError, zlib.error, NotImplementedError),
        *(ValueError, TypeError, IndexError, OSError),
    ) as error:
        raise InputError(
            f"{path}: not a whole MAT file of version 7 or older ({error}); "
            "use the toolbox's .mat file, or save it again with save('-v7')"
        ) from None
