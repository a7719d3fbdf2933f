"""From logits back to expression.

The geometric model predicts the order of a cell's genes, and nothing of the values. So a
prediction takes the values that the source cell has and deals them out again in the predicted
order. Gene g waits an exponential time of rate λ_g, whose ceiling is the model's geometric wait;
the longer it waits, the higher the value that it gets.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

_GRID = 64
# The grid of times runs from when the quickest gene has a chance of about e^-4 to have arrived, to
# when the slowest has as much to be still waiting.
_BEFORE_FIRST, _AFTER_LAST = 4.0, 1.5
_FAINTEST_LOGIT = -60.0


def dealt_once(logits: Tensor, values: Tensor, generator: torch.Generator) -> Tensor:
    """Each cell's values, in an order drawn from the model."""
    waits = torch.empty_like(logits).exponential_(generator=generator) / _rates(logits)
    return torch.empty_like(values).scatter_(1, waits.argsort(1), values.sort(1).values)


def dealt_on_average(logits: Tensor, values: Tensor) -> Tensor:
    """The mean of `dealt_once`, in the limit of many genes. Each cell's total is kept.

    At time t about n(t) = Σ_g exp(−λ_g t) genes still wait, and they will get the n(t) highest
    values. The genes that arrive between two times share the values that are used up between them.
    """
    rates = _rates(logits)
    first = -rates.amax(1, keepdim=True).log() - _BEFORE_FIRST
    last = -rates.amin(1, keepdim=True).log() + _AFTER_LAST
    times = torch.exp(first + (last - first) * torch.linspace(0, 1, _GRID).to(rates))
    top_sums = pad(values.sort(1, descending=True).values.double().cumsum(1), (1, 0))

    expected = torch.zeros_like(rates)
    waiting, left = torch.ones_like(rates), top_sums[:, -1:]
    for time in times.T:
        still = torch.exp((rates * -time[:, None]).clamp_(min=_FAINTEST_LOGIT))
        still_left = _interpolated(top_sums, still.sum(1, keepdim=True).double())
        expected += _shared(left - still_left, waiting - still)
        waiting, left = still, still_left
    return expected + _shared(left, waiting)


def _rates(logits: Tensor) -> Tensor:
    return softplus(logits.clamp(min=_FAINTEST_LOGIT))


def _interpolated(table: Tensor, places: Tensor) -> Tensor:
    below = places.long().clamp(max=table.shape[1] - 2)
    return torch.lerp(table.gather(1, below), table.gather(1, below + 1), places - below)


def _shared(amounts: Tensor, weights: Tensor) -> Tensor:
    return weights * (amounts.float().clamp(min=0) / weights.sum(1, keepdim=True).clamp(min=1e-20))
