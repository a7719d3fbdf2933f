"""A table's layout, from the options and from the table's names."""

from importlib import import_module
from types import ModuleType

from plackett.io.formats.opening import well_formed, with_rows
from plackett.io.options import Options, flag
from plackett.io.recognition.contradictions import items_in_rows
from plackett.io.table import names
from plackett.io.table.container import Table
from plackett.support.errors import PlackettError
from plackett.support.text import listing

# The layouts whose modules have an `is_plain`, in order of how much their names say.
_RECOGNISED = ("pairs", "long", "best-worst", "orderings", "ranks")
_MODULES = {
    "long": "long.entries",
    "pairs": "pairs.comparisons",
    "ranks": "wide.ranks",
    "scores": "wide.scores",
    "orderings": "orderings.ballots",
    "best-worst": "picks.best_worst",
    "choice": "picks.choice",
    "matrix": "pairs.matrix",
}


def layout_module(layout: str) -> ModuleType:
    """Loaded when wanted, which keeps a small fit's start short."""
    return import_module("plackett.io.layouts." + _MODULES[layout])


def layout_of(table: Table, options: Options) -> str:
    table = with_rows(table) if options.skip_bad_rows else well_formed(table)
    possible = [layout for layout in options.possible_layouts() if layout != "preflib"]
    # These are read only when asked for: by name, or by an option that no other layout takes.
    possible = [layout for layout in possible if layout not in ("choice", "matrix")] or possible
    if not possible:
        given = listing([flag(name) for name in options.given()])
        raise PlackettError(
            f"no layout takes all of {given}; see --help, and name one with --layout"
        )
    if len(possible) == 1:
        return possible[0]
    if "long" in possible and {"ranking", "item", "rank"}.issubset(table.names):
        return "long"
    if not options.transpose:
        for layout in _RECOGNISED if options.columns is None else ("best-worst",):
            if layout in possible and layout_module(layout).is_plain(table):
                return _unless_keyless(table, options) if layout == "long" else layout
        if any(value is not None for value in (options.ranking, options.item, options.score)):
            return "long"

    from plackett.io.recognition import ambiguity

    if options.lower_is_better:
        return "scores"
    if options.transpose:
        return ambiguity.scores_unless_ranks(table, options)
    if options.columns is not None and not ambiguity.numeric_columns(table, options):
        return "orderings"
    raise ambiguity.undecided(table, options)


def _unless_keyless(table: Table, options: Options) -> str:
    """A leaderboard has items and a rank too, but nothing that names a ranking."""
    is_named = any(value is not None for value in (options.ranking, options.rank, options.score))
    if not (is_named or names.matching(table, names.RANKING)):
        from plackett.io.recognition import ambiguity

        if items_in_rows(table) and (offer := ambiguity.transposed(table, options)):
            raise PlackettError(
                f"{table.source}: found no column that names a ranking, and no item comes twice; "
                f"add {offer}. A table of one ranking needs a column for --ranking"
            )
    return "long"
