"""Teams: beach volleyball beside one pass of openskill, and a million games of five-a-side."""

from collections.abc import Iterator
from importlib.metadata import version

import polars as pl
from openskill.models import PlackettLuce

import plackett as pk
from benchmarks import pools
from benchmarks.measure import DATA, Figure, in_new_process, seconds, show

N_PLAYERS, N_GAMES = 100_000, 1_000_000


def _one_pass(games: list[tuple[str, ...]]) -> None:
    model, ratings = PlackettLuce(), {}
    for names in games:
        before = [ratings.get(name) or model.rating() for name in names]
        winners, losers = model.rate([before[:2], before[2:]])
        ratings.update(zip(names, winners + losers, strict=True))


def _five_a_side(share: int) -> float:
    _, frame = pools.five_a_side(0, N_PLAYERS // share, N_GAMES // share)
    return seconds(lambda: pk.fit(pk.read(frame), prior="normal:0.5").scores, repeats=2)


def _learn_five_a_side() -> float:
    return pk.fit(pk.read(pools.five_a_side(0, N_PLAYERS, N_GAMES)[1])).spreads["item"]


def run() -> Iterator[Figure]:
    frame = pl.read_csv(DATA / "dated" / "beach.csv.gz", columns=list(range(1, 5)))
    games = frame.rows()
    given = seconds(lambda: pk.fit(pk.read(frame), prior="normal:1").scores)
    learnt = seconds(lambda: pk.fit(pk.read(frame)).scores, repeats=3)
    peer = seconds(lambda: _one_pass(games), repeats=2, warm=False)
    work = f"{len(games):,} games of beach volleyball, two a side"
    yield Figure(
        f"{work}: from a frame to scores, at a given spread",
        f"{peer / given:.1f} times faster than one pass of openskill {version('openskill')} "
        f"({given:.2f} s against {peer:.1f} s)",
        "15 times",
        peer / given >= 15,
    )
    yield Figure(
        f"{work}: learning the spread",
        f"{learnt / given:.1f} such fits ({learnt:.1f} s)",
        "at most 30",
        learnt / given <= 30,
    )
    spread, gigabytes = in_new_process(_learn_five_a_side)
    work = f"{N_GAMES:,} five-a-side games of {N_PLAYERS:,} players"
    yield Figure(
        f"{work}: learning a spread of 0.5",
        f"{gigabytes:.2f} GB at the peak; it finds {spread:.3f}",
        "2 GB",
        gigabytes <= 2,
    )
    tenth, whole = _five_a_side(10), _five_a_side(1)
    yield Figure(
        f"{work}: beside a tenth of both",
        f"{whole / tenth:.1f} times the time ({whole:.1f} s against {tenth:.2f} s)",
        "linear: at most 15",
        whole / tenth <= 15,
    )


if __name__ == "__main__":
    show(run())
