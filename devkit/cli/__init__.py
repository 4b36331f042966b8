"""The `devkit` command: thin wrappers over the public API, which load it only when they run."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

import devkit
from devkit.cli import datasets, depth, evaluate, export, forecast, pictures, stats, track
from devkit.errors import DevkitError

app = typer.Typer(
    help="Load, stitch, export and score JRDB, Argoverse 1 and CDTB. New here? Run: devkit demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(datasets.demo)
app.command()(datasets.info)
app.command()(datasets.check)
app.command()(stats.stats)
app.command()(pictures.render)
app.command()(pictures.view)
app.command()(datasets.stitch)
app.command()(depth.align_depth)
app.command()(export.export)
app.command()(track.track)
app.command()(track.reidentify)
app.command()(forecast.forecast)
app.command()(forecast.mine)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.submit)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"jrdb-devkit {devkit.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. Bad input ends in one message and status 1, not a traceback."""
    # A scheduler's request to stop unwinds like Ctrl-C, so that no partial file stays behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Jobs use the cores themselves; BLAS threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # At the usual 700, collecting takes a tenth of the start-up.
    try:
        app(prog_name="devkit")
    except (DevkitError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ImportError as error:
        if "libGL" not in str(error) and "libgthread" not in str(error):
            raise
        remedy = "pip install --force-reinstall --no-deps opencv-python-headless"
        sys.exit(f"Error: OpenCV cannot load ({error}); on a server, run: {remedy}")
    finally:
        gc.freeze()  # Otherwise the exit spends a tenth of a second inspecting Numba's objects.
