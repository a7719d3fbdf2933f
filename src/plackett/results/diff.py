"""`Diff`: how one leaderboard differs from an earlier one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plackett.results.tabular import Tabular
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Tabular):
    """From `plackett.diff`; the constructor is private.

    Attributes
    ----------
    scale : "log" or "elo"
    notes : tuple of Note
    """

    scale: str
    notes: tuple[Note, ...]
    _table: "pl.DataFrame"

    def table(self) -> "pl.DataFrame":
        """item, old_score, new_score, change, old_rank, new_rank, and status: kept, new or gone.

        The order is the new leaderboard's, and then that of the items that are gone.
        """
        return self._table.clone()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the largest moves, and the best of the items that are new or gone."""
        from plackett.reporting.plots.diff_plot import moves

        require_polars()
        return moves(self._table, ax, unit="Elo" if self.scale == "elo" else "score")

    def to_dict(self) -> dict[str, Any]:
        rows = self._table.to_dicts()
        return {"scale": self.scale, "notes": as_documents(self.notes), "items": rows}

    def _headline(self) -> str:
        statuses = self._table["status"].to_list()
        return ", ".join(f"{statuses.count(word):,} {word}" for word in ("kept", "new", "gone"))
