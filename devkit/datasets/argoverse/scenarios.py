"""Forecasting scenarios: five seconds of one vehicle to predict, and of the traffic round it."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from devkit.datasets.argoverse.recognition import refuse_argoverse_2, split_named
from devkit.datasets.argoverse.scenario_file import read_tracks
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Array, Floats, Ints
from devkit.io.documents import Document
from devkit.io.runner import Runner
from devkit.io.tree import Folder
from devkit.maps.ragged import Ragged

OBSERVED_STEPS, FUTURE_STEPS = 20, 30

_FILES_PER_CHUNK = 40


@dataclass(frozen=True, eq=False, repr=False)
class Scenario:
    """Tracks in metres in the world frame, over T steps: 20 observed, then 30 unless withheld.

    Attributes:
        id: The number in the file's name; −1 if it has none.
        city: "PIT" or "MIA".
        timestamps: (T,) nanoseconds. Steps are about 0.1 s apart, but some are far from it.
        agent: (T, 2) the vehicle to predict.
        av: (T, 2) the vehicle that recorded the scenario.
        others: (M, T, 2) everything else that was tracked; NaN where it was not seen.
        other_ids: (M,) their ids, as text.
        is_whole: False if the others were not read.
    """

    id: int
    city: str
    timestamps: Ints
    agent: Floats
    av: Floats
    others: Floats
    other_ids: Array
    is_whole: bool = True

    def __repr__(self) -> str:
        return f"Scenario({self.id}, {self.city!r}, {len(self.others)} other tracks)"


@dataclass(frozen=True, eq=False, repr=False)
class Scenarios:
    """The fields of S scenarios, stacked: `agent` is (S, T, 2). `scenarios[i]` is the i-th.

    `others.values` is (M, T, 2), the other tracks of each scenario in turn.
    """

    id: Ints
    city: Array
    timestamps: Ints
    agent: Floats
    av: Floats
    others: Ragged
    other_ids: Ragged
    is_whole: bool = True

    @classmethod
    def of(cls, scenarios: Iterable[Scenario]) -> "Scenarios":
        """From one or more of equal length."""
        listed = list(scenarios)
        steps = max(len(one.timestamps) for one in listed)
        for one in listed:
            if len(one.timestamps) < steps:
                raise InputError(
                    f"scenario {one.id} has {len(one.timestamps)} steps, but others have {steps}; "
                    "download it again, or keep test scenarios in a folder of their own"
                )
        return cls(
            np.array([one.id for one in listed]),
            np.array([one.city for one in listed], object),
            np.array([one.timestamps for one in listed]),
            np.array([one.agent for one in listed]),
            np.array([one.av for one in listed]),
            Ragged.of([one.others for one in listed]),
            Ragged.of([one.other_ids for one in listed]),
            all(one.is_whole for one in listed),
        )

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, row: int) -> Scenario:
        tracks = self.agent[row], self.av[row], self.others[row], self.other_ids[row]
        number, city = int(self.id[row]), self.city[row]
        return Scenario(number, city, self.timestamps[row], *tracks, self.is_whole)

    def __repr__(self) -> str:
        return f"Scenarios({len(self)} scenarios of {self.agent.shape[1]} steps)"

    @property
    def observed(self) -> Floats:
        """(S, 20, 2) the part of each agent's track that a forecaster may see."""
        return self.agent[:, :OBSERVED_STEPS]

    @property
    def future(self) -> Floats:
        """(S, 30, 2) the part to predict; (S, 0, 2) in the test split."""
        return self.agent[:, OBSERVED_STEPS:]


def read_scenario(path: str | os.PathLike[str]) -> Scenario:
    """One CSV file."""
    return _parse(Document.read(Path(path).expanduser()), others=True)


def read_scenarios(
    folder: str | os.PathLike[str],
    ids: Iterable[int] | None = None,
    *,
    others: bool = True,
    runner: Runner | None = None,
) -> Scenarios:
    """A split's scenarios as arrays.

    Args:
        folder: The folder or zip of CSV files, or one above it that holds no second such folder.
        ids: Read only these, in this order. By default all are read, in order of id.
        others: Whether to keep the other tracks, which are most of the memory.
        runner: How to run the job.
    """
    found = find_scenarios(Folder.open(folder))
    if len(found) > 1:
        places = ", ".join(str(one.path) for one, _ in found)
        raise InputError(f"{folder} holds several splits, whose ids repeat; name one of {places}")
    return read_files(*found[0], ids, others=others, runner=runner)


def find_scenarios(top: Folder) -> list[tuple[Folder, dict[int, str]]]:
    """One or more folders of scenarios, each with its file names by sorted id."""
    if found := list(top.search(_files_in)):
        return found
    refuse_argoverse_2(top.path)
    raise InputError(
        f"{top.path} holds no scenarios: expected files such as 2645.csv in or below it"
    )


def read_files(
    folder: Folder,
    files: Mapping[int, str],
    ids: Iterable[int] | None,
    *,
    others: bool,
    runner: Runner | None,
) -> Scenarios:
    """As `read_scenarios`, from one of the folders that `find_scenarios` gives."""
    wanted = list(files if ids is None else ids)
    if absent := sorted(set(wanted) - files.keys()):
        raise NotAvailableError(f"{folder.path} has no scenario {absent[0]}")
    if not (names := [files[number] for number in wanted]):
        raise InputError("name at least one scenario")
    chunks = (names[at : at + _FILES_PER_CHUNK] for at in range(0, len(names), _FILES_PER_CHUNK))
    task = functools.partial(_read_chunk, folder, others)
    runner = runner or Runner()
    parts = runner.map(task, chunks, title="Reading", total=len(names), unit="file", size=len)
    return Scenarios.of(one for part in parts for one in part)


def _files_in(folder: Folder) -> dict[int, str]:
    csv_files = (name for name in folder.files if name.lower().endswith(".csv"))
    return dict(sorted((_id_of(name), name) for name in csv_files if _id_of(name) >= 0))


def _id_of(name: str) -> int:
    stem = name.rpartition(".")[0]
    return int(stem) if stem.isdecimal() and len(stem) < 16 else -1


def _read_chunk(folder: Folder, others: bool, names: list[str]) -> list[Scenario]:
    return [_parse(Document(folder.path / name, folder.read(name)), others) for name in names]


def _parse(document: Document, others: bool) -> Scenario:
    timestamps, xy, ids, kinds, cities = read_tracks(document)
    kinds = list(map(str.upper, kinds))
    if kinds.count("AGENT") != 1:
        raise _damaged(document, f"{kinds.count('AGENT')} tracks are the AGENT, but one must be")
    agent, av = kinds.index("AGENT"), kinds.index("AV") if "AV" in kinds else None
    if (absent := np.isnan(xy[agent, :, 0])).any():
        raise _damaged(document, f"the AGENT has no row at {timestamps[absent][0] / 1e9} s")
    rest = [row for row in range(len(ids)) if row not in (agent, av)] if others else []
    return Scenario(
        _id_of(document.path.name),
        cities[agent].upper(),
        timestamps,
        xy[agent].copy(),
        np.full(xy.shape[1:], np.nan) if av is None else xy[av].copy(),
        xy.take(rest, axis=0),
        np.array([ids[row] for row in rest], object),
        is_whole=others,
    )


def _damaged(document: Document, problem: str) -> InputError:
    return InputError(f"{document.path}: {problem}; mend the file or download it again")


def one_split(
    found: list[tuple[Folder, dict[int, str]]], splits: list[str]
) -> tuple[Folder, dict[int, str], str | None]:
    """Of what `find_scenarios` found, the only folder or the one in these splits, and its split."""
    named = [(folder, files, _split_of(folder)) for folder, files in found]
    if len(named := [one for one in named if one[2] in splits] or named) > 1:
        places = ", ".join(str(folder.path) for folder, *_ in named)
        raise InputError(f"scenario ids repeat between splits; name one of {places}")
    return named[0]


def _split_of(folder: Folder) -> str | None:
    """The official archives unpack to train/data, val/data and test_obs/data."""
    path = folder.path.absolute()
    return split_named((path.parent if path.name.lower() == "data" else path).name)
