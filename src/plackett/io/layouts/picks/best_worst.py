"""`best-worst`: sets of which only the best and the worst item are known.

MaxDiff files have a row for each item shown, or come from Qualtrics. Tricot files have a row for
each set, and a pair of columns for each trait.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from plackett.io.assembly.reading import Reading
from plackett.io.layouts.picks import entries, maxdiff, sets
from plackett.io.layouts.picks.ends import (
    BEST,
    BETWEEN,
    ENDS,
    WORST,
    end_columns,
    ends_of,
    trait_of,
    unknown_ends,
)
from plackett.io.layouts.stacking import read_stacked, stacked
from plackett.io.options import Options
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.io.table.values import flags_or_none, to_flags
from plackett.support.errors import PlackettError

_ANSWERS = (("value", "choice", "answer", "response", "bw", "bestworst", "selection", "score"),)


def is_plain(table: Table) -> bool:
    if all(end_columns(table, Options())) or maxdiff.is_plain(table):
        return True
    if not names.matching(table, names.ITEM) or names.matching(table, names.RANK):
        return False
    # A column called `score` is left to `long`, which warns if it looks like these answers.
    columns = table.plain_names(names.matching(table, (_ANSWERS[0][:-1],)))
    found = (set(ends_of(table, table.coded(name).values).tolist()) for name in columns)
    return {BEST, BETWEEN, WORST} in found


def read(table: Table, options: Options) -> Reading:
    best, worst = end_columns(table, options)
    per_item = any(value is not None for value in (options.item, options.ranking, options.score))
    per_set = options.columns is not None or options.versus is not None
    if per_item and per_set:
        raise PlackettError(
            "--columns and --versus are for a row for each set, and --ranking, --item and --score "
            "for a row for each item; give one kind"
        )
    is_named = any(value is not None for value in (options.best, options.worst, options.versus))
    if not (per_item or is_named) and (questions := maxdiff.questions_in(table, options)):
        return maxdiff.read(table, options, questions)
    per_item = per_item or (len(best) == len(worst) == 1 and _mark_items(table, best + worst))
    if per_set or (best and not per_item and sets.slot_groups(table, best + worst)):
        if not best:
            raise names.missing(table, "best and worst items", "name them with --best and --worst")
        if len(best) == len(worst) == 1:
            return sets.read(table, options, best + worst)
        return _read_traits(table, options, best, worst)
    if max(len(best), len(worst)) > 1:
        found = names.columns_listing(best + worst)
        raise PlackettError(f"{table.source}: name one each of {found} with --best and --worst")
    return _read_entries(table, options, best + worst)


def _mark_items(table: Table, ends: list[str]) -> bool:
    """Whether the columns hold only 0 and 1, and some row has 0 in both, as no set's row can."""
    columns = [table.coded(name) for name in table.plain_names(ends)]
    flags = [flags_or_none(column.values) for column in columns]
    marks = [c.spread(f) for c, f in zip(columns, flags, strict=True) if f is not None]
    if len(marks) < 2 or not names.matching(table, names.ITEM):
        return False
    return not (marks[0] & marks[1]).any() and not (marks[0] | marks[1]).all()


def _read_traits(table: Table, options: Options, best: list[str], worst: list[str]) -> Reading:
    by_trait = {trait_of(name): name for name in worst}
    if options.worst is None:
        worst = [by_trait[trait] for trait in map(trait_of, best) if trait in by_trait]
    elif options.best is None:
        by_trait = {trait_of(name): name for name in best}
        best = [by_trait[trait] for trait in map(trait_of, worst) if trait in by_trait]
    if len(best) != len(worst) or not best:
        raise PlackettError("--best and --worst need a column each for every trait, in one order")
    if len(best) == 1:
        return sets.read(table, options, best + worst)
    trait = table.free_name("trait")
    if options.best is None and options.worst is None:
        raise PlackettError(
            f"{table.source} has several traits; read one, as with "
            f"{names.offer(table, best=best[:1], worst=worst[:1])}, "
            f"or all with {names.offer(table, best=best, worst=worst)}"
            f", which adds a column {trait} for --by"
        )
    if options.versus is not None:
        raise PlackettError("--versus goes with one trait; name one column with --best")
    slots = sets.columns_of(table, options, best + worst)[0]
    ends = {table.free_name(",".join(columns)): columns for columns in (best, worst)}
    traits = pl.Series(trait, list(map(trait_of, best)))
    rows = stacked(table, len(best), ends, [traits.gather(np.tile(range(len(best)), table.height))])

    def read_sets(rows: Table, options: Options) -> Reading:
        return sets.read(rows, options, list(ends))

    return read_stacked(read_sets, rows, replace(options, columns=slots), best + worst)


def _read_entries(table: Table, options: Options, flags: list[str]) -> Reading:
    item = names.chosen(table, options.item, names.ITEM, "--item")
    if item is None:
        raise names.missing(table, "items", "name it with --item, or a set's items with --columns")
    if flags and options.score is None:
        table.codebook.allow("columns of 0 and 1")
        best, worst = (to_flags(table.plain(name), name, table.locate) for name in flags)
        if (best & worst).any():
            raise table.fault(best & worst, flags[1], "that item is also the best")
        ends = np.select([best, worst], [BEST, WORST], BETWEEN)
        return entries.read(table, options, item, flags, ends, [])
    table.codebook.allow("best-worst answers", *ENDS)
    name = names.chosen(table, options.score, _ANSWERS, "--score")
    if name is None:
        raise names.missing(table, "answers", "name it with --score, or give --best and --worst")
    column = table.coded(name)
    if ((ends := ends_of(table, column.values)) < 0).any():
        raise unknown_ends(column, ends < 0, table.fault_in(name))
    notes = table.codebook.notes(column, *ENDS)
    return entries.read(table, options, item, [name], column.spread(ends), notes)
