"""How kernels are compiled.

A kernel takes arrays and scalars only, releases the interpreter's lock, and is compiled on first
use. Its cache does not notice an edit in another file, so a kernel and its helpers stay together.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from plackett.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling for this machine; later runs reuse the result.")


class _CompileListener(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("plackett."):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the home folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile with strict arithmetic."""
    return _compile(function)


def fused_kernel(function: Function) -> Function:
    """Compile with leave to fuse a product and a sum, which halves a recurrence's latency."""
    return _compile(function, fastmath={"contract"})


def vector_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums and fuse products, so that inner loops vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return _compile(function, forceinline=True)
