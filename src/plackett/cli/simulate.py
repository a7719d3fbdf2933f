"""`plackett simulate`: random rankings from known scores."""

import math
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from plackett.cli.fit_options import MODEL_NAMES
from plackett.cli.input_options import input_options
from plackett.cli.output import check_output, emit_frame, print_notes
from plackett.cli.planning_options import refuse_typed
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.limits import MAX_ITEMS
from plackett.support.options import whole_number
from plackett.support.text import printable, quoted

_DEFAULT_SIZE, _DEFAULT_RANKINGS = 4, 100
_DRAW_OPTIONS = ("model", "top", "noise", "level", "seed")


@click.command("simulate")
@click.argument("path", metavar="[SCORES]", required=False)
@click.option("--items", type=int, metavar="N", help="In place of SCORES: items 0 to N - 1.")
@click.option("--spread", type=float, help="Without SCORES, they are uniform within ± this. [1]")
@click.option("--sets", metavar="FILE", help="A design sheet, or rankings whose sets to reuse.")
@click.option("--size", type=int, help=f"How many items a random set holds. [{_DEFAULT_SIZE}]")
@click.option("--n-rankings", type=int, help=f"How many random sets. [{_DEFAULT_RANKINGS}]")
@click.option(
    "--model",
    type=click.Choice(MODEL_NAMES, case_sensitive=False),
    help="By default the fit's, or luce.",
)
@click.option("--top", type=int, metavar="M", help="Rank only the first M; the rest are a tail.")
@click.option(
    "--noise",
    type=click.Choice(["gumbel", "normal", "logistic"], case_sensitive=False),
    default="gumbel",
    show_default=True,
    help="luce: the noise of a Thurstone model.",
)
@click.option(
    "--level", type=float, help="Geometric models: logit theta at score 0; more is more ties."
)
@click.option("--log-tie", metavar="2=X,3=Y", help="davidson: the log weight of each size of tie.")
@click.option("--seed", default=0, show_default=True, help="Fixes the scores, sets and rankings.")
@click.option("--truth", metavar="FILE", help="Also write the scores used to this file.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["csv", "json", "table"], case_sensitive=False),
    help="By default CSV, or what the suffix of -o names.",
)
@click.option(
    "-o", "--output", metavar="FILE", help="A .csv, .tsv, .json, .xlsx, .parquet or PrefLib file."
)
@input_options
def command(
    path: str | None,
    items: int | None,
    spread: float | None,
    sets: str | None,
    size: int | None,
    n_rankings: int | None,
    log_tie: str | None,
    truth: str | None,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Draw random rankings, in a file that plackett fit reads with no options.

    SCORES is a saved fit, or a table with the columns item and score. Without it, scores are
    random. Without --sets, so are the sets. The options for reading rankings apply to --sets.

    \b
    Example:
      plackett simulate --items 20 --size 5 --n-rankings 300 --model geometric -o races.csv
    """
    import polars as pl

    from plackett.api.simulate import simulate
    from plackett.api.write import write
    from plackett.cli.sheets import read_sets
    from plackett.planning.random_study import RandomStudy

    if path is None and items is None and sets is None:
        raise PlackettError("name a saved fit or a table of scores, or give --items or --sets")
    _refuse_together("SCORES", path, {"--items": items, "--spread": spread})
    _refuse_together("--sets", sets, {"--items": items, "--size": size, "--n-rankings": n_rankings})
    as_frame = output in (None, "-") or output_format or Path(output).suffix.lower() == ".json"
    if as_frame:
        output_format = output_format or ("csv" if output in (None, "-") else None)
        check_output(output, output_format)
    if truth is not None:
        check_output(truth, None)
        if truth == "-" and output in (None, "-"):
            raise PlackettError("--truth and the rankings would go to one place; name another file")
    check_destinations([output, truth], inputs=[path, sets])
    drawing = {name: options.pop(name) for name in _DRAW_OPTIONS}
    drawing["log_tie"] = None if log_tie is None else _parsed_log_tie(log_tie)
    if sets is None:
        refuse_typed(options, "is for reading --sets")
    study = RandomStudy(drawing["seed"])
    sheet = None if sets is None else read_sets(sets, options)
    if path is None:
        labels = (
            sheet.items if sheet else range(whole_number("--items", items, least=2, most=MAX_ITEMS))
        )
        scores: Any = study.scores(labels, 1 if spread is None else spread)
    else:
        scores = _read_scores(path)
    table = scores
    if not isinstance(scores, dict):
        table = dict(
            zip(scores.items, scores._roster.filled(scores._uncertainty.scores), strict=True)
        )
    if sheet is None:
        scored = [label for label, score in table.items() if not math.isnan(score)]
        size = min(_DEFAULT_SIZE, len(scored)) if size is None else size
        chosen = study.sets(scored, size, _DEFAULT_RANKINGS if n_rankings is None else n_rankings)
    else:
        # A file's labels are text, and a fit made in Python may have integers.
        known = {str(label): label for label in table}
        chosen = replace(sheet, items=tuple(known.get(str(x), x) for x in sheet.items))
    data = simulate(scores, chosen, **drawing)
    print_notes([*chosen.notes, *data.notes])
    if as_frame:
        emit_frame(data.to_frame(), output, output_format)
    else:
        write(data, str(output))
    if truth is not None:
        frame = pl.DataFrame({"item": list(table), "score": list(table.values())})
        emit_frame(frame.fill_nan(None), truth, None)


def _refuse_together(name: str, value: object, others: dict[str, object]) -> None:
    for other, given in others.items():
        if value is not None and given is not None:
            raise PlackettError(f"{name} settles what {other} would; leave out one of the two")


def _parsed_log_tie(text: str) -> dict[int, float]:
    try:
        pairs = [part.replace(":", "=").split("=") for part in text.split(",")]
        parsed = {int(size): float(value) for size, value in pairs}
        if len(parsed) == len(pairs):
            return parsed
    except ValueError:
        pass
    raise PlackettError(f"--log-tie is {quoted(text)}; expected each size once, as 2=-0.5,3=-2")


def _read_scores(path: str) -> Any:
    from plackett.api.load import load
    from plackett.io.side_tables.scores import read_scores
    from plackett.results.fit import Fit

    is_saved = Path(path).suffix.lower() != ".xlsx" and zipfile.is_zipfile(path)
    if not (is_saved or path.endswith(".plackett")):
        return read_scores(path)
    saved = load(path)
    if not isinstance(saved, Fit):
        raise PlackettError(f"{printable(path)} is not a saved fit; name one, or a table of scores")
    return saved
