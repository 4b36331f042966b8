"""A set of sequences."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from devkit.datasets.frame import Frame
from devkit.datasets.sequence import Sequence
from devkit.errors import NotAvailableError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Sequences by name or position. Iteration gives `Sequence` objects, in order of name.

    Attributes:
        name: Which dataset this is, such as "JRDB".
        roots: The folders that it was found in, each with a line on its layout.
        folders: Every folder that holds its files, including those reached through links.
        categories: The classes that it labels.
    """

    name: str
    roots: Mapping[Path, str]
    folders: frozenset[Path]
    categories: tuple[str, ...]
    _by_name: Mapping[str, Sequence]

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {len(self)} sequences)"

    def __len__(self) -> int:
        return len(self._by_name)

    def __iter__(self) -> Iterator[Sequence]:
        return iter(self._by_name.values())

    def __contains__(self, item: object) -> bool:
        return (item.name if isinstance(item, Sequence) else item) in self._by_name

    def __getitem__(self, key: str | int) -> Sequence:
        if not isinstance(key, str):
            return list(self)[key]
        if key not in self._by_name:
            near = difflib.get_close_matches(key, self.sequences, n=3, cutoff=0)
            raise NotAvailableError(f"no sequence {key!r} here; the nearest are {', '.join(near)}")
        return self._by_name[key]

    @property
    def sequences(self) -> list[str]:
        """The names of the sequences."""
        return list(self._by_name)

    @property
    def splits(self) -> list[str]:
        """The splits that have a sequence here."""
        found = {sequence.split for sequence in self}
        return [split for split in ("train", "val", "test") if split in found]

    def frames(self) -> list[Frame]:
        """Every frame of every sequence, as a PyTorch dataset would index them."""
        return [frame for sequence in self for frame in sequence]

    def split(self, *splits: str) -> "Dataset":
        """The sequences of "train", "val" or "test", or of several. No two splits overlap."""
        wanted = {split.lower() for split in splits}
        if absent := sorted(wanted.difference(self.splits)):
            present = ", ".join(self.splits)
            raise NotAvailableError(f"no {absent[0]!r} split here; there is {present}")
        return self.select(sequence.name for sequence in self if sequence.split in wanted)

    def tagged(self, *tags: str) -> "Dataset":
        """The sequences that have all these tags, such as "indoor" and "moving"."""
        names = [sequence.name for sequence in self if sequence.tags >= set(tags)]
        if not names:
            known = ", ".join(sorted({tag for sequence in self for tag in sequence.tags})) or "none"
            raise NotAvailableError(f"no sequence is {' and '.join(tags)}; the tags here: {known}")
        return self.select(names)

    def select(self, names: str | Iterable[str]) -> "Dataset":
        """The named sequences."""
        chosen = sorted([names] if isinstance(names, str) else names)
        return replace(self, _by_name={name: self[name] for name in chosen})
