"""Threads that give the same bits however many there are.

Work is cut into chunks that depend on the data alone, and results are combined in the chunks'
order. Numba's own `prange` is avoided: its sums vary, and it is unsafe across threads and forks.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import get_ident
from typing import TypeVar

from plackett.support.blas import limit_this_thread, one_blas_thread
from plackett.support.options import whole_number

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 1024
# A pool's own threads start with no pool, so nested work runs in line and cannot deadlock.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_opened: ContextVar[tuple[int, ...]] = ContextVar("opened", default=())


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def thread_pool(threads: int | None) -> Iterator[None]:
    """Let `in_threads` use this many threads inside the block; by default, one for each core."""
    count = available_cores() if threads is None else threads
    whole_number("--threads", count, least=1, most=_MOST_THREADS)
    purpose = count, os.getpid(), get_ident(), "scipy.linalg" in sys.modules
    if _opened.get() == purpose:  # The pool that is open serves, as for each of many small fits.
        yield
        return
    with one_blas_thread() as blas:
        pool = ThreadPoolExecutor(count, "plackett", limit_this_thread, (blas,))
        token, opened = _pool.set(pool if count > 1 else None), _opened.set(purpose)
        try:
            yield
        finally:
            _pool.reset(token)
            _opened.reset(opened)
            pool.shutdown(cancel_futures=True)


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """The result of each task, in order."""
    pool, tasks = _pool.get(), list(tasks)
    if pool is None or len(tasks) < 2:
        return [work(task) for task in tasks]
    return list(pool.map(work, tasks))
