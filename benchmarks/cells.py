"""The geometric loss beside a negative binomial's, and the memory of training from disk.

The cells are those of Zheng et al. (2017).
"""

import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import torch
from scipy.sparse import vstack

from benchmarks.measure import DATA, Figure, in_new_process, seconds, show
from plackett import PlackettWarning
from plackett.cells import VirtualCell
from plackett.cells.negative_binomial import negative_binomial_nll
from plackett.nn import Buckets, geometric_nll

PBMC = DATA / "cells" / "pbmc.h5ad"
SOURCE = "cells of Zheng et al. 2017"


def loss_times(counts: torch.Tensor) -> dict[str, float]:
    """Seconds for the loss and its gradient."""
    noise = torch.randn(counts.shape, generator=torch.Generator().manual_seed(0))
    log_means = (torch.log(counts.mean(0) + 0.01) + 0.3 * noise).requires_grad_()
    logits = (-log_means).detach().requires_grad_()
    log_shapes = torch.ones(counts.shape[1], requires_grad=True)
    buckets, normalised = Buckets.from_counts(counts), counts.log1p()
    losses = {
        "raw": (lambda: geometric_nll(logits, counts), [logits]),
        "prepared": (lambda: geometric_nll(logits, buckets), [logits]),
        "normalised": (lambda: geometric_nll(logits, normalised), [logits]),
        "control": (
            lambda: negative_binomial_nll(log_means, counts, log_shapes),
            [log_means, log_shapes],
        ),
    }
    return {
        name: seconds(lambda x=loss, y=inputs: torch.autograd.grad(x().sum(), y), repeats=15)
        for name, (loss, inputs) in losses.items()
    }


def loss_figures(cells: anndata.AnnData) -> Iterator[Figure]:
    genes = np.argsort(-np.asarray(cells.X.sum(0)).ravel())[:2000]
    rows = np.random.default_rng(0).permutation(len(cells))[:1280]
    counts = torch.tensor(cells.X[rows][:, genes].toarray(), dtype=torch.float32)
    # Ten cells side by side make one of 20,000 genes that is just as full.
    narrow, wide = loss_times(counts[:128]), loss_times(counts.reshape(128, 20_000))
    forms = {"raw": "dense raw counts", "prepared": "Buckets", "normalised": "log counts"}
    for form, words in forms.items():
        ratio = narrow[form] / narrow["control"]
        yield Figure(
            f"geometric_nll and gradient from {words}, 128 × 2,000 ({SOURCE})",
            f"{ratio:.2f} of a negative binomial's time "
            f"({narrow[form] * 1e3:.1f} ms, {narrow['control'] * 1e3:.1f} ms)",
            *(("at most 0.5", ratio <= 0.5) if form == "raw" else ()),
        )
    growth = wide["raw"] / narrow["raw"]
    yield Figure(
        "geometric_nll and gradient, 20,000 genes against 2,000",
        f"{growth:.1f} times ({wide['raw'] * 1e3:.1f} ms); "
        f"the negative binomial {wide['control'] / narrow['control']:.1f} times",
        "linear: at most 15",
        growth <= 15,
    )


def train_briefly(path: Path) -> None:
    warnings.simplefilter("ignore", PlackettWarning)
    VirtualCell(path).train(steps=300)


def memory_figure(cells: anndata.AnnData) -> Figure:
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            path = Path(folder) / f"{copies}.h5ad"
            anndata.AnnData(vstack([cells.X] * copies), var=cells.var).write_h5ad(path)
            peaks.append(in_new_process(train_briefly, path)[1])
    return Figure(
        f"Peak memory of training from disk, {10 * len(cells):,} cells against {len(cells):,}",
        f"{peaks[1] / peaks[0]:.2f} times ({peaks[1] * 1e3:.0f} MB, {peaks[0] * 1e3:.0f} MB)",
        "at most 1.05",
        peaks[1] <= 1.05 * peaks[0],
    )


def training_figure() -> Figure:
    start, start_cpu = time.perf_counter(), time.process_time()
    steps = VirtualCell(PBMC).train().history["step"][-1]
    spent, spent_cpu = time.perf_counter() - start, time.process_time() - start_cpu
    return Figure(
        f"Default training on 3,874 {SOURCE}",
        f"{spent:.0f} s ({steps:,} steps, {spent_cpu:.0f} s of CPU)",
        "about 120 s",
        spent <= 150,
    )


def run() -> Iterator[Figure]:
    cells = anndata.read_h5ad(PBMC)
    yield from loss_figures(cells)
    yield memory_figure(cells)
    yield training_figure()


if __name__ == "__main__":
    show(run())
