"""What the results of raters share: predictions for a rater or the crowd, saving and reports."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from plackett.inference.prediction.field import Prediction
from plackett.rankings.orderings import checked_label
from plackett.rankings.roster import checked_field
from plackett.raters.prediction import Scenario, log_probability, predict_scenarios
from plackett.results.contrast import HeadToHead
from plackett.results.fit import Fit
from plackett.results.forecasting import caution, cautions_of, head_to_head_of, prediction_table
from plackett.results.tabular import Tabular
from plackett.support.files import FilePath
from plackett.support.forks import require_polars
from plackett.support.notes import Note, as_documents
from plackett.support.text import counted, quoted
from plackett.support.types import Floats, Label

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from plackett.rankings.weak_orders import WeakOrder

NEW_RATER = -1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RaterResult(Tabular):
    rater: str | None
    n_raters: float
    notes: tuple[Note, ...]
    _boards: Mapping[int, Fit]
    _labels: Sequence[Label]  # of the raters
    _weights: Floats  # how many each rater stands for
    _options: Mapping[str, Any]  # those of the verb that were not left at their defaults
    _origin: tuple[str | None, dict[str, Any]] | None = None  # as `Rankings` has it; never saved
    _verb: ClassVar[str]

    @property
    def _first(self) -> Fit:
        return next(iter(self._boards.values()))

    @property
    def model(self) -> str:
        return self._first.model

    @property
    def items(self) -> tuple[Label, ...]:
        """The labels, in the data's order."""
        return self._first.items

    @property
    def converged(self) -> bool:
        return all(board.converged for board in self._boards.values())

    @abstractmethod
    def raters(self) -> "pl.DataFrame":
        """What was found of each rater."""

    def _rater_column(self) -> "pl.Series":
        import polars as pl

        return pl.Series("rater", list(self._labels))

    def _stacked(self, name: str) -> "pl.DataFrame":
        """The leaderboards one after another, with their numbers in a first column."""
        import polars as pl

        require_polars()
        tables = (
            board.table().select(pl.lit(number, pl.Int64).alias(name), pl.all())
            for number, board in self._boards.items()
        )
        return pl.concat(tables, how="vertical_relaxed")

    @abstractmethod
    def _scenarios(
        self, labels: Sequence[Label], rater: int | None, **conditions: Any
    ) -> tuple[list[Label], list[Scenario]]:
        """The field as the result spells it, and what this rater's parameters for it may be."""

    def _of_boards(
        self, labels: Sequence[Label], chances: Mapping[int, float]
    ) -> tuple[list[Label], list[Scenario]]:
        scenarios = []
        for number, chance in chances.items():
            board = self._boards[number]
            names, values = board._predictor.field_of(board._roster, labels)
            scenarios.append(Scenario(chance, values[None], board._predictor.log_tie))
        return names, scenarios

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {str(label): number for number, label in enumerate(self._labels)}

    def _number_of(self, rater: Label | None) -> int | None:
        if rater is None:
            return None
        return self._numbers.get(str(checked_label(rater, "the rater")).strip(), NEW_RATER)

    def _cautions(self, rater: Label | None = None, **conditions: Any) -> list[Note]:
        notes = cautions_of(self.notes) + self._first._predictor.held_equal(
            conditions.get("covariates") or (), conditions.get("order_effect", False)
        )
        if self._number_of(rater) == NEW_RATER:
            message = f"There is no rater {quoted(rater)}, so this is for a new one."
            notes.append(Note("new-rater", message, warning=True))
        return notes

    def _predicted(
        self, items: object, rater: Label | None, **conditions: Any
    ) -> tuple[list[Label], Prediction]:
        names, found = self._scenarios(checked_field(items), self._number_of(rater), **conditions)
        caution(self._cautions(rater, **conditions))
        return names, predict_scenarios(self._first._family, found)

    def predict(self, items: Iterable[Label], *, rater: Label | None = None) -> "pl.DataFrame":
        """How a rater would rank these items, with the columns of `Fit.predict`.

        It averages over what is unknown of the rater. Without one, or with a warning for one who
        is not in the data, it is for a rater drawn at random.
        """
        return prediction_table(*self._predicted(items, rater))

    def head_to_head(
        self, first: Label, second: Label, *, rater: Label | None = None
    ) -> HeadToHead:
        """The chances that the first item wins, ties and loses. `rater` is as in `predict`."""
        return head_to_head_of(self._predicted([first, second], rater)[1])

    def probability(
        self, order: "WeakOrder | Sequence[Any]", *, rater: Label | None = None, log: bool = False
    ) -> float:
        """The chance of a weak order, as in `Fit.probability`. `rater` is as in `predict`."""
        from plackett.rankings.weak_orders import WeakOrder

        labels, arrays = (order if isinstance(order, WeakOrder) else WeakOrder(order))._flattened()
        _, found = self._scenarios(labels, self._number_of(rater))
        caution(self._cautions(rater))
        value = log_probability(self._first._family, found, arrays)
        return value if log else float(np.exp(value))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's main picture, on these axes or on a new pyplot figure."""
        from plackett.results.pages.raters.report import draw_main_picture

        return draw_main_picture(self, ax)

    def save(self, path: FilePath) -> None:
        """Write a file that `plackett.load` opens. It holds the raters' ids."""
        from plackett.results.saved.raters import save_raters

        save_raters(self, path)

    def report(self, path: FilePath, *, rater_ids: bool = False) -> None:
        """Write one HTML file, which works offline. It names raters only with `rater_ids`."""
        from plackett.results.pages.raters.report import write_raters_report

        write_raters_report(self, path, rater_ids=rater_ids)

    def _document(self, **own: Any) -> dict[str, Any]:
        count = int(self.n_raters) if self.n_raters % 1 == 0 else self.n_raters
        shared = {"model": self.model, "converged": self.converged, "rater": self.rater}
        return {**shared, "n_raters": count, **own, "notes": as_documents(self.notes)}

    def _sizes(self) -> str:
        sizes = f"{counted(len(self.items), 'item')} from {counted(self.n_raters, 'rater')}"
        return sizes + ", not converged" * (not self.converged)
