"""Imports of optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from plackett.support.errors import PlackettError


class MissingExtraError(PlackettError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with the {extra} extra; "
            f'in a clone of plackett, run: pip install ".[{extra}]"'
        ) from error
