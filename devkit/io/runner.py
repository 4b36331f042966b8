"""The one way to run a long job: a map over independent chunks."""

import contextlib
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from dataclasses import dataclass, replace
from operator import length_hint
from typing import Any, TypeVar

from devkit._cores import available_cores
from devkit.errors import DevkitError, InputError, needs

_MOST_WAITING = 12  # For each worker: how far the others may run ahead of one slow chunk.

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Until then, each frame's
# arrays are fresh pages, whose faults cost as much as decoding a scan.
bytes(2**24)

_Chunk = TypeVar("_Chunk")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Runner:
    """How a job is run.

    Attributes:
        workers: How many chunks are worked on at once; by default one for each core.
        progress: Whether to show a progress bar on standard error.
        executor: Where chunks run. The default is threads: the heavy steps release the GIL.
    """

    workers: int | None = None
    progress: bool = False
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers must be at least 1, not {self.workers}")

    @classmethod
    @contextlib.contextmanager
    def processes(cls, workers: int | None = None, *, progress: bool = False) -> Iterator["Runner"]:
        """Worker processes, which suit the exports: parsing labels holds the GIL."""
        runner = cls(workers or available_cores(), progress)
        if runner.workers == 1:
            yield runner
            return
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(runner.workers, initializer=_follow_parent) as pool:
            yield replace(runner, executor=pool)

    @classmethod
    @contextlib.contextmanager
    def cluster(
        cls, address: str, workers: int | None = None, *, progress: bool = False
    ) -> Iterator["Runner"]:
        """The workers of a Dask scheduler. They must see the same files at the same paths."""
        with needs("dask"):
            from distributed import Client
        try:
            client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`"
            ) from None
        with client:
            client.wait_for_workers(1)
            # Workers may still be joining, so there are always chunks to spare.
            workers = workers or max(64, 2 * sum(client.nthreads().values()))
            yield cls(workers, progress, client.get_executor(pure=False))

    def map(
        self,
        task: Callable[[_Chunk], _Result],
        chunks: Iterable[_Chunk],
        *,
        title: str,
        total: int | None = None,
        unit: str = "frame",
        size: Callable[[Any], int] = lambda _: 1,
    ) -> Iterator[_Result]:
        """Yield `task(chunk)` in order. Chunks are drawn as needed, so memory stays flat.

        After an error or an interrupt, running chunks finish and the others never start.
        `total` is the sum of `size(chunk)`, for the progress bar; by default `len(chunks)`.
        """
        from tqdm import tqdm

        workers = self.workers or available_cores()
        pending: deque[tuple[Future[_Result], int]] = deque()
        with contextlib.ExitStack() as stack:
            executor = self.executor or stack.enter_context(ThreadPoolExecutor(workers))
            stack.callback(lambda: wait([future for future, _ in pending if not future.cancel()]))
            bar = tqdm(
                desc=title,
                total=length_hint(chunks) if total is None else total,
                unit=unit,
                disable=not self.progress,
                mininterval=0.1 if self.progress and sys.stderr.isatty() else 10,
            )
            stack.enter_context(bar)

            def finish(running: int, waiting: int) -> Iterator[_Result]:
                """Yield what is ready, until so few chunks are unfinished and unyielded."""
                while pending:
                    unfinished = [future for future, _ in pending if not future.done()]
                    if pending[0][0].done():
                        result = pending[0][0].result()
                        bar.update(pending.popleft()[1])
                        yield result
                    elif len(unfinished) > running or len(pending) > waiting:
                        for future in wait(unfinished, return_when=FIRST_COMPLETED).done:
                            future.result()
                    else:
                        return

            try:
                for chunk in chunks:
                    pending.append((executor.submit(task, chunk), size(chunk)))
                    yield from finish(workers, _MOST_WAITING * workers)
                yield from finish(0, 0)
            except BrokenExecutor:
                raise DevkitError(
                    "a worker was killed, perhaps for lack of memory. Run again, with fewer "
                    "--workers if so; what is finished is kept"
                ) from None


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, finishes its chunk, and dies if the parent does."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
