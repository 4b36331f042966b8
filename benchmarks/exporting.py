"""The exports, the way back and `check`, through the command."""

import shutil
import sys
from pathlib import Path

from benchmarks import plain
from benchmarks.inputs import one_frame, repeat_frame, write_labels
from benchmarks.measure import DEVKIT, above_floor, duration, faster, process, show

PLAIN = sys.executable, plain.__file__
BENCHMARK_OF = {
    "coco": "det2d",
    "yolo": "det2d",
    "mot": "track2d",
    "kitti": "det3d",
    "openpcdet": "det3d",
    "kitti-tracking": "track3d",
    "jrdb-det": "det3d",
    "jrdb-track": "track3d",
}


def labels(scratch: Path) -> None:
    root = scratch / "labels"
    for sequence in range(27):
        write_labels(root, f"sequence-{sequence}", frames=1029, people=36)
    for name, benchmark in BENCHMARK_OF.items():
        command = *DEVKIT, "export", name, root, (out := scratch / name), "--labels-only"
        ours, again = process(*command, rounds=1), process(*command, rounds=1)
        back = process(*DEVKIT, "eval", f"jrdb-{benchmark}", root, out, rounds=1)
        figures = [duration(one.seconds) for one in (ours, again, back)]
        show(
            f"{name}, a million boxes; again; scored",
            f"{'; '.join(figures)}, {ours.megabytes:.0f} MB",
        )
        if name == "coco":
            theirs = process(*PLAIN, "coco", root, scratch / "plain", rounds=1)
            faster("  beside a json script", ours.seconds, theirs.seconds)
        if name == "kitti":
            names = (str(path.relative_to(out)) for path in out.glob("training/*/*"))
            (listing := scratch / "names").write_text("\n".join(names))
            floor = process(*PLAIN, "touch", listing, scratch / "touched", rounds=1)
            above_floor("  beside only making its files", ours.seconds, floor.seconds)


def sensors(scratch: Path) -> None:
    frame = one_frame(scratch)
    for name, count, *options in (("kitti", 300), ("yolo", 1000, "--tiles"), ("openpcdet", 5000)):
        root, out = repeat_frame(frame, scratch / f"for-{name}", count), scratch / "out" / name
        out.parent.mkdir(exist_ok=True)
        command = *DEVKIT, "export", name, root, out, *options
        two, one = (process(*command, "--workers", n, out=out, rounds=1) for n in (2, 1))
        floor = process(*PLAIN, "floor", root, out, out=out, rounds=1)
        above_floor(f"{' '.join([name, *options])}, {count:,} frames", two.seconds, floor.seconds)
        faster("  two workers beside one", two.seconds, one.seconds)
        tenth = repeat_frame(frame, scratch / f"tenth-{name}", count // 10)
        small = process(*DEVKIT, "export", name, tenth, out, *options, out=out, rounds=1)
        show(
            "  largest process; at a tenth of the frames",
            f"{two.megabytes:.0f} MB; {small.megabytes:.0f} MB",
        )
        shutil.rmtree(out)
    checked = process(*DEVKIT, "check", scratch / "for-yolo", rounds=1)
    show("devkit check, 1,000 frames", duration(checked.seconds))


def run(scratch: Path) -> None:
    demo = "env", f"NUMBA_CACHE_DIR={scratch / 'cache'}", *DEVKIT, "demo", scratch / "demo"
    for what in "devkit demo, the very first time", "  later":
        show(what, duration(process(*demo, out=scratch / "demo", rounds=1).seconds))
    labels(scratch)
    sensors(scratch)
