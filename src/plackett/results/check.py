"""`Check`: what was read, and whether it can be ranked."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plackett.results.tabular import Tabular
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted, listing
from plackett.support.types import Label

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Check(Tabular):
    """A description of rankings. Counts of rankings are weighted.

    Attributes
    ----------
    n_rankings : float
    n_items : int
    sizes, tie_sizes : dict
        How many rankings have each number of items, and how many ties each number of members.
    n_with_ties, n_with_tails : float
    components : tuple of tuples of labels
        The groups of items that meet, even through others, largest first.
    strongly_connected : bool
        Whether in each component every item has beaten or tied every other, even through others.
        Without that, a fit needs a prior or a bound.
    never_won, never_lost : tuple of labels
        Items that were never above, or never below, another.
    spectral_gap : float or None
        Of the comparison graph; 0 if it has several components, None if it could not be found.
    weakest_cut : tuple of labels
        The smaller side of the split of the largest component that the fewest comparisons cross.
    weakest_cut_weight : float
        The weight that crosses it; a pair within a ranking of k items weighs 1/(k − 1).
    examples : tuple of str
        The first few rankings, as they were understood.
    """

    n_rankings: float
    n_items: int
    sizes: dict[int, float]
    tie_sizes: dict[int, float]
    n_with_ties: float
    n_with_tails: float
    components: tuple[tuple[Label, ...], ...]
    strongly_connected: bool
    never_won: tuple[Label, ...]
    never_lost: tuple[Label, ...]
    spectral_gap: float | None
    weakest_cut: tuple[Label, ...]
    weakest_cut_weight: float
    examples: tuple[str, ...]
    notes: tuple[Note, ...]
    _table: "pl.DataFrame"

    def table(self) -> "pl.DataFrame":
        """A row for each item: item, component, n, never_won and never_lost."""
        return self._table.clone()

    def to_dict(self) -> dict[str, Any]:
        """What `plackett check --format json` prints."""
        document = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        for name in ("sizes", "tie_sizes"):
            document[name] = {str(size): count for size, count in document[name].items()}
        for name in ("never_won", "never_lost", "weakest_cut", "examples"):
            document[name] = list(document[name])
        return document | {
            "components": list(map(list, self.components)),
            "notes": as_documents(self.notes),
            "items": self._table.to_dicts(),
        }

    def _headline(self) -> str:
        return f"{counted(self.n_rankings, 'ranking')} of {counted(self.n_items, 'item')}"

    def _facts(self) -> list[tuple[str, str]]:
        def span(sizes: dict[int, float]) -> str:
            low, high = min(sizes, default=0), max(sizes, default=0)
            return f"{low:,}" if low == high else f"{low:,} to {high:,}"

        ties = f"in {counted(self.n_with_ties, 'ranking')}, of {span(self.tie_sizes)} items"
        cut = (
            f"{listing(self.weakest_cut, most=4)}; weight {self.weakest_cut_weight:.4g} to the rest"
        )
        groups = "; ".join(listing(members, most=3) for members in self.components[:4])
        gap = self.spectral_gap
        return [
            ("Sizes", f"{span(self.sizes)} in a ranking"),
            ("Ties", ties if self.tie_sizes else "none"),
            (
                "Tails",
                f"in {counted(self.n_with_tails, 'ranking')}" if self.n_with_tails else "none",
            ),
            (
                "Components",
                f"{len(self.components):,}" + f": {groups}" * (len(self.components) > 1),
            ),
            ("Strongly connected", "yes" if self.strongly_connected else "no"),
            ("Ahead of no one", listing(self.never_won) or "none"),
            ("Never lost", listing(self.never_lost) or "none"),
            ("Spectral gap", "could not be found" if gap is None else f"{gap:.4g}"),
            ("Weakest cut", cut if self.weakest_cut else "none"),
            *((f"Ranking {number}", text) for number, text in enumerate(self.examples, 1)),
        ]
