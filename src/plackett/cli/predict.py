"""`plackett predict`."""

import csv
from typing import Any

import click

from plackett.cli.output import check_output, emit_frame, output_options, print_notes
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.notes import Note, as_documents
from plackett.support.text import listing, quoted

# A result that did not model its ties predicts none, which changes what `win` means.
_TIES = {
    "ties-halved": "Ties were counted as half a win, so win includes half the chance of a tie.",
    "ties-dropped": "Ties were left out, so these chances are for when there is no tie.",
}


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
@output_options
def command(
    saved: str,
    items: str | None,
    field: str | None,
    features: str | None,
    order_effect: bool,
    output: str | None,
    output_format: str | None,
) -> None:
    """Predict a ranking of some items from a SAVED fit or posterior.

    win settles a tie for first by replaying it; share_first is the chance of being in the first
    bucket.

    \b
    Example:
      plackett fit races.csv --save races.plackett
      plackett predict races.plackett --items Ash,Birch,Cedar
    """
    if (items is None) == (field is None):
        raise PlackettError("name the items with either --items A,B or --field FILE")
    import plackett

    check_output(output, output_format)
    check_destinations([output], inputs=[saved, field, features])
    result = plackett.load(saved)
    is_fit = isinstance(result, plackett.Fit)
    options: dict[str, Any] = {"features": features, "order_effect": order_effect}
    covariates = result._predictor.covariates if isinstance(result, plackett.Fit) else ()
    unused: list[str] = []
    if field is None:
        labels = _split(items or "")
    else:
        from plackett.io.fields import read_field

        known = set(map(str, result.items))
        found = read_field(field, known.__contains__, covariates)
        labels, options["covariates"], unused = found.items, found.covariates, found.unused
    options = {name: value for name, value in options.items() if value}
    if options and not is_fit:
        raise PlackettError("a posterior has no features or order effect; leave those options out")
    table = result.predict(labels, **options)
    cautions = [note for note in result.notes if note.warning]
    cautions += [Note(n.code, _TIES[n.code]) for n in result.notes if n.code in _TIES]
    if isinstance(result, plackett.Fit) and result._coefficient_names:
        cautions += _not_given(
            unused, [x for x in covariates if x not in options.get("covariates", ())]
        )
        if result._predictor.order_slope is not None and not order_effect:
            message = "Predicted for neutral ground; --order-effect favours the first item."
            cautions.append(Note("held-equal", message))
    document: dict[str, Any] = {
        "model": result.model,
        "notes": as_documents(cautions),
        "items": table.to_dicts(),
    }
    headline = f"{result.model} prediction for {len(labels):,} items"
    if len(labels) == 2:
        pair = result.head_to_head(*labels, **options)
        document["head_to_head"] = vars(pair)
        headline += f"; the chance of a tie is {pair.tie:.3f}" * (pair.tie > 0)
    print_notes(cautions)
    emit_frame(table, output, output_format, document=document, headline=headline)


def _not_given(unused: list[str], held: list[str]) -> list[Note]:
    """A misspelt covariate would otherwise change the answer without a word."""
    notes = []
    if unused:
        message = (
            f"Not used from the field: {listing(list(map(quoted, unused)))}. It gives covariates "
            "only; features come from --features, and the first slot is the first row's."
        )
        notes.append(Note("unused-columns", message, warning=True))
    if held:
        message = f"Predicted with {listing(held)} held equal; --field can give each item's."
        notes.append(Note("held-equal", message))
    return notes


def _split(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [cell.strip() for row in rows for cell in row if cell.strip()]
