"""Back-tests on four sports, a quarter ahead. The figures in docs/time.md."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

import plackett as pk
from benchmarks.measure import DATA, Figure, show


@dataclass(frozen=True)
class Sport:
    file: str
    years: tuple[int, int]
    cut: int
    target: float
    reading: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    def frame(self) -> pl.DataFrame:
        path = DATA / "dated" / f"{self.file}.csv.gz"
        frame = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)
        frame = frame.filter(pl.col("date").dt.year().is_between(*self.years))
        return frame.filter(gender="W") if "gender" in frame else frame

    def backtest(self) -> pk.Backtest:
        data, start = pk.read(self.frame(), **self.reading), f"{self.cut}-01-01"
        return pk.backtest(data, time="date", start=start, every="3mo", **self.options)


SPORTS = {
    "tennis": Sport("atp", (2016, 2024), 2022, 0.63),
    "tennis by surface": Sport("atp", (2016, 2024), 2022, 0.627, {}, {"effects": "item:surface"}),
    "football": Sport(
        "football",
        (2010, 2025),
        2023,
        0.858,
        {"left": "home", "right": "away", "winner": "outcome"},
        {"order_effect": True, "neutral": "neutral"},
    ),
    "volleyball": Sport("beach", (2014, 2022), 2019, 0.576),
    "Formula 1": Sport(
        "f1",
        (2005, 2024),
        2018,
        1.6,
        {"ranking": "race", "item": "driver", "rank": "position", "non_finishers": "absent"},
        {"effects": "constructor"},
    ),
}


def run() -> Iterator[Figure]:
    for name, sport in SPORTS.items():
        ours, *others = sport.backtest().table().to_dicts()
        rest = "; ".join(
            f"{row['system']} {row['difference']:+.4f} ± {row['difference_se']:.4f}"
            for row in others
        )
        yield Figure(
            f"Log loss of {ours['n']:,} forecasts, {name}",
            f"{ours['log_loss']:.4f}; {rest}",
            f"at most {sport.target}",
            ours["log_loss"] <= sport.target,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", pk.PlackettWarning)
    show(run())
