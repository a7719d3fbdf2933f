"""Ranking likelihoods as PyTorch losses. Needs the `cells` extra."""

from plackett.support.extras import needs_extra

with needs_extra("cells"):
    from plackett.nn.buckets import Buckets
    from plackett.nn.geometric import geometric_nll
    from plackett.nn.luce import luce_nll
    from plackett.nn.modules import GeometricLoss, LuceLoss

__all__ = ["Buckets", "GeometricLoss", "LuceLoss", "geometric_nll", "luce_nll"]
