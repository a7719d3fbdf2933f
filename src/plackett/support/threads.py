"""Threads that give the same bits however many there are.

Work is cut into chunks that depend on the data alone, and results are combined in the chunks'
order. Numba's own `prange` is avoided: its sums vary, and it is unsafe across threads and forks.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from plackett.support.options import whole_number

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 1024
# A pool's own threads start with no pool, so nested work runs in line and cannot deadlock.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def _blas(_scipy_is_loaded: bool) -> Any:
    """The BLAS libraries in the process. SciPy brings its own, so it is looked for again."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """BLAS threads would change the bits, and spin on the cores that the kernels need.

    Their number belongs to the whole process, so the last block to end is the one to restore it.
    """

    def __init__(self) -> None:
        self.lock, self.blocks = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if self.blocks == 0:
                self.limit = _blas("scipy.linalg" in sys.modules).limit(limits=1)
            self.blocks += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.blocks -= 1
            if self.blocks == 0:
                self.limit.restore_original_limits()


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def thread_pool(threads: int | None) -> Iterator[None]:
    """Let `in_threads` use this many threads inside the block; by default, one for each core."""
    count = available_cores() if threads is None else threads
    whole_number("--threads", count, least=1, most=_MOST_THREADS)
    pool = ThreadPoolExecutor(count, thread_name_prefix="plackett") if count > 1 else None
    token = _pool.set(pool)
    try:
        with _single_threaded_blas:
            yield
    finally:
        _pool.reset(token)
        if pool is not None:
            pool.shutdown(cancel_futures=True)


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """The result of each task, in order."""
    pool, tasks = _pool.get(), list(tasks)
    if pool is None or len(tasks) < 2:
        return [work(task) for task in tasks]
    return list(pool.map(work, tasks))
