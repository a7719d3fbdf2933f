"""The Plackett-Luce model as a listwise loss (ListMLE), with Efron's treatment of ties.

A bucket of d tied items takes d places. At each of them every member wins a share 1/d, and those
who have won are taken out evenly: with a share f of the bucket left, the remaining rate is

    f Λ + (1 − f) Λ′,

where Λ sums exp(score) over the bucket and all later items, and Λ′ over the later ones alone.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from plackett.nn.tensors import broadcast, broadcast_mask, network_output, observed, widest
from plackett.support.errors import PlackettError
from plackett.support.options import choice, whole_number

TIES = ("error", "efron")


def luce_nll(
    scores: Tensor, ranks: Any, mask: Any = None, *, top: int | None = None, ties: str = "error"
) -> Tensor:
    """Minus the log-probability of each list's order. For pairs, the Bradley-Terry loss.

    Parameters
    ----------
    scores : Tensor, (lists, items)
        Higher is better. An item of score `-inf` is never chosen before another.
    ranks : Tensor or array, (lists, items) or (items,), or None
        Lower is better; only the order matters. An item of rank `inf` took part, and is known
        only to lie below the ranked ones. None says that each list is already best first.
    mask : booleans, (lists, items) or (items,), optional
        False for padding, whose scores and ranks are ignored and whose gradient is zero.
    top : int, optional
        Use only the first `top` places of each list; the other items lie below, in any order.
        A tie across the last of them shares the places that count.
    ties : "error" or "efron"
        Refuse equal ranks, or use Efron's approximation, as Cox regression does. A tie then
        draws its items' scores together, and a shift of a list's scores still changes nothing.

    Returns
    -------
    Tensor, (lists,)
        In float32, or in float64 if the scores are.
    """
    scores = network_output("scores", scores, "(lists, items)")
    choice("ties", ties, TIES)
    places = scores.shape[1] if top is None else whole_number("top", top, least=1)
    if ranks is not None:
        ranks = broadcast("ranks", observed("ranks", ranks), scores.shape)
    like = scores if ranks is None else ranks
    present = torch.ones_like(like, dtype=torch.bool)
    if mask is not None:
        present = broadcast_mask(mask, like)
    if scores.numel() == 0:
        return scores.sum(1)
    if ranks is None:
        return _nll(scores, present, present & (present.cumsum(1) <= places))
    _refuse_undefined(ranks, present)

    # Padding goes to the front, where it parts no tie.
    order = ranks.argsort(dim=1, stable=True)
    if mask is not None:
        order = order.gather(1, present.gather(1, order).byte().argsort(dim=1, stable=True))
    ranks, present = ranks.gather(1, order), present.gather(1, order)
    is_stage = present & ranks.isfinite() & (present.cumsum(1) <= places)
    ties_next = present[:, :-1] & (ranks[:, :-1] == ranks[:, 1:])
    if ties == "error":
        _refuse_ties(ranks, is_stage[:, :-1] & ties_next, order)

    order, present, is_stage = (x.to(scores.device) for x in (order, present, is_stage))
    spans = _spans(ties_next.to(scores.device)) if ties == "efron" else None
    return _nll(scores.gather(1, order), present, is_stage, spans)


def _spans(ties_next: Tensor) -> tuple[Tensor, Tensor]:
    """For each place, where its bucket starts and where the next one does."""
    buckets = pad((~ties_next).cumsum(1), (1, 0))
    return torch.searchsorted(buckets, buckets), torch.searchsorted(buckets, buckets, right=True)


def _nll(
    ordered: Tensor, present: Tensor, is_stage: Tensor, spans: tuple[Tensor, Tensor] | None = None
) -> Tensor:
    """From scores in the order of their ranks."""
    scores = widest(ordered)
    # The gradient of logcumsumexp is NaN at −inf, so the least finite number stands in for it.
    least = torch.finfo(scores.dtype).min
    competes = present & ~scores.isneginf()
    best = scores.detach().masked_fill(~competes, least).amax(1, keepdim=True)
    scores = torch.where(competes, scores - best, least)
    log_remaining = scores.flip(1).logcumsumexp(1).flip(1)
    if spans is None:
        wins, terms = is_stage, log_remaining - scores
    else:
        starts, ends = spans
        sizes = (ends - starts).to(scores.dtype)
        stages_before = pad(is_stage.cumsum(1), (1, 0))
        shares = (stages_before.gather(1, ends) - stages_before.gather(1, starts)) / sizes
        left = (ends - torch.arange(scores.shape[1], device=scores.device)) / sizes
        log_later = pad(log_remaining, (0, 1), value=least).gather(1, ends)
        log_remaining = log_remaining.gather(1, starts)
        gaps = log_later - log_remaining
        # The second derivative of logcumsumexp is wrong where its gradient is a computed zero.
        gaps = gaps.where(is_stage & (left < 1) & (gaps.detach().exp() > 0), least)
        thinning = torch.log(left + (1 - left) * gaps.exp())
        wins, terms = shares > 0, shares * (log_remaining - scores) + thinning * is_stage
    values = torch.where(wins & competes, terms, 0.0).sum(1)
    is_impossible = (wins & ~competes & (log_remaining > least)).any(1)
    return values.masked_fill(is_impossible, torch.inf).to(ordered.dtype)


def _refuse_undefined(ranks: Tensor, present: Tensor) -> None:
    wrong = (present & (ranks.isnan() | ranks.isneginf())).nonzero()
    if len(wrong):
        row, item = wrong[0].tolist()
        raise PlackettError(
            f"ranks[{row}, {item}] is {ranks[row, item].item():g}; mask an item that took no "
            "part, and give inf to one that lies below the ranked items"
        )


def _refuse_ties(ranks: Tensor, is_tied: Tensor, order: Tensor) -> None:
    tied = is_tied.nonzero()
    if len(tied):
        row, place = tied[0].tolist()
        first, second = order[row, place : place + 2].tolist()
        raise PlackettError(
            f"ranks[{row}, {first}] and ranks[{row}, {second}] are both "
            f'{ranks[row, place].item():g}; give ties="efron" for ties, mask for padding, and top '
            "or a rank of inf for unranked items"
        )
