"""`plackett design`: what to compare, how many rankings, and what to compare next."""

import csv
import os
import re
import sys
from typing import Any

import click

from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, output_options, print_notes
from plackett.cli.planning_options import (
    check_picture,
    refuse_typed,
    save_picture,
    whole_numbers,
    with_commas,
)
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations

_FOR_BUDGETS = ("sizes", "cost_per_ranking", "cost_per_item", "costs", "plot")
_FOR_SHEETS = ("size", "n_rankings", "method", "seed", "top", "given", "only", "as_pairs")
_FOR_ALL = ("items", "target_error", "spread", "output", "output_format")


@click.command("design")
@click.option(
    "--items",
    metavar="N|A,B,C|FILE",
    help="A count, names with commas, or a file of names. With --given: new items.",
)
@click.option(
    "--size", callback=whole_numbers, metavar="K", help="Items in a set, or K,K,… for each. [4]"
)
@click.option("--n-rankings", type=int, help="How many sets. [100]")
@click.option(
    "--method",
    type=click.Choice(["optimal", "balanced", "random"], case_sensitive=False),
    default="optimal",
    show_default=True,
    help="Equal degrees improved by swaps, equal degrees, or each set at random.",
)
@click.option("--spread", default=1.0, show_default=True, help="Scores are uniform within ± this.")
@click.option("--seed", default=0, show_default=True, help="Fixes the sets.")
@click.option(
    "--target-error",
    type=float,
    metavar="E",
    help="The error of a score to reach, in log-odds. Without --size, compare sizes by cost.",
)
@click.option("--sizes", callback=whole_numbers, metavar="K,K", help="The sizes to compare.")
@click.option("--cost-per-ranking", type=float, help="What a ranking costs, whatever its size.")
@click.option("--cost-per-item", type=float, help="What each item in a ranking adds to that.")
@click.option(
    "--costs",
    callback=with_commas(float, "numbers"),
    metavar="C,C",
    help="Instead, the cost of a ranking of each of --sizes.",
)
@click.option("--plot", metavar="FILE", help="Draw error against cost in a .png, .svg or .pdf.")
@click.option("--given", metavar="FILE", help="The rankings so far; the sheet is the next batch.")
@click.option("--top", type=int, metavar="N", help="With --given: aim at the best N items.")
@click.option("--only", metavar="A,B,C|FILE", help="With --given: draw from these items alone.")
@click.option("--as-pairs", is_flag=True, help="Write left, right and winner, as votes are kept.")
@output_options
@input_options
def command(
    items: str | None, output: str | None, output_format: str | None, **options: Any
) -> None:
    """Choose the sets of items to rank, and how many.

    The result is a sheet. Fill in its rank column, 1 being best, and plackett fit reads it.
    The options for reading rankings apply to --given.

    \b
    Examples:
      plackett design --items 30 --size 4 --n-rankings 100 -o sheet.csv
      plackett design --items 30 --target-error 0.3 --cost-per-ranking 5 --cost-per-item 1
      plackett design --given sheet.csv --size 4 --n-rankings 20 --top 3 -o next.csv
    """
    from plackett.api.budget import budget
    from plackett.api.design import design

    check_output(output, output_format)
    check_picture(options["plot"])
    files = [names for names in (items, options["only"]) if names and _is_file(names)]
    check_destinations([output, options["plot"]], inputs=[*files, options["given"]])
    if options["as_pairs"] and options["size"] is None:
        options["size"] = 2
    shared = {name: options[name] for name in ("target_error", "spread")}
    if options["size"] is None and options["given"] is None and options["target_error"] is not None:
        _refuse_others(_FOR_BUDGETS, "needs --size, to make a sheet")
        if items is None:
            raise PlackettError("there are no items: give --items, a count or names")
        plot = options.pop("plot")
        costs = {name: options[name] for name in _FOR_BUDGETS if name in options}
        result = budget(_items(items), **shared, **costs)
        emit(result, output, output_format)
        if plot is not None:
            save_picture(result.plot(), plot)
        return
    refuse_typed(_FOR_BUDGETS, "is for comparing sizes: give --target-error without --size")
    if options["given"] is None:
        _refuse_others(_FOR_SHEETS, "is for reading --given")
    else:
        refuse_typed(("spread",), "has no use with --given, whose scores are fitted")
        options["given"] = read_input(options["given"], options)
    options["only"] = None if options["only"] is None else _items(options["only"])
    chosen = {name: options[name] for name in _FOR_SHEETS if options[name] is not None}
    sheet = design(None if items is None else _items(items), **shared, **chosen)
    # A sheet that is piped or redirected is meant to be filled in, not looked at.
    piped = output in (None, "-") and not sys.stdout.isatty()
    emit(sheet, output, output_format or ("csv" if piped else None))


def _refuse_others(used: tuple[str, ...], reason: str) -> None:
    names = click.get_current_context().params
    refuse_typed((name for name in names if name not in (*used, *_FOR_ALL)), reason)


def _is_count(text: str) -> bool:
    return bool(re.fullmatch(r"\s*-?[0-9]{1,30}\s*", text))


def _is_file(text: str) -> bool:
    # Unlike Path.is_file, this takes a list of names that is too long to be a path.
    exists = os.path.isfile(text) and not _is_count(text)  # noqa: PTH113
    return exists or bool(re.fullmatch(r"-|[^,]*\.(txt|csv|tsv|xlsx|parquet)", text, re.I))


def _items(text: str) -> int | list[str]:
    from plackett.cli.sheets import read_names

    if _is_count(text):
        return int(text)
    if _is_file(text):
        names, note = read_names(text)
        print_notes([note])
        return names
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
