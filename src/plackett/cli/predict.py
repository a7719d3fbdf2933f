"""`plackett predict`."""

import csv
import warnings
from typing import Any

import click

from plackett.cli.input_options import input_options
from plackett.cli.output import check_output, emit_frame, output_options, print_notes
from plackett.cli.planning_options import refuse_typed
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.notes import Note, as_documents


@click.command("predict")
@click.argument("saved")
@click.option("--items", metavar="A,B", help='The items, with commas. Quote a name as "Oak, red".')
@click.option(
    "--field",
    metavar="FILE",
    help="A list of the items, or a table of them with any of the fit's covariates.",
)
@click.option(
    "--features", metavar="FILE", help="Features of new items, or other ones for fitted items."
)
@click.option(
    "--order-effect", is_flag=True, help="Give the first item the first slot's advantage."
)
@click.option("--rater", metavar="ID", help="For a saved model of raters: predict for this one.")
@click.option("--fixtures", metavar="FILE", help="Pairs or fields to come, with no outcome.")
@click.option("--top", metavar="3,10", help="For fixtures: the chances of these first places.")
@click.option(
    "--new-items",
    type=click.Choice(["error", "average"], case_sensitive=False),
    help="For fixtures: stop at an item that was not fitted, or take it as average.",
)
@output_options
@input_options
def command(
    saved: str,
    items: str | None,
    field: str | None,
    features: str | None,
    order_effect: bool,
    rater: str | None,
    fixtures: str | None,
    output: str | None,
    output_format: str | None,
    **for_fixtures: Any,
) -> None:
    """Predict a ranking of some items from a SAVED result.

    win_outright is the chance of being first alone, and share_first that of being first alone or
    with others. win settles a tie for first by replaying it. --fixtures forecasts many rankings,
    and allows for the scores' uncertainty; the options for reading apply to it.

    \b
    Examples:
      plackett fit races.csv --save races.plackett
      plackett predict races.plackett --items Ash,Birch,Cedar
      plackett predict races.plackett --fixtures next-week.csv
    """
    if [items, field, fixtures].count(None) != 2:
        raise PlackettError(
            "name the items with either --items A,B or --field FILE, or give --fixtures FILE"
        )
    if fixtures is not None:
        refuse_typed(["features", "order_effect"], "is not for --fixtures, whose columns say all")
        refuse_typed(["rater"], "is not for --fixtures; use --items")
        _forecast(saved, fixtures, output, output_format, for_fixtures)
        return
    refuse_typed(for_fixtures, "is for --fixtures")
    import polars as pl

    import plackett

    kind = check_output(output, output_format)
    check_destinations([output], inputs=[saved, field, features])
    result = plackett.load(saved)
    if isinstance(result, plackett.History):
        raise PlackettError(
            "a saved history forecasts rankings at their dates; use --fixtures FILE"
        )
    fit = result.fit if isinstance(result, plackett.Reliability) else result
    is_fit = isinstance(fit, plackett.Fit)
    options: dict[str, Any] = {"features": features, "order_effect": order_effect}
    covariates = fit._predictor.covariates if is_fit else ()
    field_notes: list[Note] = []
    if field is None:
        labels = _split(items or "")
    else:
        from plackett.io.side_tables.fields import read_field

        known = set(map(str, result.items))
        found = read_field(field, known.__contains__, covariates)
        labels, options["covariates"] = found.items, found.covariates
        field_notes = found.notes if is_fit and fit._coefficient_names else []
    options = {name: value for name, value in options.items() if value}
    if (options and not is_fit) or (features and fit is not result):
        what = "a posterior" if isinstance(result, plackett.Posterior) else "this result"
        lacks = "features" if is_fit else "features or order effect"
        raise PlackettError(f"{what} has no {lacks}; leave those options out")
    if rater is not None:
        if not hasattr(result, "raters"):
            raise PlackettError("this result has no raters; leave out --rater")
        options["rater"] = rater
    table = result.predict(labels, **options)
    cautions = field_notes + result._cautions(
        **{k: v for k, v in options.items() if k != "features"}
    )
    document: dict[str, Any] = {
        "model": result.model,
        "notes": as_documents(cautions),
        "items": table.to_dicts(),
    }
    headline = f"{result.model} prediction for {len(labels):,} items"
    shown = table.select("item", "win_outright", "share_first", "win", "expected_rank")
    if table["win_outright"].equals(table["share_first"]):
        shown = table.drop("win_outright")
    if len(labels) == 2:
        pair = result.head_to_head(*labels, **options)
        document["head_to_head"] = vars(pair)
        if pair.tie > 0:  # There `win`, which replays a tie, would pass for the chance of winning.
            chances = {
                "win": [pair.win, pair.loss],
                "tie": [pair.tie] * 2,
                "loss": [pair.loss, pair.win],
            }
            shown = pl.DataFrame({"item": table["item"], **chances})
    print_notes(cautions)
    emit_frame(
        shown if kind == "table" else table,
        output,
        output_format,
        document=document,
        headline=headline,
    )


def _forecast(
    saved: str, fixtures: str, output: str | None, output_format: str | None, given: dict[str, Any]
) -> None:
    import plackett

    check_output(output, output_format)
    check_destinations([output], inputs=[saved, fixtures])
    options = {name: value for name, value in given.items() if value not in (None, False)}
    if "top" in options:
        options["top"] = [int(top) if top.isdecimal() else top for top in _split(options["top"])]
    result = plackett.load(saved)
    if not hasattr(result, "forecast"):
        raise PlackettError(f"a saved {type(result).__name__} has no forecast; use --items")
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", plackett.PlackettWarning)
        table = result.forecast(fixtures, **options)
    ours = (each for each in raised if each.category is plackett.PlackettWarning)
    cautions = [Note("forecast", str(each.message), warning=True) for each in ours]
    print_notes(cautions)
    document = {
        "model": result.model,
        "notes": as_documents(cautions),
        "fixtures": table.to_dicts(),
    }
    emit_frame(table, output, output_format, document=document, headline=f"{result.model} forecast")


def _split(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [cell.strip() for row in rows for cell in row if cell.strip()]
