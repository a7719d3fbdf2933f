"""What the benchmarks share: a figure with its target, a timer, and a process's peak memory."""

import multiprocessing
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Figure:
    """One row of the table of current figures."""

    work: str  # what was done, at what size
    measured: str  # the ratio or amount, with the raw values behind it
    target: str = ""
    met: bool | None = None  # None where there is no target


def seconds(work: Callable[[], object], *, repeats: int = 5, warm: bool = True) -> float:
    """The least wall time of several runs, after one that is not timed."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def paired(
    ours: Callable[[], object], theirs: Callable[[], object], *, repeats: tuple[int, int] = (5, 5)
) -> tuple[float, float]:
    """The two times of the middle one of three rounds, by their ratio."""
    rounds = [
        (seconds(ours, repeats=repeats[0]), seconds(theirs, repeats=repeats[1], warm=False))
        for _ in range(3)
    ]
    return sorted(rounds, key=lambda times: times[0] / times[1])[1]


def _with_peak(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = work(*arguments)
    # Unlike getrusage, this high-water mark is not inherited from the parent.
    status = Path("/proc/self/status").read_text()
    return result, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def in_new_process(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of a module's function, and the peak gigabytes of the process that ran it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def show(figures: Iterable[Figure]) -> None:
    for figure in figures:
        verdict = {True: "met", False: "MISSED", None: ""}[figure.met]
        print(figure.work, figure.measured, figure.target, verdict, sep=" | ", flush=True)
