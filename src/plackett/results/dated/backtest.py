"""`Backtest`: how forecasts from earlier rankings alone would have fared."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plackett.dynamics.backtest import SYSTEMS, Fixtures, paired_error
from plackett.io.times.clock import Clock
from plackett.io.times.periods import Periods
from plackett.results.dated.settings import Explained
from plackett.results.leaderboard import number
from plackett.results.tabular import Tabular
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted
from plackett.support.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GROUPS, _LEAST_IN_A_GROUP = 10, 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Backtest(Tabular):
    """Forecasts of each period from earlier ones. `plackett.backtest` makes one.

    Attributes
    ----------
    model : str
    settings : dict
        As `History.settings`, from the rankings before the start.
    notes : tuple of Note
    """

    model: str
    settings: dict[str, Any]
    notes: tuple[Note, ...]
    _fixtures: Fixtures
    _chances: tuple[Floats, ...]  # for each system: rows for pairs, or each entry's win
    _has_ties: bool
    _clock: Clock
    _periods: Periods

    @property
    def _losses(self) -> list[Floats]:
        return [self._fixtures.losses(each, has_ties=self._has_ties) for each in self._chances]

    def table(self) -> pl.DataFrame:
        """system, n, log_loss, difference and difference_se, for track, static and elo.

        The loss is of a pair's outcome, or of a field's winner. A difference is that system's loss
        less track's, so track did better where it is positive. Its error takes periods as clusters.
        """
        timeline, losses = self._fixtures.timeline, self._losses
        weights, periods = timeline.arrays.weights, self._periods.numbers(timeline.times)
        total = float(weights.sum())
        return pl.DataFrame(
            {
                "system": SYSTEMS,
                "n": [int(total) if total % 1 == 0 else total] * len(SYSTEMS),
                "log_loss": [weights @ each / total for each in losses],
                "difference": [weights @ (each - losses[0]) / total for each in losses],
                "difference_se": pl.Series(
                    [number(paired_error(each - losses[0], weights, periods)) for each in losses],
                    dtype=pl.Float64,
                ),
            }
        )

    def forecasts(self) -> pl.DataFrame:
        """What was forecast, in order of time; `ranking` counts the input's rankings from 1.

        For pairs, a row has ranking, time, left, right, track's win, tie and loss, and the outcome
        (left, tie or right). For fields, a row is an entry: ranking, time, item, win and won. Then
        come the weight, and the ranking's log_loss, static_log_loss and elo_log_loss.
        """
        require_polars()
        fixtures, timeline = self._fixtures, self._fixtures.timeline
        labels = fixtures.labels
        rows = np.arange(len(timeline)) if timeline.is_pairs else timeline.arrays.owners()
        if timeline.is_pairs:
            outcomes = pl.Series(["right", "tie", "left"]).gather(
                1 + fixtures.won[::2].astype(int) - fixtures.won[1::2]
            )
            chances = dict(zip(("win", "tie", "loss"), self._chances[0], strict=True))
            own = {"left": labels[::2], "right": labels[1::2], **chances, "outcome": outcomes}
        else:
            own = {"item": labels, "win": self._chances[0], "won": fixtures.won}
        names = ["log_loss", *(f"{system}_log_loss" for system in SYSTEMS[1:])]
        return pl.DataFrame(
            {
                "ranking": fixtures.sources[rows] + 1,
                "time": self._clock.series("time", timeline.times[rows]),
                **own,
                "weight": timeline.arrays.weights[rows],
                **{name: losses[rows] for name, losses in zip(names, self._losses, strict=True)},
            }
        )

    def _calibration(self) -> pl.DataFrame:
        """system, predicted, observed and se, for groups of about equal chances of a win."""
        arrays, won, rows = self._fixtures.timeline.arrays, self._fixtures.won, []
        weights = np.repeat(arrays.weights, arrays.sizes)
        winners = np.repeat(np.add.reduceat(1.0 * won, arrays.offsets[:-1]), arrays.sizes)
        is_pairs = self._fixtures.timeline.is_pairs
        observed = won * ((winners == 1) if is_pairs and self._has_ties else 1 / winners)
        for system, chances in zip(SYSTEMS, self._chances, strict=True):
            wins = chances[::2].T.ravel() if is_pairs else chances
            order = np.argsort(wins, kind="stable")
            # In a field most entries have no chance, so groups hold equal shares of the wins.
            mass = np.cumsum((weights if is_pairs else weights * wins)[order])
            count = int(np.clip(mass[-1] // _LEAST_IN_A_GROUP, 2, _MOST_GROUPS))
            cuts = np.searchsorted(mass, mass[-1] * np.arange(1, count) / count)
            for group in filter(len, np.split(order, cuts)):
                mean, seen = (
                    np.average(x[group], weights=weights[group]) for x in (wins, observed)
                )
                rows.append((system, mean, seen, np.sqrt(mean * (1 - mean) / weights[group].sum())))
        return pl.DataFrame(rows, schema=["system", "predicted", "observed", "se"], orient="row")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each system's calibration: how often sides won, against their forecast chance."""
        from plackett.reporting.plots import dated_plots

        require_polars()
        return dated_plots.calibration(self._calibration(), ax)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return {
            "model": self.model,
            "start": self._clock.text(self._periods.origin),
            "every": str(self._periods),
            "settings": dict(self.settings),
            "notes": as_documents(self.notes),
            "systems": self.table().to_dicts(),
        }

    def _headline(self) -> str:
        timeline = self._fixtures.timeline
        count = len(np.unique(self._periods.numbers(timeline.times)))
        return (
            f"Log loss of the {'outcome' if timeline.is_pairs else 'winner'}, over "
            f"{counted(count, 'period')} of {self._periods} from "
            f"{self._clock.text(self._periods.origin)}; lower is better"
        )

    @property
    def _settings(self) -> Explained:
        return Explained(self.settings, self._clock)
