"""Davidson's model on a season of golf: 631 players, fields of up to 156, and ties of up to 14."""

import tracemalloc
import warnings
from collections.abc import Iterator

import plackett as pk
from benchmarks.measure import DATA, Figure, in_new_process, seconds, show


def _fit_golf() -> tuple[float, float, float, float]:
    warnings.simplefilter("ignore", pk.PlackettWarning)
    data = pk.read(DATA / "golf-2021.csv")

    def fit(model: str = "davidson") -> pk.Fit:
        return pk.fit(data, model=model, prior="normal:2", threads=1)

    times = seconds(fit), seconds(lambda: fit().table()), seconds(lambda: fit("geometric"))
    tracemalloc.start()
    fit()
    return *times, tracemalloc.get_traced_memory()[1] / 1e6


def run() -> Iterator[Figure]:
    (scores, table, geometric, megabytes), peak = in_new_process(_fit_golf)
    work = "davidson on the golf season (D. A. Henderson's data), normal:2, one thread"
    yield Figure(
        f"{work}: scores",
        f"{scores:.2f} s, {scores / geometric:.0f} times the geometric model's {geometric:.3f} s",
        "about 1 s",
        scores <= 1,
    )
    yield Figure(f"{work}: scores, errors and rank intervals", f"{table:.2f} s")
    yield Figure(f"{work}: memory", f"{megabytes:.0f} MB of arrays; the process, {peak:.2f} GB")


if __name__ == "__main__":
    show(run())
