"""What a trained network says of cells: their embedding, and their genes under any condition."""

from collections.abc import Iterable
from typing import Any

import anndata
import numpy as np
import pandas as pd
import polars as pl
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from torch import Tensor

from plackett.cells.correction import corrected, corrected_draw, factors_from
from plackett.cells.dealing import dealt_on_average, dealt_once
from plackett.cells.minibatches import Minibatch
from plackett.cells.network import Network
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.types import Floats

# Changes are those of log(1 + mean count), with every cell scaled to this total.
_TOTAL = 10_000
_MOST_COUNT = 1e18  # NumPy draws from no larger Poisson mean


def embedded(network: Network, cells: Minibatch) -> NDArray[np.float32]:
    levels = cells.dense(cells.levels, network.device)
    return network.embed(levels, network.labels(cells)).cpu().numpy()


def expected(network: Network, cells: Minibatch, to: int | None) -> NDArray[np.float32]:
    """Mean values under a condition, or under each cell's own, at each cell's own total."""
    values = _uncorrected(network, cells, to)
    return (corrected(values, network.factors) if network.shape.has_factors else values).numpy()


def learnt_factors(network: Network, minibatches: Iterable[Minibatch]) -> Tensor:
    pairs = ((x.dense(x.values), _uncorrected(network, x, None)) for x in minibatches)
    return factors_from(pairs, network.typical_depth.item())


def _uncorrected(network: Network, cells: Minibatch, to: int | None) -> Tensor:
    log_means = _log_means(network, cells, _posterior(network, cells)[0], to)
    values = cells.dense(cells.values)
    if network.shape.loss == "geometric":
        return dealt_on_average(-log_means, values)
    return log_means.softmax(1) * values.sum(1, keepdim=True)


def sampled(network: Network, cells: Minibatch, to: int | None, random: np.random.Generator) -> Any:
    """A new cell for each given one, as a sparse matrix."""
    generator = torch.Generator().manual_seed(int(random.integers(2**63)))
    means, log_variances = _posterior(network, cells)
    noise = torch.randn(means.shape, generator=generator).to(means)
    log_means = _log_means(network, cells, means + noise * torch.exp(log_variances / 2), to)
    if network.shape.loss == "geometric":
        values = dealt_once(-log_means, cells.dense(cells.values), generator)
        if network.shape.has_factors:
            values = corrected_draw(values, network.factors, random)
        return csr_matrix(values.numpy())
    shapes = network.log_shapes.exp().cpu().numpy()
    rates = random.gamma(shapes, log_means.exp().numpy() / shapes)
    if not (rates < _MOST_COUNT).all():
        raise PlackettError("the model predicts counts too large to draw; train it again")
    return csr_matrix(random.poisson(rates).astype(np.float32))


def changes(
    network: Network, minibatches: Iterable[Minibatch], to: int, genes: tuple[str, ...]
) -> pl.DataFrame:
    require_polars()
    # Both sides are predictions, so that what the model fits badly is not taken for a change.
    sums, n_cells = np.zeros((2, len(genes))), 0
    for cells in minibatches:
        sums += [_scaled_sum(expected(network, cells, place)) for place in (None, to)]
        n_cells += len(cells)
    before, after = sums / n_cells
    change = (np.log1p(after) - np.log1p(before)) / np.log(2)
    table = pl.DataFrame({"gene": genes, "before": before, "after": after, "log2_change": change})
    return table.sort(pl.col("log2_change").abs(), descending=True, maintain_order=True)


def as_anndata(
    parts: list[Any], obs: pd.DataFrame, var: pd.DataFrame, condition: str | None, to: object
) -> anndata.AnnData:
    """Predicted cells, labelled with their new condition and with the one that they came from."""
    if to is not None:
        obs = obs.copy()
        obs["plackett_source"] = obs[condition]
        obs[condition] = pd.Categorical([str(to)] * len(obs))
    values = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else vstack(parts, "csr")
    return anndata.AnnData(values, obs=obs, var=var)


def _posterior(network: Network, cells: Minibatch) -> tuple[Tensor, Tensor]:
    return network.encode(cells.dense(cells.levels, network.device), network.labels(cells))


def _log_means(network: Network, cells: Minibatch, latent: Tensor, to: int | None) -> Tensor:
    labels = network.labels(cells)
    if to is not None:
        labels[:, 0] = to
    return network.decode(latent, labels, network.targets(cells)).cpu()


def _scaled_sum(values: NDArray[np.float32]) -> Floats:
    totals = values.sum(1, keepdims=True, dtype=np.float64)
    return (values * (_TOTAL / np.where(totals > 0, totals, 1))).sum(0)
