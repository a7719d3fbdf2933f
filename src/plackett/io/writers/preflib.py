"""`Rankings` to a PrefLib file, or a refusal that names what the format cannot hold."""

from pathlib import Path

import numpy as np
import polars as pl

from plackett.io.table.names import columns_listing
from plackett.rankings.arrays import ABSENT, BELOW, TAIL, TIED, RankingArrays
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import printable, quoted
from plackett.support.types import Bools

SUFFIXES = ("soc", "soi", "toc", "toi")


def preflib_bytes(data: Rankings, path: Path, kind: str) -> tuple[bytes, list[Note]]:
    arrays = data._arrays
    if arrays.has_unlisted_first:
        arrays = arrays.with_everything_listed(purpose="a PrefLib file")
    tailed = arrays.marked(TAIL) | (arrays.unlisted == BELOW)
    partial = (arrays.unlisted == ABSENT) & (arrays.sizes < arrays.n_items)
    fitting = _fitting_kind(data, arrays, tailed, partial, path, kind)
    notes = []
    if fitting != kind:
        message = (
            f"PrefLib asks for the narrowest type that holds the data: .{fitting}, not .{kind}."
        )
        notes.append(Note("wider-type", message, warning=True))
    if data._columns is not None and data._columns.unused:
        message = f"PrefLib has no place for {columns_listing(data._columns.unused)}."
        notes.append(Note("columns-not-written", message, warning=True))
    orders = _orders(arrays)
    header = {
        "FILE NAME": printable(path.name),
        "TITLE": printable(path.stem),
        "DESCRIPTION": "",
        "DATA TYPE": kind,
        "MODIFICATION TYPE": "original",
        "RELATES TO": "",
        "RELATED FILES": "",
        "PUBLICATION DATE": "",
        "MODIFICATION DATE": "",
        "NUMBER ALTERNATIVES": arrays.n_items,
        "NUMBER VOTERS": orders["count"].sum(),
        "NUMBER UNIQUE ORDERS": orders.height,
    }
    if tailed.any() or partial.any():
        # PrefLib has no field for this.
        header["UNLISTED"] = "below" if tailed.any() else "absent"
    header |= {f"ALTERNATIVE NAME {number}": item for number, item in enumerate(data.items, 1)}
    lines = [f"# {key}: {value}" for key, value in header.items()]
    lines += orders.select(pl.format("{}: {}", "count", "order")).to_series().to_list()
    return ("\n".join(lines) + "\n").encode(), notes


def _fitting_kind(
    data: Rankings, arrays: RankingArrays, tailed: Bools, partial: Bools, path: Path, kind: str
) -> str:
    def refuse(what: str, advice: str = "write .csv or .parquet") -> PlackettError:
        return PlackettError(f"cannot write {printable(path)}: {what}; {advice}")

    fractional = arrays.weights != np.floor(arrays.weights)
    if fractional.any():
        raise refuse(
            f"PrefLib holds whole counts, not the weight {arrays.weights[fractional][0]:g}"
        )
    if arrays.has_middles:
        raise refuse("PrefLib cannot hold the unordered middle of a best-worst answer")
    if tailed.any() and partial.any():
        raise refuse("PrefLib cannot hold both unranked items and items that took no part")
    for item in data.items:
        if "\n" in str(item) or "\r" in str(item):
            raise refuse(f"PrefLib cannot hold the line break in {quoted(item)}")
    incomplete = tailed.any() or partial.any()
    fitting = f"{'t' if arrays.has_ties else 's'}o{'i' if incomplete else 'c'}"
    needed = f"write .{fitting}"
    if arrays.has_ties and kind.startswith("s"):
        raise refuse(f"a .{kind} file cannot hold ties", needed)
    if incomplete and kind.endswith("c"):
        raise refuse(f"a .{kind} file cannot hold rankings that leave items unranked", needed)
    return fitting


def _orders(arrays: RankingArrays) -> pl.DataFrame:
    """Each distinct order as text, with its count, in order of first appearance."""
    tied = arrays.marks == TIED
    next_tied = np.append(tied[1:], False)
    entries = pl.DataFrame(
        {
            "ranking": arrays.owners(),
            "bucket": np.cumsum(~tied),
            "item": arrays.entries + 1,
            "opens": next_tied & ~tied,
            "closes": tied & ~next_tied,
        }
    ).filter(arrays.marks != TAIL)
    token = pl.concat_str(
        pl.when("opens").then(pl.lit("{")).otherwise(pl.lit("")),
        pl.col("item").sort().over("bucket") if tied.any() else pl.col("item"),
        pl.when("closes").then(pl.lit("}")).otherwise(pl.lit("")),
    )
    orders = entries.select("ranking", order=token).group_by("ranking", maintain_order=True)
    return (
        orders.agg(pl.col("order").str.join(","))
        .with_columns(count=pl.Series(arrays.weights).cast(pl.Int64))
        .group_by("order", maintain_order=True)
        .agg(pl.col("count").sum())
    )
