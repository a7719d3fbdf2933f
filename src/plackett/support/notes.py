"""Notes: what was assumed, dropped or changed on the way to a result."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from plackett.support.errors import PlackettWarning
from plackett.support.text import counted, listing


@dataclass(frozen=True)
class Note:
    """A remark about a result.

    Attributes
    ----------
    code : str
        Stable, for programs.
    message : str
        For people; the wording may change.
    warning : bool
        Whether the note changes how the result should be read.
    """

    code: str
    message: str
    warning: bool = False
    # From `counting_note`: the template and what fills it, so that shards' notes can be added up.
    # Not a field, since users turn notes into dictionaries.
    _parts: ClassVar[tuple["str | Count | Words", ...]] = ()

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Count:
    number: float
    noun: str
    plural: str | None = None

    def __add__(self, other: "Count") -> "Count":
        return replace(self, number=self.number + other.number)

    def __str__(self) -> str:
        return counted(self.number, self.noun, self.plural)


class Words(frozenset[str]):
    """Alternatives, such as the marks of non-finishers."""

    def __add__(self, other: "Words") -> "Words":
        return Words(self | other)

    def __str__(self) -> str:
        return listing(sorted(self), joiner="or")


def counting_note(code: str, template: str, *values: str | Count | Words) -> Note:
    """Each `{}` of the template takes a value. Users' text must be a value."""
    note = Note(code, template.format(*values))
    object.__setattr__(note, "_parts", (template, *values))
    return note


def as_documents(notes: Iterable[Note]) -> list[dict[str, str]]:
    """The notes as they stand in JSON output."""
    return [{"code": note.code, "message": note.message} for note in notes]


def warn(notes: Iterable[Note]) -> None:
    """Raise the weighty notes as warnings, at the line that called into the package."""
    import inspect

    package = str(Path(__file__).parents[1])
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    for note in notes:
        if note.warning:
            warnings.warn(note.message, PlackettWarning, stacklevel=level)
