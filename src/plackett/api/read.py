"""`plackett.read`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from plackett.distributed.shards import is_pattern, shards_of
from plackett.io.options import Column, ColumnList, Options
from plackett.io.read_rankings import read_rankings
from plackett.rankings.container import Rankings
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.threads import thread_pool


def read(
    source: Any,
    *,
    layout: str | None = None,
    ranking: ColumnList | None = None,
    item: Column | None = None,
    rank: Column | None = None,
    score: Column | None = None,
    lower_is_better: bool = False,
    left: Column | None = None,
    right: Column | None = None,
    winner: Column | None = None,
    loser: Column | None = None,
    left_score: Column | None = None,
    right_score: Column | None = None,
    columns: ColumnList | None = None,
    transpose: bool = False,
    best: Column | None = None,
    worst: Column | None = None,
    versus: str | int | None = None,
    weight: Column | None = None,
    survey_weight: Column | None = None,
    cluster: str | Sequence[str] | None = None,
    unlisted: str | None = None,
    non_finishers: str | None = None,
    duplicates: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Rankings | Any:
    """Read rankings from a file or a frame.

    Usual column names are recognised. Where two readings are plausible, the error names the option
    that settles it. A column is given by its name, in any letter case, or its position from 1.

    Parameters
    ----------
    source : path, "-", open file, or Polars or pandas frame
        CSV, TSV, JSON, JSON Lines, Parquet, xlsx or PrefLib, plain or gzipped; `-` is standard
        input.
    layout : {"long", "pairs", "ranks", "scores", "orderings", "best-worst", "preflib"}, optional
        What a row is.
    ranking : column or columns, optional
        `long`: what tells one ranking from another, as `"event"`, `"id,trait"` or a list.
    item, rank, score : column, optional
        `long`: the item, and its place (1 is best) or its score (higher is better).
    lower_is_better : bool
        Low scores win, as times and errors do.
    left, right : column, optional
        `pairs`: the two items.
    winner, loser : column, optional
        `pairs`: the winning side or item, or a tie; or, together, the two items.
    left_score, right_score : column, optional
        `pairs`: scores that decide the winner.
    columns : columns, optional
        `ranks`, `scores`, `orderings`, `best-worst`: a list, or text such as `"A,B"` or `"10-15"`.
    transpose : bool
        `scores`, `ranks`: a row is an item and a column is a ranking.
    best, worst : column, optional
        `best-worst`: the chosen items, or their slots.
    versus : label, optional
        `best-worst`: the item that columns of `Better` and `Worse` compare each slot with.
    weight : column or "none", optional
        A frequency for each ranking: 3 is three copies.
    survey_weight : column, optional
        Sampling weights, whose scale means nothing. Errors are then a sandwich over respondents:
        the clusters, or else the rankings.
    cluster : column or two columns, optional
        Rankings that share a value are dependent. It becomes the default `cluster` of `fit`,
        `fit_by` and `compare`.
    unlisted : {"absent", "below"}, optional
        Whether an item that a ranking does not list took no part, or lost to all that it lists.
    non_finishers : {"below", "absent"}, optional
        The same for a row with no place.
    duplicates : {"error", "best"}, optional
        Whether an item that is twice in one ranking stops the reading or keeps its best place.
    sheet : str or int, optional
        A sheet's name or position from 1. By default the visible sheet that holds data.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    Rankings
        Its first note says how the source was read; the others count what was assumed or left out.
    Shards
        For a pattern such as `"shards/*.parquet"`: files that only `plackett.fit` reads.

    Examples
    --------
    >>> data = plackett.read("golf.csv", ranking="event", item="player", rank="position")
    """
    options = Options(**{k: v for k, v in locals().items() if k not in ("source", "cluster")})
    if is_pattern(source):
        for flag, value in (("--cluster", cluster), ("--survey-weight", survey_weight)):
            if value is not None:
                raise PlackettError(f"shards cannot take {flag}; join them into one file")
        return shards_of(source, options)
    require_polars()
    with thread_pool(None):
        data = read_rankings(source, options)
    data._clusters(cluster)
    notes.warn(data.notes)
    file = Path(source).name if isinstance(source, str | os.PathLike) and source != "-" else None
    given = {name: getattr(options, name) for name in options.given()}
    return replace(data, _origin=(file, given), _cluster=cluster)
