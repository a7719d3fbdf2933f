"""What warm starts save the bootstrap."""

from collections.abc import Iterator

import plackett as pk
from benchmarks.measure import DATA, Figure, seconds, show


def run() -> Iterator[Figure]:
    data = pk.read(DATA / "arena-counts.csv")
    cold = seconds(lambda: pk.fit(data).scores, repeats=20)
    whole = seconds(lambda: pk.fit(data, errors="bootstrap", replicates=1000).table(), repeats=3)
    yield Figure(
        "1,000 bootstrap replicates of the Chatbot Arena's 1.67 million votes",
        f"{whole / cold:.0f} fits from a cold start ({whole:.2f} s, {cold * 1e3:.1f} ms)",
        "at most 500",
        whole / cold <= 500,
    )


if __name__ == "__main__":
    show(run())
