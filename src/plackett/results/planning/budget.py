"""`Budget`: how many rankings of each size a target error needs, and what they cost."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plackett.results.tabular import Tabular
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Budget(Tabular):
    """The rankings that a target error needs, from `plackett.budget`.

    Attributes
    ----------
    n_items : int
    target_error, spread : float
        As they were asked for.
    size, n_rankings, cost
        The cheapest way to meet the target.
    notes : tuple of Note
    """

    n_items: int
    target_error: float
    spread: float
    size: int
    n_rankings: int
    cost: float
    notes: tuple[Note, ...]
    _rows: tuple[dict[str, Any], ...]
    _curves: tuple[dict[str, Any], ...]  # other numbers of rankings, around those needed

    def table(self) -> "pl.DataFrame":
        """A row for each size of ranking.

        `n_rankings` is what a balanced design needs, `per_item` how often it shows an item, and
        `predicted_rmse` and `cost` are its own. With fewer rankings than `cramer_rao_limit`, no
        unbiased estimator meets the target at all scores; below `oracle_limit`, none of any kind.
        """
        import polars as pl

        return pl.DataFrame(list(self._rows))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the predicted error against the cost, for each size."""
        import polars as pl

        from plackett.reporting.plots.planning_plots import error_against_budget

        require_polars()
        ax = error_against_budget(pl.DataFrame(list(self._curves)), ax)
        ax.axhline(self.target_error, color="black", linestyle=":")
        return ax

    def to_dict(self) -> dict[str, Any]:
        names = ("n_items", "target_error", "spread", "size", "n_rankings", "cost")
        return {
            **{name: getattr(self, name) for name in names},
            "notes": as_documents(self.notes),
            "sizes": [dict(row) for row in self._rows],
        }

    def _headline(self) -> str:
        return (
            f"an error of {self.target_error:g} on {counted(self.n_items, 'item')} costs least "
            f"with {counted(self.n_rankings, 'ranking')} of {self.size}"
        )
