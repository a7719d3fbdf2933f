"""What every result has: a table, notes, and a plain form for JSON."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from plackett.support.forks import require_polars
from plackett.support.text import printable

if TYPE_CHECKING:
    import polars as pl

_MOST_WARNINGS = 5
# Past this a table's errors take long enough that showing a result should not start on them.
_MOST_ITEMS_TO_PREVIEW = 20_000


class Tabular(ABC):
    @abstractmethod
    def table(self) -> "pl.DataFrame":
        """The result as a Polars frame."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints. A value that does not exist is None, never NaN."""

    @abstractmethod
    def _headline(self) -> str:
        """One line that says what the table shows."""

    def __repr__(self) -> str:
        """The headline and the warnings. It works nothing out, so a debugger may call it freely."""
        warnings = (f"Warning: {message}" for message in self._warnings())
        return "\n".join([f"<{self._title()}>", *warnings])

    def __str__(self) -> str:
        """The same, and the table's first rows."""
        from plackett.reporting.preview import as_text

        table = self._table_to_preview()
        return repr(self) if table is None else f"{self!r}\n{as_text(table)}"

    def _repr_html_(self) -> str:
        from plackett.reporting.preview import as_html

        table = self._table_to_preview()  # First, so that the notes about errors are there.
        return as_html(self._title(), self._warnings(), table)

    def __getstate__(self) -> object:
        if any(type(value).__module__.startswith("polars.") for value in vars(self).values()):
            require_polars()
        return vars(self)

    def _title(self) -> str:
        return f"{type(self).__name__}: {printable(self._headline())}"

    def _warnings(self) -> list[str]:
        found = [printable(note.message) for note in getattr(self, "notes", ()) if note.warning]
        more = len(found) - _MOST_WARNINGS
        return found[:_MOST_WARNINGS] + [f"… and {more:,} more in .notes"] * (more > 0)

    def _table_to_preview(self) -> "pl.DataFrame | None":
        return None if getattr(self, "n_items", 0) > _MOST_ITEMS_TO_PREVIEW else self.table()
