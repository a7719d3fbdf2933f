"""A fork copies no thread but its own, and Polars waits for ever on the ones that it has lost."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from plackett.support.errors import PlackettError

_POLARS_THREAD = re.compile(rb"polars-\d|async-executor")
_parent_ran_polars = _lost_polars = False


def require_polars() -> None:
    """Call before Polars reads, writes, pickles or evaluates an expression, which take threads."""
    if _lost_polars:
        raise PlackettError(
            "this needs Polars, which hangs in a process that was forked after Polars had run; "
            'start processes with spawn, as in multiprocessing.get_context("spawn")'
        )


def _polars_has_threads() -> bool:
    """Importing Polars starts no pool. Only Linux tells whether one has been started since."""
    threads = Path("/proc/self/task")
    if not threads.is_dir():
        return True
    for thread in threads.iterdir():
        with suppress(OSError):  # The thread has just ended.
            if _POLARS_THREAD.match((thread / "comm").read_bytes()):
                return True
    return False


def _before_fork() -> None:
    global _parent_ran_polars
    _parent_ran_polars = _parent_ran_polars or ("polars" in sys.modules and _polars_has_threads())


def _in_child() -> None:
    global _lost_polars
    _lost_polars = _parent_ran_polars


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
