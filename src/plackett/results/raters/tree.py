"""`Tree`: raters split by their covariates, with a leaderboard in each leaf."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.raters.prediction import Scenario
from plackett.raters.trees.growing import Node
from plackett.raters.trees.rules import children_of, path_rule, rule_of
from plackett.results.fit import Fit
from plackett.results.raters.base import NEW_RATER, RaterResult
from plackett.support.errors import PlackettError
from plackett.support.text import counted
from plackett.support.types import Ints, Label

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tree(RaterResult):
    """A tree of raters. `plackett.tree` makes one; the constructor is private.

    Nodes are numbered from 1 at the root, each before those below it. A leaf has its node's number.

    Attributes
    ----------
    on : tuple of str
        The columns that were tried.
    rater : str or None
        The raters' column.
    n_raters : float
    notes : tuple of Note
    """

    on: tuple[str, ...]
    _nodes: Sequence[Node]
    _leaves: Ints  # each rater's; 0 for one with no ranking used
    _verb = "tree"

    @property
    def fits(self) -> Mapping[int, Fit]:
        """Each leaf's leaderboard, by its number."""
        return dict(self._boards)

    @property
    def log_likelihood(self) -> float:
        """The sum of the leaves'."""
        return sum(board.log_likelihood or 0.0 for board in self._boards.values())

    def table(self) -> "pl.DataFrame":
        """`leaf`, then the columns of `Fit.table`. The errors take the leaves as given."""
        return self._stacked("leaf")

    def raters(self) -> "pl.DataFrame":
        """rater and leaf, which is null for a rater with no ranking used."""
        import polars as pl

        leaves = pl.Series([leaf or None for leaf in self._leaves.tolist()], dtype=pl.Int64)
        return pl.DataFrame({"rater": self._rater_column(), "leaf": leaves})

    def splits(self) -> "pl.DataFrame":
        """node, column, rule, p_value; left, the node of those who meet the rule; and right.

        A p-value is adjusted for the number of columns that were tested in its node.
        """
        import polars as pl

        rows = [
            (number, split.column, rule_of(split), split.p_value, *children_of(self._nodes, number))
            for number, node in enumerate(self._nodes, 1)
            if (split := node.split)
        ]
        schema = {"node": int, "column": str, "rule": str, "p_value": float}
        return pl.DataFrame(rows, schema | {"left": int, "right": int}, orient="row")

    def leaves(self) -> "pl.DataFrame":
        """leaf, rule, n_raters and share. The share allows for any sampling weights."""
        import polars as pl

        counts = np.array([self._nodes[leaf - 1].n_raters for leaf in self._boards])
        return pl.DataFrame(
            {
                "leaf": list(self._boards),
                "rule": [path_rule(self._nodes, leaf) for leaf in self._boards],
                "n_raters": counts if (counts % 1).any() else counts.astype(np.int64),
                "share": list(self._shares().values()),
            }
        )

    def _shares(self) -> dict[int, float]:
        sizes = np.bincount(self._leaves, self._weights, len(self._nodes) + 1)
        return {leaf: float(sizes[leaf] / sizes[1:].sum()) for leaf in self._boards}

    def _scenarios(
        self, labels: Sequence[Label], rater: int | None, **conditions: Any
    ) -> tuple[list[Label], list[Scenario]]:
        leaf = 0 if rater is None or rater == NEW_RATER else int(self._leaves[rater])
        scenarios = []
        for number, share in ({leaf: 1.0} if leaf else self._shares()).items():
            try:
                names, found = self._of_boards(labels, {number: share})
            except PlackettError as error:
                raise PlackettError(f"in leaf {number}, {error}") from None
            scenarios += found
        return names, scenarios

    def to_dict(self) -> dict[str, Any]:
        """What `plackett tree --format json` prints."""
        leaves = [row | self._boards[row["leaf"]].to_dict() for row in self.leaves().to_dicts()]
        return self._document(
            on=list(self.on),
            log_likelihood=self.log_likelihood,
            splits=self.splits().to_dicts(),
            leaves=leaves,
        )

    def _headline(self) -> str:
        leaves = counted(len(self._boards), "leaf", "leaves")
        return f"{self.model} scores in {leaves}: {self._sizes()}"
