"""`Shards`: files that together hold one set of rankings."""

import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plackett.io.options import Options
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.files import expanded
from plackett.support.forks import require_polars
from plackett.support.notes import warn
from plackett.support.text import counted, printable
from plackett.support.threads import thread_pool

MOST_JOINED_BYTES = 256 * 2**20
_WILDCARD = re.compile(r"[*?]|\[.+\]")


@dataclass(frozen=True)
class ShardFile:
    name: str  # as the pattern spells it
    path: str  # absolute, since a worker has its own working folder


@dataclass(frozen=True, eq=False, repr=False)
class Shards:
    """Files that together hold one set of rankings, for `plackett.fit` to read one at a time.

    `plackett.read` makes them from a pattern such as `"shards/*.parquet"`; the constructor is
    private. No file is opened before the fit, whose notes say how they were read. Where an
    option or another verb needs all the rankings at once, files of up to 256 MiB in all are joined.
    """

    _pattern: str
    _files: tuple[ShardFile, ...]
    _options: Options
    _folder: str  # how the names start: the part of the pattern that has no wildcard

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that the pattern matched, sorted."""
        return tuple(file.name for file in self._files)

    def __repr__(self) -> str:
        return f"<Shards: {counted(len(self._files), 'file')} of {self._pattern}>"

    def _brief(self, name: str) -> str:
        """A name for notes, which are saved and shared, and so do not tell where files are kept."""
        return name.removeprefix(printable(self._folder))

    @property
    def _origin(self) -> tuple[str, dict[str, Any]]:
        """As `Rankings` has it."""
        given = {key: getattr(self._options, key) for key in self._options.given()}
        return self._brief(self._pattern), given

    def _joined(self, refusal: object = None) -> Rankings:
        """For work that needs all the rankings at once. The refusal is for files that are large."""
        from plackett.io.read_rankings import read_joined

        with suppress(OSError):  # Reading names the file that has gone.
            if sum(Path(file.path).stat().st_size for file in self._files) > MOST_JOINED_BYTES:
                refusal = (
                    refusal or f"{self._pattern} names shards, which only a plain fit can take"
                )
                raise PlackettError(
                    f"{refusal} (files are joined by themselves only up to "
                    f"{MOST_JOINED_BYTES >> 20} MiB in all)"
                )
        require_polars()
        name, options = self._brief(self._pattern), self._options
        with thread_pool(None):
            data = read_joined([file.path for file in self._files], name, options)
        warn(data.notes)
        return replace(data, _origin=self._origin)


def is_pattern(source: object) -> bool:
    """A file whose own name holds `*`, `?` or `[…]` stays a file."""
    if not isinstance(source, str | os.PathLike):
        return False
    text = os.fsdecode(source)
    has_wildcard = _WILDCARD.search(text) and "://" not in text and "\0" not in text
    return bool(has_wildcard) and not os.path.lexists(expanded(text))


def shards_of(source: str | os.PathLike[str], options: Options) -> Shards:
    shown, pattern = printable(os.fspath(source)), expanded(source)
    if options.transpose:
        raise PlackettError(
            f"--transpose makes each column a ranking, which the shards of {shown} would cut in "
            "pieces; join them into one file"
        )
    # A folder that exists is taken as it is spelled, even with brackets in its name.
    folder = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    found = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    files: dict[str, ShardFile] = {}
    for path in (folder / name for name in sorted(set(found))):
        if path.is_dir():
            continue
        file = ShardFile(str(path), os.path.realpath(path))
        if (twin := files.setdefault(file.path, file)) is not file:
            raise PlackettError(
                f"{printable(twin.name)} and {printable(file.name)} are one file, which would "
                f"count twice; narrow the pattern {shown}"
            )
    if not files:
        raise PlackettError(f"no file matches {shown}; check the pattern and the folder")
    start = str(folder / "x").removesuffix("x")
    return Shards(printable(pattern), tuple(files.values()), options, start)
