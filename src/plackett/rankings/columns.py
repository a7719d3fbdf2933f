"""The input's other columns, kept beside the rankings for clusters, groups and covariates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from plackett.rankings.arrays import RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.text import listing, quoted
from plackett.support.types import Ints

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Columns:
    """A view of the table that the rankings came from. A column is fetched only when asked for."""

    names: tuple[str, ...]
    fetch: Callable[[str], "pl.Series"]  # a name to that column, in the table's own rows
    locate: Callable[[int], str]  # a row of the table to words such as `votes.csv, line 5`
    rows: Ints  # the table's row of each entry if `per_entry`, else of each ranking
    per_entry: bool
    unused: tuple[str, ...] = ()  # the names that played no part in reading the rankings
    sides: tuple[str, str] | None = None  # in pairs, the columns that name the two items
    semicolons: bool = False  # where these separate cells, a comma in a number is its point
    short_names: Mapping[str, str] = field(default_factory=dict)  # a survey's `Q5`, to its column
    # The columns that --ranking, --item, --team, --left and --right named, or could have.
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __getstate__(self) -> object:
        require_polars()
        return vars(self)

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        if name in self.names:
            return name
        wanted = str(name).strip().casefold()
        spellings = (*zip(self.names, self.names, strict=True), *self.short_names.items())
        return next((name for known, name in spellings if known.strip().casefold() == wanted), None)

    def values(self, name: str, option: str) -> "pl.Series":
        """A value for each of `rows`. A missing one is an error that names its row."""
        import polars as pl

        found = self.find(name)
        if found is None:
            raise PlackettError(
                f"{option}: there is no column {quoted(name)}; "
                f"the columns are {listing(self.names, most=20)}"
            )
        values = self.fetch(found).gather(self.rows)
        if values.dtype in (pl.String, pl.Categorical, pl.Enum):
            values = values.cast(pl.String).str.strip_chars().replace("", None)
        elif values.dtype.is_float():
            values = values.fill_nan(None)
        if values.has_nulls():
            row = int(self.rows[values.is_null().arg_true()[0]])
            raise PlackettError(
                f"{self.locate(row)}: {quoted(found)} has no value, and {option} needs one; "
                "fill it in or remove the row"
            )
        return values

    def ranking_values(self, name: str, option: str, arrays: RankingArrays) -> "pl.Series":
        """A value for each ranking. In a table of entries it must not change within one."""
        values = self.values(name, option)
        if not self.per_entry:
            return values
        firsts = values.gather(arrays.offsets[:-1])
        differs = (values != firsts.gather(arrays.owners())).arg_true()
        if len(differs):
            entry = differs[0]
            raise PlackettError(
                f"{self.locate(int(self.rows[entry]))}: {quoted(name)} is {quoted(values[entry])}, "
                f"unlike the rest of its ranking; {option} needs one value for each ranking"
            )
        return firsts

    def take(self, rankings: Ints, positions: Ints) -> "Columns":
        return replace(self, rows=self.rows[positions if self.per_entry else rankings])


def codes_of(values: "pl.Series") -> tuple[Ints, Sequence[object]]:
    """Number the distinct values in sorted order; return each value's number, and the values."""
    codes = values.rank("dense").to_numpy().astype(np.int64) - 1
    return codes, values.unique().sort().to_list()
