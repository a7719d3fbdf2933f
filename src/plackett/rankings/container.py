"""`Rankings`: the one container that every verb takes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from plackett.rankings import orderings as nested
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.columns import Columns, codes_of
from plackett.rankings.frames import long_frame
from plackett.rankings.teams import Teams, as_members
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """Immutable rankings of labelled items, in the order of the input.

    Make them with `plackett.read`, `Rankings.from_orderings` or `plackett.simulate`; the
    constructor is private.

    Attributes
    ----------
    items : tuple
        The labels: all text, or all integers.
    notes : tuple of Note
        How the input was read.
    """

    items: tuple[Label, ...]
    _arrays: RankingArrays
    notes: tuple[Note, ...] = ()
    # For each entry, its place in the input's own order, from 0: left or home is 0, right is 1.
    _slots: Ints | None = None
    _columns: Columns | None = None
    # From `read`: the file's name without its folder, if it was a file, and the options given.
    _origin: tuple[str | None, dict[str, Any]] | None = None
    _cluster: str | Sequence[str] | None = None  # what `read` was told marks dependent rankings
    # Where non-finishers were left out, this reads the same table with them below the others.
    _with_non_finishers: "Callable[[], Rankings] | None" = None
    _is_survey: bool = False  # whether the weights are sampling weights of mean 1, and not counts
    _teams: Teams | None = None  # with these, the arrays rank sides and `items` are their players

    @classmethod
    def from_orderings(
        cls,
        orderings: Any,
        *,
        weights: Iterable[float] | None = None,
        unlisted: str = "absent",
        items: Sequence[Label] | None = None,
    ) -> "Rankings":
        """Rankings from lists of labels, best first.

        Parameters
        ----------
        orderings : lists of labels, or a 2-D array of integers
            A set within a list is a tie: `["a", {"b", "c"}, "d"]`. An array has a row for each
            ranking, and its integers are the labels.
        weights : numbers, optional
            A frequency for each ranking: 3 is three copies.
        unlisted : {"absent", "below"}
            Whether an item that a ranking does not list took no part, or lost to all it lists.
        items : labels, optional
            Every item, in the order wanted. By default those that appear, sorted.
        """
        labels, arrays, notes = nested.flatten(orderings, weights, unlisted, items)
        return cls(labels, arrays, notes)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<Rankings: {counted(len(self), 'ranking')} of {counted(self.n_items, 'item')}>"

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_rankings(self) -> float:
        """The total weight; `len` counts each ranking once."""
        return float(self.weights.sum())

    @property
    def weights(self) -> Floats:
        return self._arrays.weights

    def to_frame(self) -> "pl.DataFrame":
        """A long Polars frame that `plackett.read` reads back with no options.

        Its columns are `ranking` (from 1), `item`, `rank` and `weight`; then, where needed, `slot`,
        `standing` (ranked, tail, middle or absent), `unlisted` (absent, below or first) and
        `team_in_ranking`; then the input's unused columns. Items that no ranking lists are absent
        from a ranking 0.
        """
        return long_frame(self)

    def _take(self, rankings: Ints) -> "Rankings":
        positions, arrays = self._arrays.positions(rankings), self._arrays.take(rankings)
        return Rankings(
            self.items,
            arrays if self._teams is None else arrays.with_entries_apart(),
            self.notes,
            None if self._slots is None else self._slots[positions],
            None if self._columns is None else self._columns.take(rankings, positions),
            _is_survey=self._is_survey,
            _teams=self._teams and self._teams.take(positions),
        )

    def _of_players(self) -> RankingArrays:
        """The rankings of the items themselves, in which team-mates share a place."""
        if (teams := self._teams) is None:
            return self._arrays
        return as_members(self._arrays, teams.offsets, teams.members, self.n_items)

    def _cluster_or(self, given: Any) -> Any:
        return self._cluster if given is None else given

    def _clusters(self, given: str | Sequence[str] | None) -> dict[str, Ints]:
        """For each column that `--cluster` names, the cluster of each ranking, numbered from 0."""
        if given is None:
            return {}
        columns = self._columns_for("--cluster")
        names = given
        if isinstance(given, str):
            names = [given] if columns.find(given) else [name.strip() for name in given.split(",")]
        are_names = isinstance(names, Sequence) and all(isinstance(name, str) for name in names)
        if not are_names or len(names) not in (1, 2) or len(set(names)) < len(names):
            raise PlackettError(f"--cluster is {quoted(given)}; expected one column, or two")
        values = {name: columns.ranking_values(name, "--cluster", self._arrays) for name in names}
        return {name: codes_of(column)[0] for name, column in values.items()}

    def _columns_for(self, option: str) -> Columns:
        if self._columns is None:
            raise PlackettError(
                f"{option} names a column, but these rankings have no columns; "
                "read them from a table that has it"
            )
        require_polars()
        return self._columns


def require_rankings(data: object, *, teams: bool = False) -> Rankings:
    if not isinstance(data, Rankings):
        if hasattr(type(data), "_refusal"):  # Shards, which lie in a higher layer.
            raise cast(Any, data)._refusal()
        hint = "Rankings.from_orderings" if isinstance(data, list | np.ndarray) else "plackett.read"
        raise PlackettError(
            f"the data is a {type(data).__name__}; expected Rankings, which {hint} makes from it"
        )
    if data._teams is not None and not teams:
        raise PlackettError(
            "these rankings are of teams, and this takes only rankings of single items; give each "
            "team one name and read that as the item"
        )
    return data
