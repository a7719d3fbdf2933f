"""`Bounds`: the comparison graph's spectrum, and the limits that it sets on the error."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plackett.results.tabular import Tabular
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted
from plackett.support.types import Floats

if TYPE_CHECKING:
    import polars as pl

_LOWER = "mean sum of squared errors is at least this, for some scores within the bound."
_UPPER = "the root of the sum of squared errors is at most this, with high probability."
_HELD = "Plackett-Luce rankings, with the true and the fitted scores held within the bound"
_RANDOM = f"{_HELD}; sets drawn at random, with entries of the order of n log n for n items."

# Each bound's meaning and conditions.
_WORDS = {
    "oracle_lower": (
        f"Whatever the estimator, its {_LOWER}",
        "Any Thurstone model whose noise has the given Fisher information.",
    ),
    "cramer_rao_lower": (
        f"If an estimator is unbiased, its {_LOWER}",
        "Plackett-Luce rankings that connect all the items.",
    ),
    "ml_upper": (
        f"For maximum likelihood, {_UPPER}",
        f"{_HELD}; beyond pairs, a largest eigenvalue of at least C log n, for a constant C that "
        "the paper leaves open.",
    ),
    "full_breaking_upper": (f"For full rank breaking, {_UPPER}", f"{_HELD}."),
    "random_ml_upper": (f"For maximum likelihood, {_UPPER}", _RANDOM),
    "random_independent_breaking_upper": (f"For independent rank breaking, {_UPPER}", _RANDOM),
    "random_full_breaking_upper": (f"For full rank breaking, {_UPPER}", _RANDOM),
}
_GRAPH = ("n_items", "n_rankings", "mean_size", "bound", "noise", "spectral_gap")


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Tabular):
    """The error bounds of Hajek, Oh and Xu (2014), from `plackett.bounds`.

    Lower bounds are on the expected squared norm of the error, in the worst case over the scores.
    Upper bounds are on its norm. A bound that says nothing is None, and `table` gives the reason.

    Attributes
    ----------
    n_items, n_rankings, mean_size
        Of the rankings that hold two or more items; `n_rankings` is their total weight.
    bound, noise
        As they were asked for.
    degrees : ndarray
        How many rankings hold each item, in rising order.
    eigenvalues : ndarray or None
        Of the Laplacian, in rising order; None above 2,000 items.
    spectral_gap, largest_eigenvalue : float or None
        The second eigenvalue, which is 0 if the items are not connected, and the last.
    oracle_lower, cramer_rao_lower : float or None
        For any estimator, and for unbiased ones.
    ml_upper, full_breaking_upper : float or None
        For these very sets.
    random_ml_upper, random_independent_breaking_upper, random_full_breaking_upper : float or None
        For as many sets of this size, drawn at random.
    notes : tuple of Note
    """

    n_items: int
    n_rankings: float
    mean_size: float
    bound: float
    noise: str | float
    degrees: Floats
    eigenvalues: Floats | None
    spectral_gap: float | None
    largest_eigenvalue: float | None
    oracle_lower: float | None
    cramer_rao_lower: float | None
    ml_upper: float | None
    full_breaking_upper: float | None
    random_ml_upper: float | None
    random_independent_breaking_upper: float | None
    random_full_breaking_upper: float | None
    notes: tuple[Note, ...]
    _per_score: dict[str, float]
    _reasons: dict[str, str]

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "value": getattr(self, name),
                "per_score": self._per_score.get(name),
                "meaning": meaning,
                "conditions": conditions,
                "reason": self._reasons.get(name),
            }
            for name, (meaning, conditions) in _WORDS.items()
        ]

    def table(self) -> "pl.DataFrame":
        """A row for each bound.

        The columns are `name`, `value`, `per_score` (the bound as the root mean square error of
        one score), `meaning`, `conditions`, and the `reason` for a value that is missing.
        """
        import polars as pl

        types = {"value": pl.Float64, "per_score": pl.Float64, "reason": pl.String}
        return pl.DataFrame(self._rows(), schema_overrides=types)

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in (*_GRAPH, "largest_eigenvalue", *_WORDS)},
            "notes": as_documents(self.notes),
            "explanations": self._rows(),
            "degrees": self.degrees.tolist(),
            "eigenvalues": None if self.eigenvalues is None else self.eigenvalues.tolist(),
        }

    def _headline(self) -> str:
        gap, largest = (
            "unknown" if value is None else f"{value:,.6g}"
            for value in (self.spectral_gap, self.largest_eigenvalue)
        )
        return (
            f"{counted(self.n_items, 'item')} in {counted(self.n_rankings, 'ranking')}, scores "
            f"within ±{self.bound:g}; degrees {self.degrees[0]:,.10g} to {self.degrees[-1]:,.10g}, "
            f"spectral gap {gap}, largest eigenvalue {largest}"
        )
