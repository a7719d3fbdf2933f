"""Scores over time: tennis beside kickscore, and a million dated pairs."""

from collections.abc import Iterator
from importlib.metadata import version

import kickscore
import numpy as np
import polars as pl

import plackett as pk
from benchmarks.dated_pools import pool
from benchmarks.dated_sports import SPORTS
from benchmarks.measure import Figure, in_new_process, seconds, show

DRIFT, INITIAL_SD = 0.32, 1.0
N_ITEMS, N_PAIRS = 50_000, 1_000_000


def _kickscore(frame: pl.DataFrame) -> kickscore.BinaryModel:
    """The same prior and likelihood, by expectation propagation to its default tolerance."""
    model = kickscore.BinaryModel("logit")
    for day, winner, loser in frame.select(pl.col("date").cast(int), "winner", "loser").rows():
        for name in {winner, loser} - model.item.keys():
            model.add_item(name, kickscore.kernel.Wiener(DRIFT**2, day / 365.25, INITIAL_SD**2))
        model.observe([winner], [loser], day / 365.25)
    if not model.fit():
        raise RuntimeError("kickscore did not converge")
    return model


def _tennis() -> Iterator[Figure]:
    frame, peers = SPORTS["tennis"].frame().sort("date"), []

    def track(**options: float) -> pk.History:
        return pk.track(pk.read(frame), time="date", **options)

    fixed = {"drift": DRIFT, "initial_sd": INITIAL_SD}
    _kickscore(frame.head(100))
    peer = seconds(lambda: peers.append(_kickscore(frame)), repeats=1, warm=False)
    table, last = track(**fixed).table(), np.array([frame["date"].cast(int).max() / 365.25])
    theirs = [peers[0].item[name].predict(last)[0][0] for name in table["item"]]
    work = f"{len(frame):,} ATP matches (Jeff Sackmann's data)"
    for what, run, least in (
        ("at given settings, from a frame to every score", lambda: track(**fixed), 50),
        ("the same with every band", lambda: track(**fixed).paths(), 0),
        ("learning the settings too", track, 5),
    ):
        ours = seconds(run, repeats=3)
        yield Figure(
            f"{work}: {what}",
            f"{peer / ours:.0f} times faster than one fit of kickscore {version('kickscore')} "
            f"({ours:.2f} s against {peer:.1f} s)"
            + f"; final scores correlate {np.corrcoef(table['score'], theirs)[0, 1]:.4f}"
            * (least == 50),
            *((f"{least} times", peer / ours >= least) if least else ()),
        )


def _large(share: int) -> pk.Rankings:
    matches = pool(n_items=N_ITEMS // share, n_dates=200, n_matches=N_PAIRS // share).matches
    return pk.read(matches)


def _fit_large(share: int) -> float:
    data = _large(share)
    return seconds(lambda: pk.track(data, time="year", drift=0.3, initial_sd=1), repeats=2)


def _everything_large() -> tuple[float, float]:
    data, drifts = _large(1), []

    def work() -> None:
        history = pk.track(data, time="year")
        history.table()
        history.paths()
        drifts.append(history.settings["drift"])

    return seconds(work, repeats=1, warm=False), drifts[0]


def run() -> Iterator[Figure]:
    yield from _tennis()
    work = f"{N_PAIRS:,} dated pairs of {N_ITEMS:,} items"
    tenth, whole = _fit_large(10), _fit_large(1)
    yield Figure(
        f"{work}: at given settings, beside a tenth of both",
        f"{whole / tenth:.1f} times the time ({whole:.1f} s against {tenth:.2f} s)",
        "linear: at most 15",
        whole / tenth <= 15,
    )
    (taken, drift), gigabytes = in_new_process(_everything_large)
    yield Figure(
        f"{work}: learning a drift of 0.3, the table and every band",
        f"{gigabytes:.2f} GB at the peak ({taken:.0f} s); it finds {drift:.3f}",
        "under 2 GB",
        gigabytes < 2,
    )


if __name__ == "__main__":
    show(run())
