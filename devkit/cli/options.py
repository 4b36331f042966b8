"""Arguments and options that several commands share."""

import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import devkit

Root = Annotated[Path, Argument(help="The dataset: one split's folder, or the one above.")]
Out = Annotated[Path, Argument(help="Folder to write to, outside the dataset.")]
Splits = Annotated[
    list[str] | None,
    Option("--split", metavar="NAME", help="Only train, val or test. May be repeated."),
]
Sequences = Annotated[
    list[str] | None,
    Option("--sequence", metavar="NAME", help="Only this sequence. May be repeated."),
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Parallel workers; by default one for each core.")
]


Export = Annotated[
    Path | None,
    Option(
        metavar="FOLDER", help="The export that the results are predictions for, in its format."
    ),
]
Maps = Annotated[
    Path | None, Option(metavar="DIR", help="Argoverse: the maps, if not beside the data.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask scheduler, whose workers see the same files."),
]


def given(**options: object) -> dict[str, Any]:
    """The options that the user gave, so that the others keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}


def selected(root: Path, splits: list[str] | None, sequences: list[str] | None) -> "devkit.Dataset":
    """The dataset, narrowed as the options ask."""
    dataset = devkit.open_dataset(root)
    chosen = dataset.select(sequences) if sequences else dataset
    if not splits:
        return chosen
    within = dataset.split(*splits)
    if stray := [one for one in chosen if sequences and one not in within]:
        raise devkit.InputError(f"{stray[0].name} is in the {stray[0].split} split; drop --split")
    return chosen if sequences else within


def runner(workers: int | None) -> "devkit.Runner":
    """How commands run their jobs."""
    return devkit.Runner(workers, progress=True)


def pool(
    workers: int | None, cluster: str | None, *, processes: bool = True
) -> AbstractContextManager["devkit.Runner"]:
    """The same for a job that may go to a cluster."""
    if cluster:
        return devkit.Runner.cluster(cluster, workers, progress=True)
    return (
        devkit.Runner.processes(workers, progress=True)
        if processes
        else nullcontext(runner(workers))
    )


def parse_size(text: str) -> tuple[int, int]:
    """Width and height from such as 1880x240."""
    if not (match := re.fullmatch(r"(\d{1,9})[x×,](\d{1,9})", text.lower())):
        raise BadParameter(f"{text!r} is not a size such as 1880x240", param_hint="--size")
    return int(match[1]), int(match[2])
