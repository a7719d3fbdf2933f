"""What every result has: a table, notes, and a plain form for JSON."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl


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
        return f"<{type(self).__name__}: {self._headline()}>"
