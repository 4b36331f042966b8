"""The HDF5 file that the Argoverse forecasting leaderboard takes.

It has one table, with a row for each step of each guess: scenario id, x, y, and a probability if
there are any.
"""

import io
import os
from pathlib import Path

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Array
from devkit.io.documents import MAX_FILE_BYTES, Document, blame
from devkit.io.output import write_atomic
from devkit.metrics.forecasting import Forecasts

TABLE = "argoverse_forecasting"
STEPS = 30
SUFFIXES = ".h5", ".hdf5"

_CHUNK_ROWS = 1000 * STEPS


def encode_forecasts(forecasts: Forecasts, mark: bytes = b"") -> bytes:
    """The bytes of a submission. As in the official files, x and y keep single precision only.

    A `mark` of up to 512 bytes goes in front, where HDF5 leaves room for a user's own.
    """
    import h5py

    if forecasts.xy.shape[1] != STEPS or not len(forecasts):
        raise InputError(
            f"a submission needs guesses of {STEPS} steps, not of shape {forecasts.xy.shape}"
        )
    order = np.argsort(forecasts.scenario, kind="stable")
    columns: list[Array] = [
        np.repeat(forecasts.scenario[order], STEPS),
        *forecasts.xy.astype(np.float32)[order].reshape(-1, 2).T,
    ]
    if forecasts.probability is not None:
        columns.append(np.repeat(forecasts.probability[order], STEPS))
    rows, data = len(order) * STEPS, io.BytesIO()
    with h5py.File(data, "w", userblock_size=512 if mark else 0) as file:
        # Chunks of one column, with their bytes shuffled, pack both the fastest and the smallest.
        table = file.create_dataset(
            TABLE,
            (rows, len(columns)),
            np.float64,
            chunks=(min(rows, _CHUNK_ROWS), 1),
            shuffle=True,
            compression="gzip",
            compression_opts=1,
        )
        for at, column in enumerate(columns):
            table[:, at : at + 1] = column.astype(np.float64)[:, np.newaxis]
    return mark + data.getvalue()[len(mark) :]


def write_forecasts(path: str | os.PathLike[str], forecasts: Forecasts) -> None:
    """Write a submission, in place of any file that is there."""
    write_atomic(Path(path).expanduser(), encode_forecasts(forecasts))


def read_forecasts(path: str | os.PathLike[str]) -> Forecasts:
    """Read a submission."""
    return decode_forecasts(Document.read(Path(path).expanduser()))


def decode_forecasts(document: Document) -> Forecasts:
    """The forecasts in a submission's bytes."""
    with blame(document.path):
        rows = _table(document.text)
        changes = np.flatnonzero(np.diff(rows[:, 0], prepend=np.nan, append=np.nan))
        for start, count in zip(changes, np.diff(changes), strict=False):
            if count % STEPS:
                raise InputError(
                    f"from row {start}, scenario {rows[start, 0]:.15g} has {count} rows; each "
                    f"guess must be {STEPS} rows, one for each step"
                )
        guesses = rows.reshape(-1, STEPS, rows.shape[1])
        ids = guesses[:, 0, 0]
        if not np.all(ids == np.round(ids)):
            raise InputError("its first column must be scenario ids, which are whole numbers")
        probability = guesses[:, 0, 3] if rows.shape[1] == 4 else None
        return Forecasts.checked(guesses[..., 1:3], ids.astype(np.int64), probability)


def _table(data: bytes) -> Array:
    import h5py

    try:
        with h5py.File(io.BytesIO(data)) as file:
            if not isinstance(table := file.get(TABLE), h5py.Dataset):
                raise InputError(f"it has no table {TABLE!r}; write it with write_forecasts")
            if table.ndim != 2 or table.shape[1] not in (3, 4) or table.dtype.kind not in "iuf":
                raise InputError(
                    f"{TABLE} is {table.dtype} of shape {table.shape}, but a row is the numbers "
                    "scenario id, x, y and perhaps probability"
                )
            if not 0 < 8 * table.size <= MAX_FILE_BYTES:
                raise InputError(f"{len(table):,} rows are none at all, or over the limit")
            return np.asarray(table[:], np.float64)
    except InputError:
        raise
    except (OSError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"not a whole HDF5 file ({error}); write it again") from None
