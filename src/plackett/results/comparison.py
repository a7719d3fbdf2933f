"""`Comparison`: the models side by side on the same rankings."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from plackett.results.tabular import Tabular
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class ModelRow:
    model: str
    log_likelihood: float | None = None
    n_parameters: int | None = None
    aic: float | None = None
    cv_log_likelihood: float | None = None
    cv_se: float | None = None
    cv_difference: float | None = None
    cv_difference_se: float | None = None
    observed_buckets: float | None = None
    simulated_buckets: float | None = None
    simulated_buckets_lower: float | None = None
    simulated_buckets_upper: float | None = None
    converged: bool | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular):
    """How well each model accounts for the same rankings, from `plackett.compare`.

    Attributes
    ----------
    best : str
        The model with the highest cross-validated log-likelihood; the lowest AIC if there are too
        few rankings for folds.
    folds : int
        How many folds were used; 0 if there are too few rankings.
    n_rankings : float
        The total weight of the rankings scored.
    notes : tuple of Note
    """

    best: str
    folds: int
    n_rankings: float
    notes: tuple[Note, ...]
    _rows: tuple[ModelRow, ...]

    def table(self) -> "pl.DataFrame":
        """A row for each model, best first.

        `cv_difference` is the cross-validated log-likelihood less the best model's, and
        `cv_difference_se` its standard error, which is the one by which to judge a lead. The
        bucket columns are means for one ranking. A model that cannot take the data has a `reason`.
        """
        import polars as pl

        kinds = {"model": str, "n_parameters": int, "converged": bool, "reason": str}
        schema = {field.name: kinds.get(field.name, float) for field in fields(ModelRow)}
        return pl.DataFrame(list(map(asdict, self._rows)), schema=schema)

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "folds": self.folds,
            "n_rankings": self.n_rankings,
            "notes": as_documents(self.notes),
            "models": list(map(asdict, self._rows)),
        }

    def _headline(self) -> str:
        by = f"{self.folds}-fold cross-validation" if self.folds else "AIC"
        doubt = ", but not clearly" * any(note.code == "too-close" for note in self.notes)
        return f"{self.best} is best by {by} on {counted(self.n_rankings, 'ranking')}{doubt}"
