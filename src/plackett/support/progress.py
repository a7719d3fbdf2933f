"""Progress of long work: a bar on a terminal, else an occasional line in the `plackett` log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("plackett")

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10.0
# Only the outermost work reports: a bootstrap shows replicates, not each one's iterations.
_reporting = threading.Lock()


class _Meter:
    def __init__(self, what: str, total: int | None) -> None:
        self.what, self.total, self.done = what, total, 0
        self.last_shown = time.monotonic()
        self.bar: Progress | None = None
        self.lock = threading.Lock()

    def advance(self) -> None:
        with self.lock:
            self.done += 1
            waited = time.monotonic() - self.last_shown
            if self.bar is not None:
                self.bar.update(self.bar.task_ids[0], completed=self.done)
            elif waited > _QUIET_SECONDS and sys.stderr is not None and sys.stderr.isatty():
                self.open_bar()
            elif waited > _SECONDS_BETWEEN_LINES:
                log.info(
                    "%s: %s%s", self.what, self.done, f" of {self.total}" if self.total else ""
                )
                self.last_shown = time.monotonic()

    def open_bar(self) -> None:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        self.bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self.bar.add_task(self.what, total=self.total, completed=self.done)
        self.bar.start()


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. Quick work shows nothing."""
    if not _reporting.acquire(blocking=False):
        yield lambda: None
        return
    meter = _Meter(what, total)
    try:
        yield meter.advance
    finally:
        if meter.bar is not None:
            meter.bar.stop()
        _reporting.release()
