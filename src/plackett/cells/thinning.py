"""Thinning: a cell keeps each unit of its levels with some chance, as if it were read less deeply.

The encoder is trained on thinned cells alone, so it embeds best from what it would see on average.
"""

import numpy as np
import torch
from torch import Tensor

from plackett.cells.minibatches import Minibatch
from plackett.support.types import Ints

_SHARES = (0.1, 0.5)
MEAN_SHARE = sum(_SHARES) / 2
# log t, a unit apart. The trapezium rule is then right to about 1e-4.
_NODES = np.arange(-16.0, 4.0)


def thinned(cells: Minibatch, random: np.random.Generator) -> Ints:
    shares = random.uniform(*_SHARES, len(cells))
    return random.binomial(cells.levels, np.repeat(shares, cells.sizes))


def mean_log1p(levels: Tensor, scales: Tensor, share: float) -> Tensor:
    """The mean of log(1 + a K) for K ~ Binomial(level, share), with a scale a for each cell.

    log(1 + a K) is the integral of exp(−t) (1 − exp(−a K t)) over log t, and the mean of the last
    exponential is the binomial's generating function. So nothing is drawn.
    """
    each_level = torch.arange(int(levels.amax()) + 1).to(levels)
    table = levels.new_zeros((len(levels), len(each_level)))
    for time in np.exp(_NODES).tolist():
        log_mean = torch.log1p(share * torch.expm1(-time * scales))
        table.sub_((log_mean * each_level).expm1_(), alpha=float(np.exp(-time)))
    return table.gather(1, levels.long())
