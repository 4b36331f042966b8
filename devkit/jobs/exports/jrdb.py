"""The layouts of JRDB's own benchmarks, which `eval` takes as truth or as results."""

from collections import Counter
from dataclasses import dataclass

from typing_extensions import override

from devkit.datasets.jrdb.catalogue import benchmark_number
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.formats import jrdb_text
from devkit.formats.manifest import Clip, Manifest
from devkit.io.documents import blame
from devkit.io.journal import Files, Outcome
from devkit.jobs.exports.exporter import Exporter, Source


@dataclass(frozen=True, kw_only=True)
class _Benchmark(Exporter):
    """These layouts have no sensor files, so `labels_only` changes nothing."""

    labels_only: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels_only", True)

    @override
    def label_parts(self, sequence: Sequence, cameras: tuple[str, ...]) -> list[Part]:
        both = [Part("boxes2d", sequence.main_camera), Part("boxes3d")]
        return [part for part in both if part in sequence.parts] or both


@dataclass(frozen=True, kw_only=True)
class JrdbDetection(_Benchmark):
    """`<sequence>/<frame>.txt`, with 2D and 3D in one row."""

    format = "jrdb-det"

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        clip, left_out = source.clip, Counter[str]()
        parts = self.label_parts(source.sequence, ())
        tables = [source.labels(part, left_out) for part in parts]
        with blame(clip.sequence):
            texts = jrdb_text.detection_files(tables, clip.frames)
        for frame, text in zip(clip.frames.tolist(), texts, strict=True):
            files.write(f"{clip.sequence}/{frame:06d}.txt", text)
        return Outcome({"frames": len(texts), "rows": sum(t.count(b"\n") for t in texts)}, left_out)


@dataclass(frozen=True, kw_only=True)
class JrdbTracking(_Benchmark):
    """`2d/` and `3d/`, each with `label_02/` and a seqmap for each split."""

    format = "jrdb-track"

    @override
    def write_labels(self, source: Source, files: Files) -> Outcome:
        written, left_out, trees = {}, Counter[str](), []
        for part in self.label_parts(source.sequence, ()):
            boxes, tree = source.labels(part, left_out), _tree(source.clip, part.kind[-2:])
            files.write(f"{tree}/label_02/{_stem(source.clip)}.txt", jrdb_text.tracking_file(boxes))
            written[f"boxes in {tree}/"] = len(boxes)
            trees.append(tree)
        files.discard_others()
        return Outcome(written, left_out, {"trees": trees})

    @override
    def write_lists(self, manifest: Manifest, files: Files) -> Counter[str]:
        lists: dict[str, dict[str, int]] = {}
        for clip in manifest.clips:
            for tree in clip.summary["trees"]:
                name = f"{tree}/evaluate_tracking.seqmap.{clip.split}"
                lists.setdefault(name, {})[_stem(clip)] = clip.runs[-1][1]
        for name, lengths in lists.items():
            files.write(name, jrdb_text.sequence_list(lengths))
        return Counter()


def _tree(clip: Clip, modality: str) -> str:
    """The test download numbers its sequences from 0 again."""
    return f"testing/{modality}" if clip.split == "test" else modality


def _stem(clip: Clip) -> str:
    return benchmark_number(clip.sequence) or clip.name()
