"""The page's leaderboard, in parts whose rows are never mixed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from plackett.reporting.answer import MOST_GROUPS
from plackett.reporting.wording import Words
from plackett.support.text import counted

_FIRST_RANKED, _FIRST_APART = 25, 5
_SURE_PARTS, _SURE_ROWS = 10, 20


@dataclass(frozen=True, eq=False)
class Part:
    title: str  # empty if it is the only part
    size: str
    group: int | None
    first: int  # how many rows show until the reader asks for all
    rows: list[dict[str, Any]]


def listed(table: pl.DataFrame, most: int) -> pl.DataFrame:
    """Rows with a rank, with too few results, and with no score: the first, and each part's top."""
    kind = pl.col("rank").is_null().cast(pl.Int8) + pl.col("component").is_null().cast(pl.Int8)
    rows = table.with_columns(kind=kind).sort("kind", "component", maintain_order=True)
    rows = rows.with_columns(part=pl.struct("kind", "component").rle_id()).with_row_index()
    place = pl.int_range(pl.len()).over("part")
    sure = (pl.col("component").fill_null(0) <= _SURE_PARTS) & (place < _SURE_ROWS)
    rows = rows.with_columns(part_size=pl.len().over("part"))
    return rows.sort(~sure, "index").head(most).sort("index")


def parts_of(rows: pl.DataFrame, words: Words) -> list[Part]:
    """From `listed` rows."""
    several, parts = rows["component"].drop_nulls().n_unique() > 1, list[Part]()
    is_alone, is_short = rows["part"].n_unique() == 1, len(rows) <= 1.5 * _FIRST_RANKED
    for row in _with_bars(rows):
        if not parts or row["part"] != parts[-1].rows[0]["part"]:
            kind, group = row["kind"], row["component"]
            title = ("Enough results", "Too few results to rank", "No score")[kind]
            if several and group:
                title = f"Group {group:,}" + f": {title.lower()}" * kind
            first = (_FIRST_APART if kind else _FIRST_RANKED) * ((group or 0) <= MOST_GROUPS)
            size = counted(row["part_size"], words.item)
            parts.append(
                Part("" if is_alone else title, size, group, len(rows) if is_short else first, [])
            )
        parts[-1].rows.append(row)
    return parts


def _with_bars(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Each row, with where its interval and score lie on a bar, in hundredths of its width."""
    values = rows.select(pl.col("lower", "score", "upper").fill_null(pl.col("score"))).to_numpy()
    known = values[np.isfinite(values)]
    least, most = (known.min(), known.max()) if len(known) else (0, 0)
    places = np.nan_to_num(100 * (values - least) / (most - least or 1)).round(3).tolist()
    return [row | {"bar": bar} for row, bar in zip(rows.to_dicts(), places, strict=True)]
