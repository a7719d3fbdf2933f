"""The geometric Plackett-Luce model as a loss.

With λ = softplus(η), and Λ_b the sum of λ over bucket b and all later buckets,

    −log p = −Σ_g η_g + Σ_b log(exp Λ_b − 1)
           = Σ_g (λ_g − η_g) + Σ_{b>1} Λ_b + Σ_b log(1 − exp(−Λ_b)).

The second form is computed: in the first, two sums over all the genes nearly cancel.

On the CPU a kernel gives the value and the gradient together. PyTorch's own operations serve other
devices, `torch.compile`, `torch.func`, second derivatives, and logits so low that λ may underflow.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from plackett.nn.buckets import Buckets, prepare
from plackett.nn.kernels import stage_sums
from plackett.nn.tensors import network_output, observed, require_same_shape, suits_kernels, widest
from plackett.support.errors import PlackettError

# Past this, softplus(η) is η, and below its negative exp(η), to the last bit of a float64.
_LINEAR = 40.0


def geometric_nll(
    logits: Tensor, counts: Any, mask: Any = None, *, descending: bool = False
) -> Tensor:
    """Minus the log-probability of each cell's ranking of its genes, ties included.

    Parameters
    ----------
    logits : Tensor, (cells, genes)
        η, the log-odds that a gene is chosen at each tick. The lowest count comes first, so a
        high logit means low expression: pass minus the log of a mean count. An infinite logit
        gives NaN.
    counts : Tensor, array, sparse matrix or Buckets, (cells, genes)
        Finite and not negative. Only the order within a cell matters; equal values tie.
    mask : booleans, (cells, genes) or (genes,), optional
        False where a gene was not measured. Such a gene is absent from the ranking, whatever
        its count or logit, and its gradient is zero.
    descending : bool
        Rank the highest value first, as for relevance grades. A high logit is then a high value.

    Returns
    -------
    Tensor, (cells,)
        In float32, or in float64 if the logits are.
    """
    logits = network_output("logits", logits, "(cells, genes)")
    if not isinstance(counts, Buckets):
        counts = observed("counts", counts)
    elif mask is not None or descending:
        raise PlackettError(
            "the buckets are already prepared; give mask and descending to Buckets.from_counts"
        )
    require_same_shape("counts", counts.shape, "logits", logits.shape)
    if logits.numel() == 0:
        return logits.sum(1)
    buckets = counts if isinstance(counts, Buckets) else prepare(counts, mask, descending)
    return _nll(logits, buckets.to(logits.device)).to(logits.dtype)


def _nll(logits: Tensor, buckets: Buckets) -> Tensor:
    if buckets._measured is not None:
        logits = torch.where(buckets._measured, logits, 2 * _LINEAR)  # There λ − η is exactly zero.
    # One graph cannot ask the values which way to go. A NaN, which hides the least, is faint too.
    if torch.compiler.is_compiling() or not logits.detach().amin() >= -_LINEAR:
        return _by_operations(widest(logits), buckets, is_faint=True)
    if suits_kernels(logits):
        return _ByKernel.apply(logits, buckets)
    return _by_operations(logits, buckets, is_faint=False)


class _ByKernel(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, buckets: Buckets) -> Tensor:
        packed, measured = logits.contiguous(), buckets._measured
        rates, gradient = softplus(packed, threshold=_LINEAR), packed.sigmoid()
        counted = rates if measured is None else (rates * measured).contiguous()
        levels = buckets._levels.contiguous().numpy()
        stages = stage_sums(counted.numpy(), levels, bool(buckets._descending), gradient.numpy())
        context.save_for_backward(logits, gradient)
        context.buckets = buckets
        return rates.sub_(packed).sum(1).add_(torch.from_numpy(stages))

    @staticmethod
    def backward(context: Any, weights: Tensor) -> tuple[Tensor, None]:
        logits, gradient = context.saved_tensors
        if not torch.is_grad_enabled():
            return gradient * weights[:, None], None
        values = _by_operations(logits, context.buckets, is_faint=False)
        return torch.autograd.grad(values, logits, weights, create_graph=True)[0], None


def _by_operations(logits: Tensor, buckets: Buckets, *, is_faint: bool) -> Tensor:
    levels, measured = buckets._levels.long(), buckets._measured
    rates = softplus(logits, threshold=_LINEAR)
    width = buckets._width or int(levels.amax()) + 1

    def by_level(values: Tensor) -> Tensor:
        values = values if measured is None else values * measured
        return values.new_zeros((len(values), width)).scatter_add_(1, levels, values)

    def last_first(values: Tensor) -> Tensor:
        return values if buckets._descending else values.flip(1)

    in_level = last_first(by_level(rates))
    # A rate that may have underflowed cannot show that its level is in use.
    is_bucket = (last_first(by_level(torch.ones_like(rates))) if is_faint else in_level) > 0
    remaining = in_level.cumsum(1)
    is_plain = remaining >= math.exp(-_LINEAR - 1)
    log_chances = torch.log(-torch.expm1(-torch.where(is_plain, remaining, 1.0)))
    if is_faint:
        # Where Λ is tiny, log(1 − exp(−Λ)) is log Λ, which is the logsumexp of η.
        fixed = logits.detach() if measured is None else logits.detach().where(measured, -math.inf)
        floor = logits.detach().amin(1, keepdim=True) - 4 * _LINEAR
        peaks = floor.repeat(1, width).scatter_reduce_(1, levels, fixed, "amax")
        sums = by_level((logits - peaks.gather(1, levels)).clamp(max=1).exp())
        log_rates = last_first(peaks + torch.where(sums > 0, sums, 1.0).log()).logcumsumexp(1)
        log_chances = torch.where(is_plain, log_chances, log_rates)
    is_later = is_bucket.cumsum(1) < is_bucket.sum(1, keepdim=True)
    stages = torch.where(is_bucket, log_chances + remaining * is_later, 0.0)
    if is_faint:
        # A bucket's −η and its log Λ may be huge and cancel, so they meet before the other terms.
        return (stages + last_first(by_level(rates - logits))).sum(1)
    return stages.sum(1) + rates.sub_(logits).sum(1)
