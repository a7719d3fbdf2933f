"""The report of segments."""

from plackett.reporting.answer import Verdict
from plackett.reporting.raters_page import Board, Card, Findings, Listing
from plackett.reporting.wording import number
from plackett.results.pages.raters import parts
from plackett.results.raters.segments import Segments
from plackett.support.text import counted

_SURE = 0.8


def drawings(result: Segments) -> list[parts.Drawing]:
    return [parts.side_by_side(result, "segment", dict(enumerate(result.shares, 1)))]


def findings(result: Segments) -> Findings:
    shares, count = dict(enumerate(result.shares, 1)), result.n_segments
    cards = [
        Card(f"Segment {segment}", f"{share:.0%} of raters (±{196 * se:.0f})", words)
        for (segment, share), se, words in zip(
            shares.items(), result.share_errors, parts.characters(result, shares), strict=True
        )
    ]
    boards = [
        Board(f"Segment {segment}" * (count > 1), parts.shown(result, board.table()))
        for segment, board in result._boards.items()
    ]
    tried = Listing(
        "How many segments",
        "BIC weighs a better fit against more segments; the least is best.",
        ["Segments", "Log-likelihood", "BIC"],
        [
            (f"{size}{' (chosen)' * chosen}", number(value, 1), number(bic, 1))
            for size, value, bic, chosen in result.candidates().iter_rows()
        ],
    )
    facts = [("Prior", result._first.prior), ("Log-likelihood", number(result.log_likelihood, 2))]
    return Findings(
        _answer(result), cards * (count > 1), boards, [tried] * (len(tried.rows) > 1), facts
    )


def _answer(result: Segments) -> Verdict:
    count, codes = result.n_segments, {note.code for note in result.notes}
    was_chosen = len(result._candidates) > 1
    if count == 1:
        detail = (
            "More segments did not fit much better, though raters may still differ a little."
            * was_chosen
        )
        leader = parts.verdict(result, result._first.table()).headline
        headline = "No clear segments among the raters" if was_chosen else "All raters together"
        return Verdict(headline, tuple(filter(None, (detail, f"{leader}."))))
    headline = f"The raters fall into {count} segments"
    if "weak-segments" in codes:
        headline = f"The answers do not settle {count} segments"
    elif "segments-capped" in codes:
        headline = f"Tastes vary more than {count} segments can show"
    elif not was_chosen:
        headline = f"The raters in {count} segments"
    sure = result._weights @ (result._chances.max(axis=1) >= _SURE) / result._weights.sum()
    details = (
        f"A segment is a group that ranks alike, found from the answers alone. Of the "
        f"{counted(result.n_raters, 'rater')}, {sure:.0%} can be placed in one with a chance of at "
        f"least {_SURE:.0%}. The ± of a share is its 95% margin, in points."
        + " The number of segments was given, and not tested."
        * (not was_chosen),
    )
    return Verdict(headline, details)


def raters(result: Segments) -> Listing:
    return parts.rater_listing(
        "Each rater's likeliest segment.",
        ["Segment", "Chance"],
        result.raters().select("rater", "segment", "probability"),
        lambda rater, segment, chance: (rater, segment, f"{chance:.0%}"),
    )
