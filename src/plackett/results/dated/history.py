"""`History`: scores that change over time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plackett.dynamics.sharpness import sharpness_of
from plackett.dynamics.smoothed import Smoothed
from plackett.dynamics.standings import Standings
from plackett.io.times.clock import Clock
from plackett.results.contrast import Contrast
from plackett.results.dated.boards import Boards
from plackett.results.dated.settings import Explained, explained
from plackett.results.leaderboard import Leaderboard
from plackett.results.tabular import Tabular
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted, listing, quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Label
from plackett.terms.effects import ITEM

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_UNKNOWNS_TO_PREVIEW = 200_000
_PERIODS_FOR_A_YEAR = 4  # where times are plain numbers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class History(Tabular):
    """Scores at every time, each from all the rankings before and after it.

    `plackett.track` and `plackett.load` make one; the constructor is private. A score is shown
    less the mean of the items that are active at its time. Wherever a time is asked for, give a
    date, or text or a number as the data spells it. Bands are worked out when first needed.

    Attributes
    ----------
    scale : str
    notes : tuple of Note
    """

    scale: str
    notes: tuple[Note, ...]
    _fitted: Smoothed
    _clock: Clock
    _options: Mapping[str, Any]  # those of `track` that were not left at their defaults
    _roles: Mapping[str, Sequence[str]]  # as `Columns` has them
    _origin: tuple[str | None, dict[str, Any]] | None = None  # as `Rankings` has it
    _threads: int | None = None
    _saved_sharpness: float | None = None
    _default_time: float | None = None  # if not the last

    @property
    def items(self) -> tuple[Label, ...]:
        """The label of every item that ever takes part."""
        return self._fitted.timeline.kinds[0].labels

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_rankings(self) -> float:
        """The total weight of the rankings used."""
        return float(self._fitted.timeline.arrays.weights.sum())

    @property
    def model(self) -> str:
        return self._fitted.family.name

    @property
    def converged(self) -> bool:
        return self._fitted.converged

    @property
    def settings(self) -> dict[str, Any]:
        """What was learnt or given, in log-odds. It prints with the meaning of each setting.

        The keys are changes, initial_sd, drift, season_jump, form_sd, form_time, day_sd,
        experience, absence, newcomer, horizon and evidence; and effects, which holds each effect's
        own. A part that did not improve the forecasts is 0.
        """
        return self._settings

    @property
    def _settings(self) -> Explained:
        return explained(self._fitted.settings, self._fitted.timeline, self._clock)

    @property
    def coefficients(self) -> dict[str, dict[str, float]]:
        """`estimate` and `se` of each covariate, in log-odds for one of its units."""
        found = self._coefficient_table.head(len(self._fitted.timeline.covariate_names))
        return {name: {"estimate": value, "se": se} for name, value, se in found.iter_rows()}

    @cached_property
    def _coefficient_table(self) -> pl.DataFrame:
        """term, estimate and se, of the coefficients and then of the tie weights."""
        fitted = self._fitted
        ties = [f"log weight of a tie of {size}" for size in fitted.log_tie]
        with thread_pool(self._threads):
            estimates, errors = fitted.coefficients()
        terms = pl.Series([*fitted.timeline.covariate_names, *ties], dtype=pl.String)
        return pl.DataFrame({"term": terms, "estimate": estimates, "se": errors})

    @cached_property
    def _boards(self) -> list[Boards]:
        fitted = self._fitted
        year = _PERIODS_FOR_A_YEAR * fitted.settings.periods.length
        kinds, year = range(len(fitted.timeline.kinds)), 1.0 if self._clock.is_calendar else year
        return [Boards(self, Standings(fitted, kind, year)) for kind in kinds]

    def _boards_of(self, name: str) -> Boards:
        def key(names: Iterable[str]) -> list[str]:
            return sorted(each.strip().casefold() for each in names)

        require_polars()
        kinds = self._fitted.timeline.kinds
        for kind, boards in zip(kinds, self._boards, strict=True):
            if key(str(name).split(":")) in (key(kind.name.split(":")), key(kind.columns)):
                return boards
        known = listing([quoted(kind.name) for kind in kinds[1:]], most=20)
        advice = f"it has {known}" if known else "track with --effects first"
        raise PlackettError(f"this history has no effect {quoted(name)}; {advice}")

    def _time(self, at: object, option: str = "--at") -> float:
        if at is not None:
            return self._clock.time_of(at, option)
        last = float(self._fitted.timeline.times[-1])
        return last if self._default_time is None else self._default_time

    def effects(self, name: str, at: object = None) -> Leaderboard:
        """The leaderboard of one name in `effects`, or of `"item"`, at a time."""
        return self._boards_of(name).at(self._time(at))

    def table(self, at: object = None) -> pl.DataFrame:
        """The leaderboard of the items that are active at a time; by default, at the last.

        The columns are those of a fit, and `n` counts the rankings up to that time.
        """
        return (self._default_board if at is None else self.effects(ITEM, at)).table()

    @cached_property
    def _default_board(self) -> Leaderboard:
        return self.effects(ITEM)

    def paths(self, items: Iterable[Label] | None = None, *, effect: str = ITEM) -> pl.DataFrame:
        """item, time, score, se, lower and upper, at each time at which an item takes part.

        With `effect`, the items are the values of that effect.
        """
        boards = self._boards_of(effect)
        if items is None:
            return boards.paths()
        given = (
            list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        )
        if not given:
            raise PlackettError("items is empty; name one or more, or leave it out for all")
        places = np.array(list(dict.fromkeys(map(boards.roster.place_of, given))))
        return boards.paths(boards.visits_of(places))

    def contrast(self, first: Label, second: Label, at: object = None) -> Contrast:
        """The first item's score less the second's, at any time since both began."""
        return self._boards_of(ITEM).contrast(first, second, self._time(at))

    def changes(self, since: object = None, at: object = None) -> pl.DataFrame:
        """item, change, se, lower and upper: the risers first, and the fallers last.

        It lists the items that were active at both times and took part between them, and a change
        is against their mean. By default it is over the last year, or a quarter of a short history.
        """
        boards, until = self._boards_of(ITEM), self._time(at)
        start = boards.lately(until) if since is None else self._time(since, "since")
        if since is not None and not self._fitted.timeline.times[0] <= start < until:
            first, last = map(self._clock.text, (self._fitted.timeline.times[0], until))
            raise PlackettError(
                f"since is {quoted(since)}; expected a time from {first}, and before {last}"
            )
        return boards.changes(start, until)

    @cached_property
    def _sharpness(self) -> float:
        with thread_pool(self._threads):
            return self._saved_sharpness or sharpness_of(self._fitted)

    def forecast(
        self,
        fixtures: Any,
        *,
        top: int | Iterable[int] = (3, 10),
        new_items: str = "average",
        **input_options: Any,
    ) -> pl.DataFrame:
        """The chances in each fixture at its own time, averaged over the scores' uncertainty.

        The options and the columns are those of `Fit.forecast`. The fixtures hold their times in
        the column that the history was read from; without it, all are at the last time. With
        `new_items="average"` an item never seen starts as newcomers do.
        """
        from plackett.results.dated.fixtures import of_history
        from plackett.results.fixtures import forecast

        chances = partial(of_history, self)
        return forecast(chances, self._roles, fixtures, top, new_items, input_options)

    def plot(
        self, items: Iterable[Label] | None = None, ax: "Axes | None" = None, *, effect: str = ITEM
    ) -> "Axes":
        """Draw up to 8 items' paths with their 95% bands; by default, the 5 best at the end."""
        from plackett.results.pages.history import plot_paths

        return plot_paths(self, items, ax, effect)

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens. It holds the rankings and their times."""
        from plackett.results.saved.history import save_history

        save_history(self, path)

    def report(self, path: FilePath) -> None:
        """Write one HTML file with the board, risers and fallers, and a chart of the paths."""
        from plackett.results.pages.history import write_history_report

        write_history_report(self, path)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        kinds, total = self._fitted.timeline.kinds[1:], self.n_rankings
        return {
            "model": self.model,
            "scale": self.scale,
            "converged": self.converged,
            "time": self._clock.text(self._time(None)),
            "settings": dict(self.settings),
            "coefficients": self.coefficients,
            "n_items": self.n_items,
            "n_rankings": int(total) if total % 1 == 0 else total,
            "notes": as_documents(self.notes),
            "items": self.table().to_dicts(),
            "effects": {kind.name: self.effects(kind.name).table().to_dicts() for kind in kinds},
        }

    def _headline(self) -> str:
        sizes = f"{counted(self.n_items, 'item')} in {counted(self.n_rankings, 'ranking')}"
        headline = f"{self.model} scores at {self._clock.text(self._time(None))}, from {sizes}"
        return headline + ", not converged" * (not self.converged)

    def _table_to_preview(self) -> pl.DataFrame | None:
        return None if len(self._fitted.unknowns) > _MOST_UNKNOWNS_TO_PREVIEW else self.table()

    @classmethod
    def _restored(cls, document: Mapping[str, Any], arrays: Mapping[str, Any]) -> "History":
        from plackett.results.saved.history import fields_of

        return cls(**fields_of(document, arrays))

    def __reduce__(self) -> tuple[Any, ...]:
        from plackett.results.saved.history import to_saved

        return History._restored, to_saved(self)
