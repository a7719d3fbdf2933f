"""The geometric Plackett-Luce model as a loss.

With λ = softplus(η), and Λ_b the sum of λ over bucket b and all later buckets,

    −log p = −Σ_g η_g + Σ_b log(exp Λ_b − 1)
           = Σ_g (λ_g − η_g) + Σ_{b>1} Λ_b + Σ_b log(1 − exp(−Λ_b)).

The second form is computed: in the first, two sums over all the genes nearly cancel.

On the CPU a kernel gives the value and the gradient together, as one operator. PyTorch's own
operations serve other devices, `torch.func` and second derivatives.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from plackett.nn.buckets import Buckets, prepare
from plackett.nn.kernels import LINEAR, losses_and_gradient
from plackett.nn.tensors import network_output, observed, require_same_shape, suits_kernels, widest
from plackett.support.errors import PlackettError

_OPERATOR = "plackett::geometric_nll"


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
        A tie raises all its logits, even a tie of bad items: for rewards and preferences use
        `luce_nll` with `ties="efron"`.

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
    levels, measured = buckets._levels, buckets._measured
    if measured is not None:
        logits = torch.where(measured, logits, 2 * LINEAR)  # There λ − η is exactly zero.
    if suits_kernels(logits):
        values: Tensor
        values, _ = torch.ops.plackett.geometric_nll(
            logits, levels, measured, bool(buckets._descending)
        )
        return values
    return _by_operations(logits, buckets)


def _by_kernel(
    logits: Tensor, levels: Tensor, measured: Tensor | None, descending: bool
) -> tuple[Tensor, Tensor]:
    logits = logits.detach().contiguous()
    # PyTorch's exponentials are vectorised, and Numba's are not.
    rates, gradient = softplus(logits, threshold=LINEAR), logits.sigmoid()
    arrays = (x.numpy() for x in (logits, rates, gradient, levels.contiguous()))
    mask = None if measured is None else measured.contiguous().numpy()
    values = losses_and_gradient(*arrays, mask=mask, descending=descending)
    return torch.from_numpy(values), gradient


def _shapes(logits: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return logits.new_empty(logits.shape[:1]), logits.new_empty(logits.shape)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    logits, ctx.levels, ctx.measured, ctx.descending = inputs
    ctx.save_for_backward(logits, output[1])
    ctx.mark_non_differentiable(output[1])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, weights: Tensor | None, _: object) -> tuple[Tensor | None, ...]:
    logits, gradient = ctx.saved_tensors
    if weights is None:
        gradient = None
    elif torch.is_grad_enabled():  # The gradient is itself to be differentiated.
        values = _by_operations(logits, Buckets(ctx.levels, ctx.measured, ctx.descending))
        (gradient,) = torch.autograd.grad(values, logits, weights, create_graph=True)
    else:
        gradient = gradient * weights[:, None]
    return gradient, None, None, None


torch.library.define(
    _OPERATOR,
    "(Tensor logits, Tensor levels, Tensor? measured, bool descending) -> (Tensor, Tensor)",
)
torch.library.impl(_OPERATOR, "cpu", _by_kernel)
torch.library.register_fake(_OPERATOR, _shapes)
torch.library.register_autograd(_OPERATOR, _backward, setup_context=_remember)


def _by_operations(logits: Tensor, buckets: Buckets) -> Tensor:
    levels, measured = buckets._levels.long(), buckets._measured
    shape = len(levels), buckets._width or int(levels.amax()) + 1

    def last_first(values: Tensor) -> Tensor:
        return values if buckets._descending else values.flip(1)

    def by_level(values: Tensor) -> Tensor:
        values = values if measured is None else values * measured
        return last_first(widest(values.new_zeros(shape).scatter_add_(1, levels, values)))

    # One graph cannot ask the values which way to go. A NaN, which hides the least, is faint too.
    is_faint = torch.compiler.is_compiling() or not logits.detach().amin() >= -LINEAR
    if is_faint:
        # A level whose logits are all faint is raised, so that its λ cannot underflow.
        fixed = logits.detach() if measured is None else logits.detach().where(measured, -math.inf)
        peaks = fixed.new_full(shape, -math.inf).scatter_reduce_(1, levels, fixed, "amax")
        peaks = peaks.where(peaks.isfinite() & (peaks < -LINEAR), 0.0)
        own = peaks.gather(1, levels) if measured is None else peaks.gather(1, levels) * measured
        logits = torch.where(own < 0, logits - own - LINEAR, logits)
        peaks = last_first(widest(peaks))
        margins = (peaks < 0) * LINEAR
    rates = softplus(logits, threshold=LINEAR)
    in_level = by_level(rates)
    is_bucket = in_level > 0
    remaining = (in_level * (peaks + margins).exp() if is_faint else in_level).cumsum(1)
    is_plain = remaining >= math.exp(-LINEAR - 1)
    log_chances = torch.log(-torch.expm1(-torch.where(is_plain, remaining, 1.0)))
    if is_faint:
        # Where Λ is tiny, log(1 − exp(−Λ)) is log Λ.
        log_rates = peaks + (margins + in_level.where(is_bucket, 1.0).log())
        log_rates = log_rates.where(is_bucket, peaks.amin(1, keepdim=True) - 4 * LINEAR)
        log_chances = torch.where(is_plain, log_chances, log_rates.logcumsumexp(1))
        # A bucket's peak and its log Λ may be huge and cancel, so they meet before other terms.
        sizes = by_level(torch.ones_like(rates))
        log_chances = (log_chances - peaks * sizes) - margins * sizes
    is_later = is_bucket.cumsum(1) < is_bucket.sum(1, keepdim=True)
    stages = torch.where(is_bucket, log_chances + remaining * is_later, 0.0)
    values = stages.sum(1) + (rates - logits).sum(1, dtype=stages.dtype if is_faint else None)
    return values.where(values.isfinite(), math.nan) if is_faint else values
