"""A conditional variational autoencoder of cells. Its encoder reads only the order of the genes."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from plackett.cells.batches import Batch
from plackett.cells.negative_binomial import negative_binomial_nll
from plackett.nn.geometric import geometric_nll

LOSSES = ("geometric", "negative-binomial")

_DROPOUT = 0.1
# Added to each gene's standard deviation, so that the rarest genes are not magnified.
_SPREAD_FLOOR = 0.5


@dataclass(frozen=True)
class Shape:
    genes: int
    conditions: int
    latent: int
    loss: str
    hidden: int = 128
    batches: int = 1
    embedded_share: float = 1.0  # a cell is embedded as if thinned to this share
    has_factors: bool = False


class Network(nn.Module):
    """The names of the weights, and what is computed from them, are part of the saved format."""

    typical_depth: Tensor
    centres: Tensor
    spreads: Tensor
    factors: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        genes, latent, hidden = shape.genes, shape.latent, shape.hidden
        self.register_buffer("typical_depth", torch.ones(()))
        self.register_buffer("centres", torch.zeros(genes))
        self.register_buffer("spreads", torch.ones(genes))
        if shape.has_factors:
            self.register_buffer("factors", torch.ones(genes))

        self.read_genes = nn.Linear(genes, hidden)
        self.read_depth = nn.Linear(1, hidden, bias=False)
        self.read_condition = nn.Parameter(torch.zeros(shape.conditions, hidden))
        self.normalise = nn.LayerNorm(hidden)
        self.mix = nn.Linear(hidden, hidden)
        self.posterior = nn.Linear(hidden, 2 * latent)
        self.shortcut = nn.Linear(hidden, latent, bias=False)

        self.expand = nn.Linear(latent + 1, hidden)
        self.expand_condition = nn.Parameter(torch.zeros(shape.conditions, hidden))
        self.write_genes = nn.Linear(hidden, genes)
        self.write_condition = nn.Parameter(torch.zeros(shape.conditions, genes))
        if shape.batches > 1:
            self.read_batch = nn.Parameter(torch.zeros(shape.batches, hidden))
            self.expand_batch = nn.Parameter(torch.zeros(shape.batches, hidden))
            self.write_batch = nn.Parameter(torch.zeros(shape.batches, genes))
        if shape.loss == "negative-binomial":
            self.log_shapes = nn.Parameter(torch.ones(genes))

    @property
    def device(self) -> torch.device:
        return self.centres.device

    @torch.no_grad()
    def start_from(self, batch: Batch) -> None:
        """Set the scale of the input, and start every gene at its mean."""
        levels = batch.dense(batch.levels, self.device)
        self.typical_depth.copy_(_depths(levels).median())
        features = self._features(levels)
        self.centres.copy_(features.mean(0))
        self.spreads.copy_(features.std(0, correction=0) + _SPREAD_FLOOR)
        totals = self.targets(batch).sum(0) + 0.5
        self.write_genes.bias.copy_(torch.log(totals / totals.sum() * self.typical_depth))
        self.write_genes.weight.mul_(0.1)

    def conditions(self, batch: Batch) -> Tensor:
        return torch.as_tensor(batch.conditions, dtype=torch.int64, device=self.device)

    def targets(self, batch: Batch) -> Tensor:
        """What the loss scores: levels for the geometric loss, and counts for the control."""
        is_geometric = self.shape.loss == "geometric"
        return batch.dense(batch.levels if is_geometric else batch.values, self.device)

    def encode(self, levels: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of each cell's latent values."""
        read = self.read_genes(self._features(levels).sub_(self.centres).div_(self.spreads))
        # Unlike that of indexing, the gradient of index_select is summed in a fixed order.
        read = read + self.read_condition.index_select(0, conditions)
        hidden = silu(self.normalise(read + self.read_depth(self._log_depths(levels))))
        hidden = silu(self.mix(dropout(hidden, _DROPOUT, self.training)))
        means, log_variances = self.posterior(hidden).chunk(2, 1)
        return means + self.shortcut(read), log_variances.clamp(-12, 12) - 2

    def decode(self, latent: Tensor, conditions: Tensor, targets: Tensor) -> Tensor:
        """Log mean counts, which are minus the logits, for cells as deep as the targets."""
        log_depths = self._log_depths(targets)
        hidden = self.expand(torch.cat([latent, log_depths], 1))
        hidden = hidden + self.expand_condition.index_select(0, conditions)
        log_means = self.write_genes(silu(hidden)).add_(log_depths)
        if self.shape.conditions > 1:
            log_means += self.write_condition.index_select(0, conditions)
        return log_means

    def nll(self, log_means: Tensor, targets: Tensor) -> Tensor:
        if self.shape.loss == "geometric":
            return geometric_nll(-log_means, targets)
        return negative_binomial_nll(log_means, targets, self.log_shapes)

    def _features(self, levels: Tensor) -> Tensor:
        return (levels * (self.typical_depth / _depths(levels))).log1p_()

    def _log_depths(self, matrix: Tensor) -> Tensor:
        return torch.log(_depths(matrix) / self.typical_depth)


def _depths(matrix: Tensor) -> Tensor:
    return matrix.sum(1, keepdim=True).clamp(min=1)
