"""Simulated counts with known cell types and a known response."""

import anndata
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

N_GENES = 60
RAISED, LOWERED = ["g0", "g1", "g2"], ["g3", "g4"]


def simulated_cells(n_cells=400, seed=0):
    random = np.random.default_rng(seed)
    kinds, treated = np.arange(n_cells) % 2, np.arange(n_cells) // 2 % 2 == 1
    means = np.tile(np.geomspace(0.2, 6, N_GENES), (n_cells, 1))
    means[:, :5] = [0.8, 0.8, 0.8, 6, 6]
    means[treated, :5] = [6, 6, 6, 0.8, 0.8]
    means[kinds == 0, 10::4] *= 5
    means[kinds == 1, 12::4] *= 5
    counts = random.poisson(means * random.uniform(0.6, 1.6, (n_cells, 1)))
    obs = {"kind": np.array(["B", "T"])[kinds], "treatment": np.where(treated, "stim", "ctrl")}
    return anndata.AnnData(
        csr_matrix(counts.astype(np.float32)),
        obs=pd.DataFrame(obs, index=[f"c{cell}" for cell in range(n_cells)]),
        var=pd.DataFrame(index=[f"g{gene}" for gene in range(N_GENES)]),
    )


def with_values(cells, values):
    return anndata.AnnData(values, obs=cells.obs.copy(), var=cells.var.copy())


def log_normalised(cells):
    counts = cells.X.toarray()
    return with_values(cells, csr_matrix(np.log1p(1e4 * counts / counts.sum(1, keepdims=True))))
