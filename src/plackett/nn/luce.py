"""The Plackett-Luce model as a listwise loss (ListMLE)."""

from typing import Any

import torch
from torch import Tensor

from plackett.nn.tensors import broadcast_mask, network_output, observed, require_same_shape, widest
from plackett.support.errors import PlackettError
from plackett.support.options import whole_number


def luce_nll(scores: Tensor, ranks: Any, mask: Any = None, *, top: int | None = None) -> Tensor:
    """Minus the log-probability of each list's order. For pairs, the Bradley-Terry loss.

    Parameters
    ----------
    scores : Tensor, (lists, items)
        Higher is better. An item of score `-inf` is never chosen before another.
    ranks : Tensor or array, (lists, items)
        Lower is better; only the order matters. An item of rank `inf` took part, and is known
        only to lie below the ranked ones. Ties among ranked items are refused.
    mask : booleans, (lists, items) or (items,), optional
        False for padding, whose scores and ranks are ignored and whose gradient is zero.
    top : int, optional
        Use only the first `top` places of each list; the other items lie below, in any order.

    Returns
    -------
    Tensor, (lists,)
        In float32, or in float64 if the scores are.
    """
    scores = network_output("scores", scores, "(lists, items)")
    ranks = observed("ranks", ranks).to_dense()
    require_same_shape("ranks", ranks.shape, "scores", scores.shape)
    places = scores.shape[1] if top is None else whole_number("top", top, least=1)
    present = torch.ones_like(ranks, dtype=torch.bool)
    if mask is not None:
        present = broadcast_mask(mask, ranks)
    if scores.numel() == 0:
        return scores.sum(1)
    _refuse_undefined(ranks, present)

    # Padding goes to the front, where it is in no stage's remaining set.
    order = ranks.argsort(dim=1, stable=True)
    if mask is not None:
        order = order.gather(1, present.gather(1, order).byte().argsort(dim=1, stable=True))
    ranks, present = ranks.gather(1, order), present.gather(1, order)
    is_stage = present & ranks.isfinite() & (present.cumsum(1) <= places)
    _refuse_ties(ranks, is_stage, order)

    order, present, is_stage = (x.to(scores.device) for x in (order, present, is_stage))
    return _nll(widest(scores.gather(1, order)), present, is_stage).to(scores.dtype)


def _nll(scores: Tensor, present: Tensor, is_stage: Tensor) -> Tensor:
    """From scores in the order of their ranks."""
    # The gradient of logcumsumexp is NaN at −inf, so the least finite number stands in for it.
    least = torch.finfo(scores.dtype).min
    competes = present & ~scores.isneginf()
    best = scores.detach().masked_fill(~competes, least).amax(1, keepdim=True)
    scores = torch.where(competes, scores - best, least)
    log_remaining = scores.flip(1).logcumsumexp(1).flip(1)
    values = torch.where(is_stage & competes, log_remaining - scores, 0.0).sum(1)
    is_impossible = (is_stage & ~competes & (log_remaining > least)).any(1)
    return values.masked_fill(is_impossible, torch.inf)


def _refuse_undefined(ranks: Tensor, present: Tensor) -> None:
    wrong = (present & (ranks.isnan() | ranks.isneginf())).nonzero()
    if len(wrong):
        row, item = wrong[0].tolist()
        raise PlackettError(
            f"ranks[{row}, {item}] is {ranks[row, item].item():g}; mask an item that took no "
            "part, and give inf to one that lies below the ranked items"
        )


def _refuse_ties(ranks: Tensor, is_stage: Tensor, order: Tensor) -> None:
    tied = (is_stage[:, :-1] & (ranks[:, :-1] == ranks[:, 1:])).nonzero()
    if len(tied):
        row, place = tied[0].tolist()
        first, second = order[row, place : place + 2].tolist()
        raise PlackettError(
            f"ranks[{row}, {first}] and ranks[{row}, {second}] are both "
            f"{ranks[row, place].item():g}, and luce_nll has no ties; use geometric_nll for ties, "
            "mask for padding, and top or a rank of inf for unranked items"
        )
