"""The report of raters' reliability."""

from functools import partial

from plackett.reporting.plots import board_plots, rater_plots
from plackett.reporting.raters_page import Board, Card, Findings, Listing
from plackett.reporting.wording import MISSING, number
from plackett.results.pages import plot_tables
from plackett.results.pages.raters import parts
from plackett.results.raters.reliability import Reliability
from plackett.support.text import counted

_MEANINGS = {
    "careful": "They agree with the leaderboard, and the sharper count for more.",
    "careless": "Their answers do not follow the leaderboard, and count for little. They may be "
    "guessing, going by the side, or judging by something else.",
    "contrary": "They rank the other way round, and count in reverse. On a question of taste that "
    "is disagreement, and not dishonesty.",
}


def drawings(result: Reliability) -> list[parts.Drawing]:
    fit = result.fit
    rows, which = plot_tables.chosen_rows(fit, parts.shown(result, fit.table()), top=15)
    return [
        parts.Drawing(
            "Raters by reliability",
            "1 is a usual careful rater, 0 is no better than chance, and below 0 is contrary. One "
            "with few answers stays near the crowd.",
            4.2,
            partial(rater_plots.raters_by_reliability, result.raters()),
        ),
        parts.Drawing(
            "Scores",
            "With each rater counted by reliability.",
            board_plots.height_for(len(rows)),
            partial(
                board_plots.leaderboard, rows, unit=plot_tables.UNITS[fit.scale], caption=which
            ),
        ),
    ]


def findings(result: Reliability) -> Findings:
    table = result.table()
    cards = [
        Card(
            kind.capitalize(),
            f"About {share:.0%} of raters" if share >= 0.005 else "Under 1% of raters",
            [_MEANINGS[kind], f"More likely than not: {counted(flagged, 'rater')}."],
        )
        for kind, share, flagged in result._summary().iter_rows()
    ]
    return Findings(
        parts.verdict(result, table),
        cards,
        [Board("", parts.shown(result, table))],
        [],
        [("Prior", result.fit.prior)],
    )


def raters(result: Reliability) -> Listing:
    def cells(rater: object, count: float, reliability: float, *shares: float | None) -> tuple:
        percents = (MISSING if share is None else f"{share:.0%}" for share in shares)
        return rater, number(count, 0), number(reliability, 2), *percents

    return parts.rater_listing(
        "From the least reliable, with the chance of each kind.",
        ["Rankings", "Reliability", "Careful", "Careless", "Contrary", "First slot won"],
        result.raters().sort("reliability", maintain_order=True),
        cells,
    )
