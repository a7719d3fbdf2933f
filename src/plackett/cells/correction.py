"""A factor for each gene, which brings predicted means to the observed ones.

The geometric model's order is looser than a real cell's. A deal now and then hands one of the
cell's few large values to an ordinary gene, so most genes come out too high and the top ones too
low. The factors undo that, and each cell's total is then restored.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

# Both sums start with this many counts of a typical cell, so that a rare gene's factor is near 1.
_PRIOR_COUNTS = 5.0


def factors_from(pairs: Iterable[tuple[Tensor, Tensor]], typical_depth: float) -> Tensor:
    """From (observed, dealt) matrices. Each cell counts alike, whatever its depth or units."""
    sums = torch.full((2, 1), _PRIOR_COUNTS / typical_depth, dtype=torch.float64)
    for pair in pairs:
        sums = sums + torch.stack([_shares(values).nansum(0) for values in pair])
    return (sums[0] / sums[1]).float()


def corrected(values: Tensor, factors: Tensor) -> Tensor:
    return _corrected(values, factors).float()


def corrected_draw(values: Tensor, factors: Tensor, random: np.random.Generator) -> Tensor:
    """A cell of whole counts stays whole: each is rounded up or down, with its mean kept."""
    exact = _corrected(values, factors)
    # Rounding the running sums, from one random start, keeps the total too.
    starts = torch.from_numpy(random.uniform(1e-6, 1 - 1e-6, (len(values), 1)))
    whole = (exact.cumsum(1) + starts).floor().diff(dim=1, prepend=torch.zeros_like(starts))
    return torch.where((values.frac() == 0).all(1, keepdim=True), whole, exact).float()


def _corrected(values: Tensor, factors: Tensor) -> Tensor:
    values = values.double()
    return _shares(values * factors.cpu()) * values.sum(1, keepdim=True)


def _shares(values: Tensor) -> Tensor:
    totals = values.sum(1, keepdim=True, dtype=torch.float64)
    return values / totals.where(totals > 0, 1.0)
