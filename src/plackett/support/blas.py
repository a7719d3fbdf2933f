"""BLAS held to one thread: more would change the bits, and spin on the cores that kernels need.

OpenBLAS usually has one limit for the process, and threadpoolctl lets only the thread that set it
change it. Fits in several threads end in any order, so a thread that outlives them all keeps that
limit. Other builds have a limit for each thread, so every thread that works sets its own too.
"""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from queue import Queue
from typing import Any


@functools.cache
def _libraries(_scipy_is_loaded: bool) -> Any:
    """The BLAS libraries in the process. SciPy brings its own, so it is looked for again."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def limit_this_thread(libraries: Any) -> Any:
    """Leave alone a library that is on one thread: that may be another's limit, soon lifted."""
    threaded = [found.filepath for found in libraries.lib_controllers if found.num_threads != 1]
    return libraries.select(filepath=threaded).limit(limits=1)


class _Keeper:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.blocks: list[object] = []
        self.thread: threading.Thread | None = None
        self.requests: Queue[Any] = Queue()
        self.limited: Any = None

    def _keep(self, requests: "Queue[Any]") -> None:
        with ExitStack() as limits:
            for libraries in iter(requests.get, None):
                try:
                    limits.enter_context(limit_this_thread(libraries))
                finally:
                    requests.task_done()

    @contextmanager
    def limiting(self, libraries: Any) -> Iterator[None]:
        block = object()
        try:
            with self.lock:
                self.blocks.append(block)
                if self.thread is None:
                    self.requests = Queue()
                    thread = threading.Thread(target=self._keep, args=[self.requests], daemon=True)
                    thread.start()
                    self.thread = thread
                if libraries is not self.limited:
                    self.limited = libraries
                    self.requests.put(libraries)
                    self.requests.join()
            yield
        finally:
            with self.lock:
                self.blocks = [other for other in self.blocks if other is not block]
                if not self.blocks and (last := self.thread):
                    self.thread = self.limited = None
                    self.requests.put(None)
                    last.join()


_keeper = _Keeper()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _Keeper.__init__(_keeper))


@contextmanager
def one_blas_thread() -> Iterator[Any]:
    """Yield the libraries, for `limit_this_thread` in each thread that the block starts."""
    libraries = _libraries("scipy.linalg" in sys.modules)
    # The keeper's start is a fifth of a small fit, and a lone thread outlives all that it starts.
    kept = _keeper.limiting(libraries) if threading.active_count() > 1 else nullcontext()
    with kept, limit_this_thread(libraries):
        yield libraries
