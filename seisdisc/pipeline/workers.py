"""Who does the batches: this process, local worker processes, or a Dask cluster."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from importlib import import_module
from itertools import tee
from typing import Any, TypeVar

import numpy as np

from seisdisc.core.errors import InputError, UsageError
from seisdisc.pipeline.batch import Batch, read_headers
from seisdisc.pipeline.job import Job
from seisdisc.pipeline.journal import Finished, Journal

BATCHES_AHEAD = 4
MOST_ON_WINDOWS = 61
DASK_PATIENCE_S = 15

Result = TypeVar("Result")
Task = Callable[[Job, Batch], Result]


class Workers:
    """This process alone: for a single file or streams in memory, workers would only add their start-up."""

    slots = 1
    deaths: tuple[type[BaseException], ...] = ()
    """What a future raises when its batch took a worker down with it."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def map(self, task: Task[Result], batches: Iterable[Batch]) -> Iterator[Result]:
        """Yield each batch's result in order. A file that kills its worker is skipped; its batch is not."""
        waiting = iter(batches)
        running: deque[tuple[Batch, Future[Result]]] = deque()
        while True:
            while len(running) < BATCHES_AHEAD * self.slots and (batch := next(waiting, None)):
                running.append((batch, self._submit(task, batch)))
            if not running:
                return
            batch, future = running.popleft()
            try:
                yield future.result()
            except self.deaths:
                self._recover()
                yield self._without_crashes(task, batch)
                running = deque((other, self._submit(task, other)) for other, _ in running)

    def _without_crashes(self, task: Task[Result], batch: Batch) -> Result:
        """Try the batch's files one at a time, and do it again without those that end a worker."""
        of_events = [{path for given in event.records for path in given.paths} for event in batch.events]
        paths, crashing = set(batch.paths).union(*of_events), set()
        for path in sorted(paths):
            events = [event for event, read in zip(batch.events, of_events, strict=True) if path in read]
            alone = batch._replace(events=events, paths=[path], crashing=frozenset(paths - {path}))
            try:
                self._submit(task if events else read_headers, alone).result()
            except self.deaths:
                self._recover()
                crashing.add(path)
        try:
            return self._submit(task, batch._replace(crashing=frozenset(crashing))).result()
        except self.deaths:
            self._recover()
            return task(self.job, batch._replace(crashing=frozenset(paths)))

    def _submit(self, task: Task[Result], batch: Batch) -> "Future[Result]":
        future: Future[Result] = Future()
        future.set_result(task(self.job, batch))
        return future

    def _recover(self) -> None:
        """Get ready for more batches after a worker's death."""

    def close(self) -> None:
        """Stop the workers."""


def finished_batches(
    keyed: Iterable[tuple[str, Batch]], task: Task[Finished], workers: Workers, journal: Journal
) -> Iterator[tuple[str, Batch, Finished]]:
    """Yield each batch with its result, in order: from the journal, or else from a worker and into it."""
    batches, ahead = tee((key, batch, key in journal) for key, batch in keyed)
    finishing = workers.map(task, (batch for _, batch, is_done in ahead if not is_done))
    for key, batch, is_done in batches:
        if is_done:
            finished = journal[key]
        else:
            finished = journal[key] = next(finishing)
        yield key, batch, finished


class LocalWorkers(Workers):
    deaths = (BrokenExecutor,)

    def __init__(self, job: Job, slots: int) -> None:
        super().__init__(job)
        self.slots = min(slots, MOST_ON_WINDOWS) if sys.platform == "win32" else slots
        self._pool: Any = None
        # The workers start while events are associated, and so hold no copy of those.
        self._submit(read_headers, Batch("", {}))

    def _submit(self, task: Task[Result], batch: Batch) -> "Future[Result]":
        if self._pool is None:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            # Forked workers start in milliseconds and need no main guard in the caller's script.
            context = get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self.slots, context, _start_worker, (self.job,))
        try:
            return self._pool.submit(_work_here, task, batch)
        except BrokenExecutor as death:
            future: Future[Result] = Future()
            future.set_exception(death)
            return future

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    _recover = close


class DaskWorkers(Workers):
    """Dask itself redoes a lost worker's batches, and gives up on one that keeps killing workers."""

    def __init__(self, job: Job, address: str) -> None:
        super().__init__(job)
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            raise UsageError("--scheduler needs Dask: install seisdisc with its [dask] extra") from error
        try:
            self._client = Client(address, timeout=DASK_PATIENCE_S, set_as_default=False)
            self._client.wait_for_workers(1, timeout=DASK_PATIENCE_S)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler with a worker answers at {address}: {error}") from error
        self.deaths = (KilledWorker,)
        self.slots = max(sum(self._client.nthreads().values()), 1)
        self._executor = self._client.get_executor(pure=False)
        # A task and not scattered data, so that Dask can make it again when its worker is lost.
        self._job = self._client.submit(partial(_same, job), pure=False)

    def _submit(self, task: Task[Result], batch: Batch) -> "Future[Result]":
        # Within a partial, Dask does not take the batch's tuples and lists apart.
        return self._executor.submit(partial(_do, task, batch), self._job, key=os.urandom(16).hex())

    def close(self) -> None:
        self._client.close()


def _do(task: Task[Result], batch: Batch, job: Job) -> Result:
    return task(job, batch)


def _same(job: Job) -> Job:
    return job


_job_here = Job()


def _start_worker(job: Job) -> None:
    from multiprocessing import parent_process
    from threading import Thread

    from threadpoolctl import threadpool_limits

    global _job_here
    _job_here = job
    threadpool_limits(1, "blas")
    # Once glibc has freed a block this large, it keeps smaller ones for reuse and does not map them anew.
    np.empty(32_000_000, np.uint8)
    np.empty(31_000_000, np.uint8)  # NumPy asks Linux for large pages here, which later arrays then use.
    # A batch makes many small objects that last, and searching them for cycles again and again finds none.
    gc.freeze()
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
    # Every batch needs these, and the main process is still busy associating the events.
    for module in ("seisdisc.io.miniseed", "soxr", "numpy.fft"):
        import_module(module)


def _work_here(task: Task[Result], batch: Batch) -> Result:
    return _do(task, batch, _job_here)
