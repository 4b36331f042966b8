"""A sequence in Rerun's viewer, or in a file for it."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from devkit.datasets.sequence import Sequence
from devkit.errors import DevkitError, InputError, NotAvailableError, needs
from devkit.evaluation.verdicts import Verdicts
from devkit.io.output import head, named_file, replaceable, staged
from devkit.io.runner import Runner
from devkit.viz.scene import Scene, frames_to_show

_LOOPBACK = "127.0.0.1"


def view(
    sequence: Sequence,
    save: str | os.PathLike[str] | None = None,
    *,
    cameras: str | Iterable[str] = (),
    verdicts: Verdicts | None = None,
    maps: str | os.PathLike[str] | None = None,
    runner: Runner | None = None,
) -> None:
    """Show a sequence on Rerun's timeline until the window is closed, or `save` it as a .rrd file.

    `cameras`, `verdicts` and `maps` are as for `render_frame`.
    """
    with needs("rerun"):
        import rerun

    from devkit.viz import timeline

    if not (scenes := [Scene(frame, verdicts, maps) for frame in frames_to_show(sequence)]):
        raise NotAvailableError(f"{sequence.name} has no image, scan or 3D labels; download some")
    chosen = scenes[0].cameras(cameras)
    layout = timeline.blueprint(sequence, chosen)
    with contextlib.ExitStack() as stack:
        recording = rerun.RecordingStream(_name_of(sequence))
        if save is None:
            recording.connect_grpc(stack.enter_context(_viewer()), default_blueprint=layout)
        else:
            recording.save(stack.enter_context(staged(_destination(save, sequence))), layout)
        stack.callback(recording.disconnect)
        for path, entity in timeline.fixed_entities(scenes[0]):
            recording.log(path, entity, static=True)
        gathered = (runner or Runner()).map(
            lambda scene: list(timeline.entities(scene, chosen)), scenes, title=sequence.name
        )
        for scene, entities in zip(scenes, gathered, strict=True):
            recording.set_time(timeline.TIMELINE, sequence=scene.frame.number)
            for path, entity in entities:
                recording.log(path, entity)


def _name_of(sequence: Sequence) -> str:
    """In the characters that Rerun keeps."""
    return re.sub(r"[^\w-]", "_", sequence.name, flags=re.ASCII)[:100]


def _destination(save: str | os.PathLike[str], sequence: Sequence) -> Path:
    path = Path(save).expanduser()
    if path.suffix != ".rrd":
        raise InputError(f"{path}: Rerun opens only files that end in .rrd; name one")
    folders = [source if source.is_dir() else source.parent for source in sequence.parts.values()]
    path, name = named_file(path, path.name, folders), _name_of(sequence).encode()
    # The header holds the name as a protobuf field: a tag, its length and its bytes.
    mark = re.compile(rb"RRF.*" + re.escape(b"\n%c%s" % (len(name), name)), re.DOTALL)
    return replaceable(path, "a recording of this sequence", lambda f: bool(mark.match(head(f))))


@contextlib.contextmanager
def _viewer() -> Iterator[str]:
    """The address of a new viewer that only this machine can reach. Ends when it is closed."""
    with socket.create_server((_LOOPBACK, 0)) as spare:
        port = spare.getsockname()[1]
    # Rerun sends no analytics from CI. Its only other switch rewrites the user's own settings.
    environment = os.environ | {"CI": "1"}
    environment.pop("FORCE_RERUN_ANALYTICS", None)
    options = "--bind", _LOOPBACK, "--port", str(port), "--hide-welcome-screen"
    with subprocess.Popen([sys.executable, "-m", "rerun", *options], env=environment) as viewer:
        while viewer.poll() is None and not _listens(port):
            time.sleep(0.1)
        if viewer.poll() is not None:
            raise _no_window()
        yield f"rerun+http://{_LOOPBACK}:{port}/relay"
    if viewer.returncode:
        raise _no_window()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _no_window() -> DevkitError:
    return DevkitError("Rerun's viewer failed; without a screen, write a file with --save FILE.rrd")
