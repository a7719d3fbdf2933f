"""A conditional variational autoencoder of cells. Its encoder reads only the order of the genes."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from plackett.cells.minibatches import Minibatch
from plackett.cells.negative_binomial import negative_binomial_nll
from plackett.cells.thinning import mean_log1p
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
    def start_from(self, cells: Minibatch) -> None:
        """Set the scale of the input, and start every gene at its mean."""
        levels = cells.dense(cells.levels, self.device)
        self.typical_depth.copy_(_depths(levels).median())
        features = self._features(levels)
        self.centres.copy_(features.mean(0))
        self.spreads.copy_(features.std(0, correction=0) + _SPREAD_FLOOR)
        totals = self.targets(cells).sum(0) + 0.5
        self.write_genes.bias.copy_(torch.log(totals / totals.sum() * self.typical_depth))
        self.write_genes.weight.mul_(0.1)

    def labels(self, cells: Minibatch) -> Tensor:
        return torch.tensor(cells.labels, dtype=torch.int64, device=self.device)

    def targets(self, cells: Minibatch) -> Tensor:
        """What the loss scores: levels for the geometric loss, and counts for the control."""
        is_geometric = self.shape.loss == "geometric"
        return cells.dense(cells.levels if is_geometric else cells.values, self.device)

    def encode(self, levels: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of each cell's latent values."""
        return self._encode(self._features(levels), self._log_depths(levels), labels)

    def embed(self, levels: Tensor, labels: Tensor) -> Tensor:
        """The latent means, from the input averaged over thinnings."""
        share = self.shape.embedded_share
        if share == 1:
            return self.encode(levels, labels)[0]
        scales = self.typical_depth / (share * _depths(levels))
        return self._encode(mean_log1p(levels, scales, share), -scales.log(), labels)[0]

    def _encode(
        self, features: Tensor, log_depths: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        conditions, batches = labels.T
        read = self.read_genes(features.sub_(self.centres).div_(self.spreads))
        # Unlike that of indexing, the gradient of index_select is summed in a fixed order.
        read = read + self.read_condition.index_select(0, conditions)
        if self.shape.batches > 1:
            read = read + self.read_batch.index_select(0, batches)
        hidden = silu(self.normalise(read + self.read_depth(log_depths)))
        hidden = silu(self.mix(dropout(hidden, _DROPOUT, self.training)))
        means, log_variances = self.posterior(hidden).chunk(2, 1)
        return means + self.shortcut(read), log_variances.clamp(-12, 12) - 2

    def decode(self, latent: Tensor, labels: Tensor, targets: Tensor) -> Tensor:
        """Log mean counts, which are minus the logits, for cells as deep as the targets."""
        (conditions, batches), log_depths = labels.T, self._log_depths(targets)
        hidden = self.expand(torch.cat([latent, log_depths], 1))
        hidden = hidden + self.expand_condition.index_select(0, conditions)
        if self.shape.batches > 1:
            hidden = hidden + self.expand_batch.index_select(0, batches)
        log_means = self.write_genes(silu(hidden)).add_(log_depths)
        if self.shape.conditions > 1:
            log_means += self.write_condition.index_select(0, conditions)
        if self.shape.batches > 1:
            log_means += self.write_batch.index_select(0, batches)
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
