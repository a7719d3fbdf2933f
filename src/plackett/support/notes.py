"""Notes: what was assumed, dropped or changed on the way to a result."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from plackett.support.errors import PlackettWarning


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

    def __str__(self) -> str:
        return self.message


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
