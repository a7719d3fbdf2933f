"""`plackett.read`."""

import os
from collections.abc import Mapping, Sequence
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
    item: ColumnList | None = None,
    rank: ColumnList | None = None,
    score: ColumnList | None = None,
    team: Column | None = None,
    lower_is_better: bool = False,
    lower_is_better_in: ColumnList | None = None,
    left: ColumnList | None = None,
    right: ColumnList | None = None,
    winner: ColumnList | None = None,
    loser: ColumnList | None = None,
    left_score: Column | None = None,
    right_score: Column | None = None,
    left_wins: Column | None = None,
    right_wins: Column | None = None,
    tied: Column | None = None,
    options: ColumnList | None = None,
    columns: ColumnList | None = None,
    transpose: bool = False,
    best: ColumnList | None = None,
    worst: ColumnList | None = None,
    versus: str | int | None = None,
    weight: Column | None = None,
    survey_weight: Column | None = None,
    cluster: str | Sequence[str] | None = None,
    unlisted: str | None = None,
    non_finishers: str | None = None,
    duplicates: str | None = None,
    codes: Mapping[Any, str] | None = None,
    skip_bad_rows: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Rankings | Any:
    """Read rankings from a file or a frame.

    Usual column names are recognised. Where two readings are plausible, the error names the option
    that settles it. A column is given by its name, in any letter case, or its position from 1.

    Parameters
    ----------
    source : path, "-", open file, or Polars or pandas frame
        CSV, TSV, JSON, JSON Lines, Parquet, xlsx, PrefLib, BLT or PGN, plain or gzipped; `-` is
        standard input.
    layout : str, optional
        What a row is: `long`, `pairs`, `ranks`, `scores`, `orderings`, `best-worst`, `choice`,
        `matrix` or `preflib`.
    ranking : column or columns, optional
        `long`: what tells one ranking from another, as `"event"`, `"id,trait"` or a list.
    item, rank, score : column or columns, optional
        `long`: the item, and its place (1 is best) or its score (higher is better). With
        several columns in each, a row is a game and these are its seats.
    team : column, optional
        `long`: a ranking's rows that share a value are one entry, whose players are the items.
    lower_is_better : bool
        Low scores win, as times and errors do.
    lower_is_better_in : columns, optional
        `scores` with `transpose`: the columns in which low scores win.
    left, right : column or columns, optional
        `pairs`: the two items. Several columns are a team's players.
    winner, loser : column or columns, optional
        `pairs`: the winning side or item, or a tie; or, together, the two items or teams.
        `choice`: the item picked, or 1 on its row.
    left_score, right_score : column, optional
        `pairs`: scores that decide the winner.
    left_wins, right_wins, tied : column, optional
        `pairs`: counts of games. Without `right_wins` they are shares of one game.
    options : column or columns, optional
        `choice`: the items on offer, as a list in one column or in a column for each slot.
    columns : columns, optional
        `ranks`, `scores`, `orderings`, `best-worst`: a list, or text such as `"A,B"` or `"10-15"`.
    transpose : bool
        `scores`, `ranks`: a row is an item and a column is a ranking.
    best, worst : column or columns, optional
        `best-worst`: the chosen items, or their slots; several columns are several traits.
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
        The same for a place that is blank or a word. Pairs with no result are left out.
    duplicates : {"error", "best"}, optional
        Whether an item that is twice in one ranking stops the reading or keeps its best place.
    codes : dict, optional
        What cells mean, as `{"NC": "below", -99: "absent"}`. A place or score: `below`, `absent`.
        An outcome: `left`, `right`, `tie`, `absent`. A ballot's item: `skip`, `end`, `item`. A
        pick: `best`, `worst`, `absent`, `slot`, `item`.
    skip_bad_rows : bool
        Leave out the rankings that cannot be read, with a warning that counts them.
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
    settings = Options(**{k: v for k, v in locals().items() if k not in ("source", "cluster")})
    if is_pattern(source):
        for flag, value in (("--cluster", cluster), ("--survey-weight", survey_weight)):
            if value is not None:
                raise PlackettError(f"shards cannot take {flag}; join them into one file")
        return shards_of(source, settings)
    require_polars()
    with thread_pool(None):
        data = read_rankings(source, settings)
    data._clusters(cluster)
    notes.warn(data.notes)
    file = Path(source).name if isinstance(source, str | os.PathLike) and source != "-" else None
    given = {name: getattr(settings, name) for name in settings.given()}
    return replace(data, _origin=(file, given), _cluster=cluster)
