"""The geometric loss beside a negative binomial's, and the memory of training from disk.

The cells are those of Zheng et al. (2017). On a CPU, `torch.compile` needs a C++ compiler.
"""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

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
RAW, LOGGED, PREPARED, CONTROL = "dense raw counts", "log-normalised values", "Buckets", "control"


def loss_times(counts: torch.Tensor, *, compiled: bool = False) -> dict[str, float]:
    """Seconds for each form's loss and gradient, on the device of the counts."""
    noise = torch.randn(counts.shape, generator=torch.Generator().manual_seed(0)).to(counts)
    log_means = (torch.log(counts.mean(0) + 0.01) + 0.3 * noise).requires_grad_()
    logits = (-log_means).detach().requires_grad_()
    log_shapes = counts.new_ones(counts.shape[1], requires_grad=True)
    calls = {
        PREPARED: (geometric_nll, logits, Buckets.from_counts(counts)),
        CONTROL: (negative_binomial_nll, log_means, counts, log_shapes),
    }
    if compiled:
        calls = {form: (torch.compile(x, fullgraph=True), *y) for form, (x, *y) in calls.items()}
    else:
        logged = torch.log1p(1e4 * counts / counts.sum(1, keepdim=True))
        calls |= {RAW: (geometric_nll, logits, counts), LOGGED: (geometric_nll, logits, logged)}

    def step(loss: Callable[..., torch.Tensor], *arguments: Any) -> None:
        inputs = [x for x in arguments if getattr(x, "requires_grad", False)]
        torch.autograd.grad(loss(*arguments).sum(), inputs)
        if not counts.is_cpu:
            torch.accelerator.synchronize()

    repeats = 30 if len(counts) < 512 else 5
    return {form: seconds(partial(step, *call), repeats=repeats) for form, call in calls.items()}


def beside_control(
    times: dict[str, float], form: str, where: str, most: float | None = None
) -> Figure:
    ratio = times[form] / times[CONTROL]
    return Figure(
        f"geometric_nll and gradient from {form}, {where}",
        f"{ratio:.2f} of a negative binomial's time "
        f"({times[form] * 1e3:.1f} ms, {times[CONTROL] * 1e3:.1f} ms)",
        *((f"at most {most}", ratio <= most) if most else ()),
    )


def loss_figures(cells: anndata.AnnData) -> Iterator[Figure]:
    genes = np.argsort(-np.asarray(cells.X.sum(0)).ravel())[:2000]
    rows = np.resize(np.random.default_rng(0).permutation(len(cells)), 5120)
    counts = torch.tensor(cells.X[rows][:, genes].toarray(), dtype=torch.float32)
    # Ten cells side by side make one of 20,000 genes that is just as full.
    counts, joined = counts[:128], counts.reshape(512, 20_000)
    narrow, wide = loss_times(counts), loss_times(joined[:128])
    for form, most in {RAW: 0.25, LOGGED: 0.5, PREPARED: None}.items():
        yield beside_control(narrow, form, f"128 × 2,000 ({SOURCE})", most)
    growth = wide[RAW] / narrow[RAW]
    yield Figure(
        "geometric_nll and gradient, 20,000 genes against 2,000",
        f"{growth:.1f} times ({wide[RAW] * 1e3:.1f} ms); "
        f"the negative binomial {wide[CONTROL] / narrow[CONTROL]:.1f} times",
        "linear: at most 15",
        growth <= 15,
    )
    yield from device_figures(joined)


def device_figures(counts: torch.Tensor) -> Iterator[Figure]:
    """On a GPU where there is one, and else on the CPU."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    name = torch.cuda.get_device_name() if device.type == "cuda" else f"the {device.type.upper()}"
    counts, where = counts.to(device), f"512 × 20,000 on {name}"
    times = loss_times(counts)
    for form in (RAW, LOGGED, PREPARED):
        yield beside_control(times, form, where)
    yield beside_control(loss_times(counts, compiled=True), PREPARED, f"{where}, both compiled")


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
