"""The one way to run a long job: a map over independent chunks."""

import contextlib
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from devkit._cores import available_cores
from devkit.errors import InputError

_MOST_WAITING = 12  # For each worker: how far the others may run ahead of one slow chunk.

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

    def map(
        self,
        task: Callable[[_Chunk], _Result],
        chunks: Iterable[_Chunk],
        *,
        title: str,
        total: int,
        unit: str = "frame",
        size: Callable[[Any], int] = len,
    ) -> Iterator[_Result]:
        """Yield `task(chunk)` in order. Chunks are drawn as needed, so memory stays flat.

        After an error or an interrupt, running chunks finish and the others never start.
        `total` is the sum of `size(chunk)`.
        """
        from tqdm import tqdm

        workers = self.workers or available_cores()
        pending: deque[tuple[Future[_Result], int]] = deque()
        with contextlib.ExitStack() as stack:
            executor = self.executor or stack.enter_context(ThreadPoolExecutor(workers))
            stack.callback(lambda: wait([future for future, _ in pending if not future.cancel()]))
            bar = tqdm(
                desc=title,
                total=total,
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

            for chunk in chunks:
                pending.append((executor.submit(task, chunk), size(chunk)))
                yield from finish(workers, _MOST_WAITING * workers)
            yield from finish(0, 0)
