"""`Experiment`: the errors of the estimators in the simulation of Hajek, Oh and Xu."""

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
class Experiment(Tabular):
    """The result of `plackett.experiment`.

    Attributes
    ----------
    n_items, runs : int
    spread : float
    notes : tuple of Note
    """

    n_items: int
    runs: int
    spread: float
    notes: tuple[Note, ...]
    _rows: tuple[dict[str, Any], ...]

    def table(self) -> "pl.DataFrame":
        """A row for each `graph`, degree `d` and size `k`.

        A method's column holds log₂ of the mean of (mk/n²) ‖Δ‖² over the runs with a finite
        maximum, and its `_left_out` column counts the other runs. `cramer_rao` is the limit on
        that scale, and `spectral_gap` is that of the first run.
        """
        import polars as pl

        require_polars()
        frame = pl.DataFrame(list(self._rows), infer_schema_length=None)
        return frame.cast({pl.Null: pl.Float64})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the error against the size of a ranking, or on other graphs against the gap."""
        from plackett.reporting.plots import planning_plots

        if all(row["graph"] == "random" for row in self._rows):
            return planning_plots.error_against_size(self.table(), ax)
        return planning_plots.error_against_gap(self.table(), ax)

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_items": self.n_items,
            "runs": self.runs,
            "spread": self.spread,
            "notes": as_documents(self.notes),
            "rows": [dict(row) for row in self._rows],
        }

    def _headline(self) -> str:
        return (
            f"log2 of (mk/n²) × squared error; {self.n_items:,} scores within ±{self.spread:g}, "
            f"{counted(self.runs, 'run')} a row"
        )
