"""Files are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import TypeAlias

from plackett.support.errors import PlackettError
from plackett.support.text import printable

FilePath: TypeAlias = str | os.PathLike[str]


def expanded(path: FilePath) -> Path:
    """The path with a leading `~` resolved. Unlike pathlib's, this lets `~draft.csv` be a file."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_writable(path: FilePath) -> None:
    """Refuse a destination before long work is done for it."""
    target = expanded(path)
    if target.is_dir():
        raise PlackettError(f"cannot write {printable(path)}: it is a folder; name a file")
    if not target.parent.is_dir():
        raise PlackettError(
            f"cannot write {printable(path)}: the folder {printable(target.parent)} does not "
            "exist; create it or name another"
        )


def check_destinations(paths: Iterable[str | None], *, inputs: Iterable[str | None]) -> None:
    """Refuse destinations that cannot be written, or that would replace an input or each other."""
    named = [expanded(path) for path in inputs if path not in (None, "-") and path]
    matched = [Path(found) for path in named for found in glob(str(path), recursive=True)]  # noqa: PTH207
    taken = {path.resolve() for path in (*named, *matched)}
    for path in paths:
        if path is None or path == "-":
            continue
        check_writable(path)
        target = expanded(path).resolve()
        if target in taken and (target.is_file() or not target.exists()):
            raise PlackettError(
                f"{printable(path)} is named twice, and writing it would lose the other; "
                "choose another name"
            )
        taken.add(target)


@contextmanager
def written_whole(path: FilePath) -> Iterator[Path]:
    """Yield a draft, with the same suffix, that replaces `path` once the block succeeds."""
    check_writable(path)
    target = expanded(path)
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device has no contents to protect, and must not be replaced.
            yield target
            return
        target = target.resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
        try:
            draft.touch()
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise PlackettError(f"cannot write {printable(path)}: {error.strerror or error}") from error
