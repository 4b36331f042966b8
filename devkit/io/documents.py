"""JSON and YAML read into typed records, with errors that name the file and the line."""

import codecs
import contextlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from devkit.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3
MAX_YAML_BYTES = 256 * 1024

_FLOAT = re.compile(r"[-+]?(\d+\.?\d*[eE][-+]?\d+|\d*\.\d+([eE][-+]?\d+)?)$")
_Item = TypeVar("_Item")
_Schema = TypeVar("_Schema")


class Record(msgspec.Struct, frozen=True, gc=False):
    """Base of the schemas. Unknown keys are skipped, and the garbage collector never looks."""


class Rectangle(Record, frozen=True, array_like=True, forbid_unknown_fields=True):
    """A list of four numbers."""

    x: float
    y: float
    width: float
    height: float


@contextlib.contextmanager
def blame(place: object, remedy: str = "") -> Iterator[None]:
    """Put a file or line before, and a remedy after, any complaint about input."""
    try:
        yield
    except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{place}: {error}" + (f"; {remedy}" if remedy else "")) from None


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that file managers and archivers leave behind."""
    return name.startswith((".", "@", "__MACOSX"))


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The whole file, unless it is unreadable or over the limit."""
    try:
        with io.FileIO(path) as file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise InputError(f"{path}: {size:,} bytes is over the limit of {limit:,}")
            return file.readall()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def batches(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Runs of about a megabyte of text, which is parsed fastest while it fits the cache."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) > 1_000_000:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Document(NamedTuple):
    """A file's contents, and its path for messages."""

    path: Path
    text: bytes

    @classmethod
    def read(cls, path: Path) -> "Document":
        """From the disk."""
        return cls(path, read_bytes(path))

    def line_of(self, key: str) -> int:
        """The line, counted from 1, on which a JSON key first stands."""
        first = re.search(re.escape(msgspec.json.encode(key)) + rb"\s*:", self.text)
        return self.text.count(b"\n", 0, first.start() if first else 0) + 1

    def json(self, schema: type[_Schema]) -> _Schema:
        """Decode it as JSON. Numbers and booleans may be written as strings."""
        text = self.text.removeprefix(codecs.BOM_UTF8)
        try:
            return msgspec.json.decode(text, type=schema, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.path}: {error}; is it the right kind of file?") from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            line = text.count(b"\n", 0, int(byte[1]) if byte else None) + 1
            problem = (
                f"{error}; it must be whole, valid JSON in UTF-8: mend it or download it again"
            )
            if byte and text.startswith((b"NaN", b"Infinity"), int(byte[1])):
                problem = "JSON has no NaN or Infinity; write a finite number, or drop the record"
            raise InputError(f"{self.path}, line {line}: {problem}") from None


def read_yaml(path: Path, schema: type[_Schema]) -> _Schema:
    """Decode a YAML file. `1e-05` and `-.5`, which are strings to PyYAML, are numbers."""
    import yaml

    class Loader(yaml.SafeLoader):
        """Refuses a repeated key, where PyYAML would keep the last."""

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            seen = set()
            for key, _ in node.value:
                if (name := key.value if key.id == "scalar" else key) in seen:
                    raise ValueError(f"line {key.start_mark.line + 1} repeats the key {name}")
                seen.add(name)
            return super().construct_mapping(node, deep)

    Loader.add_implicit_resolver("tag:yaml.org,2002:float", _FLOAT, list("+-.0123456789"))
    text = read_bytes(path, MAX_YAML_BYTES)
    try:
        document = yaml.load(text, Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    with blame(path, "correct that entry"):
        return msgspec.convert(document, schema, strict=False)
