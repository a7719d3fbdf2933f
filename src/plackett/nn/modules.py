"""The losses as modules with a reduction, like those of `torch.nn`."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from plackett.nn.geometric import geometric_nll
from plackett.nn.luce import TIES, luce_nll
from plackett.support.errors import PlackettError
from plackett.support.options import choice, whole_number

_REDUCTIONS = ("mean", "sum", "none")


class LuceLoss(nn.Module):
    """`luce_nll` as a module.

    Parameters
    ----------
    reduction : "mean", "sum" or "none"
        Over the lists, whatever their lengths.
    top, ties
        As in `luce_nll`.
    """

    def __init__(
        self, reduction: str = "mean", *, top: int | None = None, ties: str = "error"
    ) -> None:
        super().__init__()
        self.reduction = choice("reduction", reduction, _REDUCTIONS)
        self.top = None if top is None else whole_number("top", top, least=1)
        self.ties = choice("ties", ties, TIES)

    def forward(self, scores: Tensor, ranks: Any = None, mask: Any = None) -> Tensor:
        """With no `ranks`, each list is best first, as in (chosen, rejected)."""
        # Taken for ranks, a column of rejected scores would give a loss of zero and no error.
        is_score_like = isinstance(ranks, Tensor) and ranks.is_floating_point()
        if is_score_like and ranks.shape[1:] in ((), (1,)) and ranks.shape == np.shape(scores):
            raise PlackettError(
                f"scores and ranks both have the shape {tuple(ranks.shape)}; expected (lists, "
                "items); for pairs give one argument, torch.column_stack([chosen, rejected])"
            )
        return _reduced(luce_nll(scores, ranks, mask, top=self.top, ties=self.ties), self.reduction)

    def extra_repr(self) -> str:
        return f"reduction={self.reduction!r}, top={self.top}, ties={self.ties!r}"


class GeometricLoss(nn.Module):
    """`geometric_nll` as a module.

    Parameters
    ----------
    reduction : "mean", "sum" or "none"
        Over the cells.
    descending : bool
        As in `geometric_nll`.
    """

    def __init__(self, reduction: str = "mean", *, descending: bool = False) -> None:
        super().__init__()
        self.reduction = choice("reduction", reduction, _REDUCTIONS)
        self.descending = descending

    def forward(self, logits: Tensor, counts: Any, mask: Any = None) -> Tensor:
        """The arguments are those of `geometric_nll`."""
        values = geometric_nll(logits, counts, mask, descending=self.descending)
        return _reduced(values, self.reduction)

    def extra_repr(self) -> str:
        return f"reduction={self.reduction!r}, descending={self.descending}"


def _reduced(values: Tensor, reduction: str) -> Tensor:
    if choice("reduction", reduction, _REDUCTIONS) == "none":
        return values
    return values.mean() if reduction == "mean" else values.sum()
