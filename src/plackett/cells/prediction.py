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

from plackett.cells.batches import Batch
from plackett.cells.dealing import dealt_on_average, dealt_once
from plackett.cells.description import Description
from plackett.cells.network import Network
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.types import Floats

# Changes are those of log(1 + mean count), with every cell scaled to this total.
_TOTAL = 10_000
_MOST_COUNT = 1e18  # NumPy draws from no larger Poisson mean


def embedded(network: Network, batch: Batch) -> NDArray[np.float32]:
    return _posterior(network, batch)[0].cpu().numpy()


def expected(network: Network, batch: Batch, to: int | None) -> NDArray[np.float32]:
    """Mean values under a condition, or under each cell's own, at each cell's own total."""
    log_means = _log_means(network, batch, _posterior(network, batch)[0], to)
    values = batch.dense(batch.values)
    if network.shape.loss == "geometric":
        return dealt_on_average(-log_means, values).numpy()
    return (log_means.softmax(1) * values.sum(1, keepdim=True)).numpy()


def sampled(network: Network, batch: Batch, to: int | None, random: np.random.Generator) -> Any:
    """A new cell for each given one, as a sparse matrix."""
    generator = torch.Generator().manual_seed(int(random.integers(2**63)))
    means, log_variances = _posterior(network, batch)
    noise = torch.randn(means.shape, generator=generator).to(means)
    log_means = _log_means(network, batch, means + noise * torch.exp(log_variances / 2), to)
    if network.shape.loss == "geometric":
        return csr_matrix(dealt_once(-log_means, batch.dense(batch.values), generator).numpy())
    shapes = network.log_shapes.exp().cpu().numpy()
    rates = random.gamma(shapes, log_means.exp().numpy() / shapes)
    if not (rates < _MOST_COUNT).all():
        raise PlackettError("the model predicts counts too large to draw; train it again")
    return csr_matrix(random.poisson(rates).astype(np.float32))


def changes(
    network: Network, batches: Iterable[Batch], to: int, genes: tuple[str, ...]
) -> pl.DataFrame:
    require_polars()
    # Both sides are predictions, so that what the model fits badly is not taken for a change.
    sums, n_cells = np.zeros((2, len(genes))), 0
    for batch in batches:
        sums += [_scaled_sum(expected(network, batch, place)) for place in (None, to)]
        n_cells += len(batch)
    before, after = sums / n_cells
    change = (np.log1p(after) - np.log1p(before)) / np.log(2)
    table = pl.DataFrame({"gene": genes, "before": before, "after": after, "log2_change": change})
    return table.sort(pl.col("log2_change").abs(), descending=True, maintain_order=True)


def as_anndata(
    parts: list[Any], obs: pd.DataFrame, description: Description, to: object
) -> anndata.AnnData:
    """Predicted cells, labelled with their new condition and with the one that they came from."""
    if to is not None:
        obs = obs.copy()
        obs["plackett_source"] = obs[description.condition]
        obs[description.condition] = pd.Categorical([str(to)] * len(obs))
    values = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else vstack(parts, "csr")
    return anndata.AnnData(values, obs=obs, var=pd.DataFrame(index=list(description.genes)))


def _posterior(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    return network.encode(batch.dense(batch.levels, network.device), network.conditions(batch))


def _log_means(network: Network, batch: Batch, latent: Tensor, to: int | None) -> Tensor:
    own = network.conditions(batch)
    conditions = own if to is None else torch.full_like(own, to)
    return network.decode(latent, conditions, network.targets(batch)).cpu()


def _scaled_sum(values: NDArray[np.float32]) -> Floats:
    totals = values.sum(1, keepdims=True, dtype=np.float64)
    return (values * (_TOTAL / np.where(totals > 0, totals, 1))).sum(0)
