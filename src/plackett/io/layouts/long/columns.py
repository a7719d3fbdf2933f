"""Which columns hold the ranking, the item and its place or score."""

from functools import partial
from operator import call
from typing import Any

import numpy as np

from plackett.io.assembly.keys import Keys, keyed, recognised_keys
from plackett.io.options import Options
from plackett.io.table import names, places
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.threads import in_threads

CHOICE = (("choice",),)  # On a ballot it is the item, and elsewhere an outcome.


def roles_of(table: Table, options: Options) -> tuple[Keys, str, str, bool]:
    if options.rank is not None and (options.score is not None or options.lower_is_better):
        other = "--lower-is-better" if options.score is None else "--score"
        raise PlackettError(f"--rank reads places, where 1 is best; leave out it or {other}")
    key = [] if options.ranking is None else names.several(table, options.ranking, "--ranking")
    item, rank, score = (
        None if value is None else names.named(table, value, f"--{option}")
        for option, value in (
            ("item", options.item),
            ("rank", options.rank),
            ("score", options.score),
        )
    )
    taken = [name for name in (*key, item, rank, score) if name]
    if len(set(taken)) < len(taken):
        raise PlackettError("--ranking, --item and --rank or --score must name different columns")
    if options.team is not None:  # Else a column named `team` might be taken for the items.
        taken.append(names.named(table, options.team, "--team"))
    item = item or names.recognised(table, names.ITEM + CHOICE, "--item", taken)
    if item is None:
        raise names.missing(table, "items", "name it with --item")
    if not (rank or score or options.lower_is_better):
        rank = _recognised_rank(table, taken)
    outcome = rank or score or names.recognised(table, names.SCORE, "--score", taken)
    if outcome is None:
        raise names.missing(table, "places or scores", "name it with --rank or --score")
    grouping = partial(keyed, table, key) if key else partial(recognised_keys, table, item, outcome)
    # The table keeps coded columns, so other cores can make them meanwhile.
    tasks: list[Any] = [grouping, partial(table.coded, item), partial(table.coded, outcome)]
    return in_threads(call, tasks)[0], item, outcome, rank is None


def _recognised_rank(table: Table, taken: list[str]) -> str | None:
    """Results often hold a world `rank`, or that of the fastest lap, beside the `position`."""
    rank = names.recognised(table, names.RANK, "--rank", taken)
    if rank is None or "ranking" in map(names.key, table.headers):
        return rank
    for rival in table.plain_names(names.matching(table, names.RANK, [*taken, rank])):
        ours, theirs = (
            column.spread(places.place_numbers(column.values))
            for column in map(table.coded, (rank, rival))
        )
        if (np.abs(ours - theirs) > 0).any():
            raise PlackettError(
                f"{table.source}: the places could be in {quoted(rank)} or {quoted(rival)}, which "
                "differ; name one with --rank"
            )
    return rank
