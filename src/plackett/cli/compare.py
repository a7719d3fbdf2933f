"""`plackett compare`: which model accounts best for the rankings."""

from typing import Any

import click

from plackett.cli.fit_options import fit_options
from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, emit_frame, output_options, print_notes
from plackett.cli.planning_options import words
from plackett.support.files import check_destinations

# Short headings, so that the table fits a terminal. Files get every column, by its full name.
_SHOWN = {
    "model": "model",
    "log_likelihood": "log_lik",
    "aic": "aic",
    "cv_log_likelihood": "cv",
    "cv_difference": "diff",
    "cv_difference_se": "se",
    "observed_buckets": "buckets",
    "simulated_buckets": "sim",
}


@click.command("compare")
@click.argument("path", metavar="FILE")
@click.option("--models", callback=words, metavar="A,B", help="Those to compare; by default, all.")
@click.option("--prior", default="auto", show_default=True, help="As for plackett fit.")
@click.option("--folds", default=5, show_default=True, help="For cross-validation.")
@click.option("--cluster", metavar="COL", help="Keep rankings that share a value in one fold.")
@click.option("--seed", default=0, show_default=True, help="Fixes the folds and the simulation.")
@click.option("--threads", type=int, help="By default one for each core.")
@fit_options("covariates", "order_effect", "neutral", "effects", "team_score")
@output_options
@input_options
def command(path: str, output: str | None, output_format: str | None, **options: Any) -> None:
    """Compare the models on the same rankings.

    cv is the cross-validated log-likelihood, diff is that less the best model's, and se is the
    standard error of diff. buckets is the mean number of distinct places in a ranking, and sim is
    the model's.

    \b
    Example:
      plackett compare votes.csv --cluster worker
    """
    from plackett.api.compare import compare

    kind = check_output(output, output_format)
    check_destinations([output], inputs=[path])
    result = compare(read_input(path, options), **options)
    frame = result.table()
    if kind == "table":
        print_notes(result.notes)
        shown = frame.select(list(_SHOWN)).rename(_SHOWN)
        emit_frame(shown, output, output_format, headline=result._headline())
    else:
        emit(result, output, output_format)
    if not frame["converged"].all():
        raise click.exceptions.Exit(3)
