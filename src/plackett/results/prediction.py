"""Predictions as users see them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from plackett.inference.prediction.field import Prediction
from plackett.results.contrast import HeadToHead
from plackett.support.types import Label

if TYPE_CHECKING:
    import polars as pl


def prediction_table(labels: Sequence[Label], prediction: Prediction) -> "pl.DataFrame":
    import polars as pl

    alike = len(set(map(type, labels))) == 1
    return pl.DataFrame(
        {
            "item": labels if alike else list(map(str, labels)),
            "win": prediction.win,
            "share_first": prediction.share_first,
            "expected_rank": prediction.expected_rank,
        }
    )


def head_to_head_of(pair: Prediction) -> HeadToHead:
    tie = float(pair.tie_for_first)
    win, loss = (max(float(share) - tie, 0.0) for share in pair.share_first)
    return HeadToHead(win, tie, loss)
