"""`GroupFits`: a leaderboard for each value of a column, and whether they differ."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.inference.checks.group_tests import GroupTest
from plackett.results.fit import Fit
from plackett.results.leaderboard import joined_tables, number
from plackett.results.tabular import Tabular
from plackett.support.files import FilePath
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted, quoted, shortened
from plackett.support.threads import thread_pool

if TYPE_CHECKING:
    import polars as pl

_MOST_OF_A_KIND = 5


@dataclass(frozen=True, eq=False, repr=False)
class GroupFits(Tabular):
    """Fitted scores for each group. `plackett.fit_by` makes one; the constructor is private.

    Attributes
    ----------
    by : str
        The column.
    model : str
        The model of every group, with `auto` resolved.
    fits : mapping
        Each value of the column to the `Fit` of its rankings, which holds only their items. A
        group that could not be fitted is left out, and named in a note.
    test : GroupTest or None
        Of the hypothesis that all groups have the same scores, with `kind`, `statistic`, `df`,
        `denominator_df` and `p_value`. Where it is None, a note says why.
    """

    by: str
    model: str
    fits: Mapping[Hashable, Fit]
    test: GroupTest | None
    _values: "pl.Series"  # the keys of `fits`, in the column's own type
    _first_notes: tuple[Note, ...]
    _last_notes: tuple[Note, ...]
    _origin: tuple[str | None, dict[str, Any]] | None = None  # as `Rankings` has it

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits.values())

    @property
    def notes(self) -> tuple[Note, ...]:
        """Those of the input, of the groups and of the test. Each fit also has all of its own."""
        every = Counter(note for fit in self.fits.values() for note in dict.fromkeys(fit.notes))
        common = [note for note, count in every.items() if count == len(self.fits)]
        own = [
            (value, note)
            for value, fit in self.fits.items()
            for note in fit.notes
            if every[note] < len(self.fits)
        ]
        notes = (*self._first_notes, *common, *_of_groups(self.by, own), *self._last_notes)
        return tuple(dict.fromkeys(notes))

    def table(self) -> "pl.DataFrame":
        """The leaderboards one after another: `group`, then the columns of `Fit.table`."""
        require_polars()
        fits = list(self.fits.values())
        with thread_pool(fits[0]._uncertainty.threads):
            table = joined_tables(fits)
        groups = np.repeat(np.arange(len(fits)), [len(fit._roster.labels) for fit in fits])
        return table.insert_column(0, self._values.gather(groups).alias("group"))

    def forecast(
        self,
        fixtures: Any,
        *,
        top: int | Iterable[int] = (3, 10),
        new_items: str = "error",
        **input_options: Any,
    ) -> "pl.DataFrame":
        """As `Fit.forecast`, with each fixture forecast by the group that its column `by` names."""
        from plackett.results.fixtures import forecast, of_groups

        roles = next(iter(self.fits.values()))._predictor.roles
        return forecast(partial(of_groups, self), roles, fixtures, top, new_items, input_options)

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens. Values but numbers and dates become text."""
        from plackett.results.saved.groups import save_groups

        save_groups(self, path)

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write one HTML file, which works offline, with the groups side by side."""
        from plackett.results.pages.groups import write_groups_report

        write_groups_report(self, path, title)

    def _coefficient_table(self) -> "pl.DataFrame":
        import polars as pl

        tables = ((str(group), fit._coefficient_table()) for group, fit in self.fits.items())
        return pl.concat(
            table.select(pl.lit(name).alias("group"), pl.all()) for name, table in tables
        )

    def to_dict(self) -> dict[str, Any]:
        """What `plackett fit --by COL --format json` prints."""
        groups = [{"group": _plain(value)} | fit.to_dict() for value, fit in self.fits.items()]
        return {
            "by": self.by,
            "model": self.model,
            "converged": self.converged,
            "test": self.test and asdict(self.test),
            "notes": as_documents(self.notes),
            "groups": groups,
        }

    def _headline(self) -> str:
        headline = (
            f"{self.model} scores in {counted(len(self.fits), 'group')} of {shortened(self.by)}"
        )
        return headline + ("" if self.converged else ", not converged")


def _plain(value: Hashable) -> Any:
    if isinstance(value, float) and number(value) is not None:
        return value
    return value if isinstance(value, int | str) else str(value)


def _of_groups(by: str, notes: Iterable[tuple[Hashable, Note]]) -> list[Note]:
    """Each note with its group named. Of many of one kind, the first few stand for the rest."""
    kinds: dict[tuple[str, bool], list[Note]] = {}
    for value, note in notes:
        message = f"Where {shortened(by)} is {quoted(value)}: {note.message}"
        kinds.setdefault((note.code, note.warning), []).append(replace(note, message=message))
    for (code, warning), found in kinds.items():
        if len(found) > _MOST_OF_A_KIND + 1:
            message = f"The like holds in {len(found) - _MOST_OF_A_KIND:,} more groups."
            found[_MOST_OF_A_KIND:] = [Note(code, message, warning)]
    return [note for found in kinds.values() for note in found]
