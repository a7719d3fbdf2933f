"""The report of respondents' own scores."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtr

from plackett.reporting.plots import board_plots, rater_plots
from plackett.reporting.raters_page import Board, Card, Findings, Listing
from plackett.results.pages import plot_tables
from plackett.results.pages.raters import parts
from plackett.results.raters.respondents import Respondents
from plackett.support.text import listing


def drawings(result: Respondents) -> list[parts.Drawing]:
    table = parts.shown(result, result.table())
    rows, which = plot_tables.chosen_rows(result.fit, table, top=parts.TOP)
    return [
        parts.Drawing(
            "The spread of tastes",
            "A wide band is an item on which raters disagree. The bands are of their true scores, "
            "with the noise of single answers taken out. The table's spread is the standard "
            "deviation of those scores.",
            board_plots.height_for(len(rows)) + 0.5,
            partial(rater_plots.spread_of_tastes, rows, caption=which),
        )
    ]


def findings(result: Respondents) -> Findings:
    table = result.table()
    verdict = parts.verdict(result, table)
    if not verdict.parts and result.converged:
        verdict = replace(verdict, headline=f"On average: {verdict.headline}")
    is_clear = result.converged and all(note.code != "weak-spread" for note in result.notes)
    cards = _cards(result, table.filter(component=1)) if is_clear else []
    return Findings(verdict, cards, [Board("", parts.shown(result, table))], [], [])


def _cards(result: Respondents, rows: pl.DataFrame) -> list[Card]:
    first, second = rows["item"][:2]
    places = [result.items.index(first), result.items.index(second)]
    variance = [1, -1] @ result.taste_covariance()[np.ix_(places, places)] @ [1, -1]
    share = ndtr((rows["score"][0] - rows["score"][1]) / np.sqrt(max(float(variance), 1e-12)))
    cards = [
        Card(
            "The top two",
            f"About {share:.0%} prefer {parts.name_of(first)} to {parts.name_of(second)}",
            ["That is by their own true scores; a single answer is noisier."],
        )
    ]
    ordered, count = rows.sort("spread", descending=True), min(len(rows) // 3, 3)
    if count and ordered["spread"][0] > 1.2 * ordered["spread"][-1]:
        for title, part in (
            ("Most", ordered.head(count)),
            ("Least", ordered.reverse().head(count)),
        ):
            spreads = listing([f"{spread:.1f}" for spread in part["spread"]])
            detail = f"Raters' scores of them have standard deviations of about {spreads}."
            names = listing(list(map(parts.name_of, part["item"])))
            cards.append(Card(f"{title} disagreement", names, [detail]))
    return cards


def raters(result: Respondents) -> Listing:
    scores, items = result._everyone()[0], result.fit._roster.scored
    ends = {"best": scores.argmax(axis=1), "worst": scores.argmin(axis=1)}
    found = parts.rater_listing(
        "The items that each rater is estimated to score highest and lowest.",
        ["Highest", "Lowest"],
        pl.DataFrame({"rater": result._rater_column(), **ends}),
        lambda rater, best, worst: (rater, items[best], items[worst]),
    )
    return replace(found, labels=3)
