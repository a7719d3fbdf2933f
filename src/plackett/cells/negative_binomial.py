"""The negative binomial loss: the control against which the geometric loss is judged."""

import torch
from torch import Tensor
from torch.nn.functional import softplus


def negative_binomial_nll(log_means: Tensor, counts: Tensor, log_shapes: Tensor) -> Tensor:
    """One value for each cell. A gene of mean μ and shape r has the variance μ + μ²/r."""
    shapes = log_shapes.exp()
    log_odds = log_means - log_shapes
    totals = counts + shapes
    terms = totals * softplus(log_odds) - counts * log_odds
    terms = terms - torch.lgamma(totals) + torch.lgamma(counts + 1)
    return terms.sum(1) + torch.lgamma(shapes).sum()
