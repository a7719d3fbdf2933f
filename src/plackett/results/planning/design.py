"""`Design`: the sets to rank, and the sheet on which to record the ranks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.rankings.arrays import RankingArrays
from plackett.results.tabular import Tabular
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted
from plackett.support.types import Label

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Design(Tabular):
    """Which items to put before raters, from `plackett.design`.

    Attributes
    ----------
    items : tuple
        The labels.
    method : str
        `optimal`, `balanced` or `random`; `next` for a batch that follows given rankings.
    predicted_rmse : float or None
        The root mean square error of a centred score once the sets are ranked; with `top`, of the
        scores that may be in the top. None if the items will not all be connected.
    notes : tuple of Note
    """

    items: tuple[Label, ...]
    method: str
    predicted_rmse: float | None
    notes: tuple[Note, ...]
    _arrays: RankingArrays
    _first_ranking: int = 1
    _as_pairs: bool = False

    @cached_property
    def sets(self) -> list[list[Label]]:
        """The labels of each set, in the order in which to show them."""
        labels = [self.items[entry] for entry in self._arrays.entries.tolist()]
        return [labels[start:stop] for start, stop in pairwise(self._arrays.offsets.tolist())]

    @property
    def n_rankings(self) -> int:
        return len(self._arrays)

    def table(self) -> "pl.DataFrame":
        """The sheet: `ranking`, `slot`, `item` and a blank `rank`, in which 1 is to be best.

        With `as_pairs`, it is `left`, `right` and a blank `winner`.
        """
        import polars as pl

        if self._as_pairs:
            items = pl.Series(self.items).gather(self._arrays.entries)
            blanks = pl.Series([None] * self.n_rankings, dtype=pl.String)
            return pl.DataFrame({"left": items[::2], "right": items[1::2], "winner": blanks})
        arrays, owners = self._arrays, self._arrays.owners().astype(np.int64)
        return pl.DataFrame(
            {
                "ranking": owners + self._first_ranking,
                "slot": np.arange(len(owners)) - arrays.offsets[owners] + 1,
                "item": pl.Series(self.items).gather(arrays.entries),
                "rank": pl.Series([None] * len(owners), dtype=pl.Int64),
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "n_items": len(self.items),
            "n_rankings": self.n_rankings,
            "predicted_rmse": self.predicted_rmse,
            "notes": as_documents(self.notes),
            "sets": self.sets,
        }

    def _headline(self) -> str:
        error = self.predicted_rmse
        return (
            f"{counted(self.n_rankings, 'set')} over {counted(len(self.items), 'item')} "
            f"({self.method}); "
            + ("not connected" if error is None else f"predicted error {error:.3g}")
        )
