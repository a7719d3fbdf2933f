"""What a leaderboard shows, in plain words, and no more than it shows.

An item *could be first* if the intervals that hold for all items at once put nothing above it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from plackett.reporting.wording import FEW_RANKINGS, PLAIN_WORDS, Words, clipped
from plackett.support.text import counted, listing

MOST_GROUPS = 6
_MOST_RIVALS = 12
_LONGEST_NAME = 60
_NEARLY_ALL = 0.9  # of the items and of their results


@dataclass(frozen=True)
class Verdict:
    headline: str
    details: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()  # the best of the others that could be first
    more_rivals: int = 0
    parts: tuple["Verdict", ...] = ()  # one for each group, if there are several
    group: int = 0  # which one a part is about
    provisos: tuple[str, ...] = ()  # what the answer takes for granted


def answer(
    table: pl.DataFrame,
    *,
    converged: bool,
    sound_errors: bool,
    basis: str = "",
    provisos: Sequence[str] = (),
    words: Words = PLAIN_WORDS,
) -> Verdict:
    """Among the rows with a rank. `basis` qualifies the headline, as "going by the features"."""
    if not converged:
        return Verdict(
            "No answer: the fit did not converge",
            ("The numbers below are where the solver stopped. Do not read a leader from them.",),
        )
    verdict, where = _overall(table, sound_errors, words)
    unscored = table.filter(pl.col("component").is_null())
    among = f"among the {words.item}s with a score" * bool(len(unscored))
    if table["rank"].null_count() > len(unscored):
        among = "among those with enough results"
    basis = ", and ".join(filter(None, [basis, where, among]))
    if len(unscored):  # An unbeaten item has no score when components are fitted apart.
        missing = f"No score, and so no place in this answer: {listing(_names(unscored.head(4)))}"
        if len(unscored) > 4:
            many = counted(len(unscored), words.item)
            missing = f"{many} have no score, and so no place in this answer"
        provisos = [*provisos, missing + "."]
    return replace(_qualified(verdict, basis) if basis else verdict, provisos=tuple(provisos))


def _qualified(verdict: Verdict, basis: str) -> Verdict:
    if verdict.parts:
        return replace(verdict, details=(*verdict.details, f"Each answer is {basis}."))
    return replace(verdict, headline=f"{verdict.headline} ({basis})")


def _overall(table: pl.DataFrame, sound_errors: bool, words: Words) -> tuple[Verdict, str]:
    """And the words that must qualify it."""
    ranked, count = table.drop_nulls("rank"), table["component"].drop_nulls().n_unique()
    groups = ranked["component"].unique().sort()
    parts = tuple(
        replace(_verdict(ranked.filter(component=group), sound_errors, words), group=group)
        for group in groups.head(MOST_GROUPS)
    )
    if len(groups) == 1:
        return parts[0], ""
    main = ranked.filter(component=parts[0].group)
    results = float(main["n"].sum()) / float(ranked["n"].sum())
    if min(len(main) / len(ranked), results) >= _NEARLY_ALL:
        aside = (
            f"This leaves aside {counted(len(ranked) - len(main), words.item)} in "
            f"{counted(len(groups) - 1, 'small group')}, whose scores do not compare with these."
        )
        return replace(parts[0], details=(aside, *parts[0].details)), "in the main group"
    details = (
        "A score or a rank compares only with others of its own group.",
        f"Here are the largest {len(parts)}{' with ranks' * (len(groups) < count)}."
        * (count > len(parts)),
    )
    headline = (
        f"No overall leader: the {words.item}s fall into {count:,} groups that do not compare"
    )
    return Verdict(headline, tuple(filter(None, details)), parts=parts), ""


def _verdict(rows: pl.DataFrame, sound_errors: bool, words: Words) -> Verdict:
    leader, sharers = rows.row(0, named=True), _names(rows.filter(rank=1).head(4))
    name, level = sharers[0], int(rows["rank"].eq(1).sum())
    if len(rows) == 1:
        return Verdict(f"No clear leader: only {name} has a rank")
    top = f"{name} has {words.highest}"
    if level > 1:
        who = listing(sharers) if level <= 3 else counted(level, words.item)
        top = f"{who} share {words.highest}"
    thin = leader["n"] < FEW_RANKINGS
    evidence = _thin_evidence(rows, words) if thin else ()
    if leader["rank_upper"] is None:
        details = ("This fit has no errors, so it cannot say whether any gap is more than chance.",)
        return Verdict(f"{top}, which may be chance", (*details, *evidence))
    rivals = rows.slice(1).filter(rank_lower=1)
    if leader["rank_upper"] == 1 and sound_errors and not thin:
        return Verdict(f"{name} {words.leads}", (_lead(rows),))
    if level > 1:
        headline = f"No clear leader: {top}"
    elif thin:
        headline = f"No clear leader: {top}, from only {counted(leader['n'], words.ranking)}"
    elif not sound_errors:
        headline = f"{top}, but the intervals are in doubt"
    elif len(rivals) == 1:
        headline = f"{top}, but cannot be told apart from {_names(rivals)[0]}"
    else:
        headline = f"{top}, but {counted(len(rivals), 'other')} cannot be ruled out"
    overlap = _overlap(name, leader["rank_upper"] - 1, len(rivals), len(rows) - 1)
    doubt = "The warnings below say why the intervals may be too narrow."
    doubt += " At least these could also be first:" * bool(len(rivals))
    return Verdict(
        headline,
        (*evidence, *(overlap if sound_errors else [doubt])),
        tuple(_names(rivals.head(_MOST_RIVALS))),
        max(len(rivals) - _MOST_RIVALS, 0),
    )


def _names(rows: pl.DataFrame) -> list[str]:
    return [clipped(label, _LONGEST_NAME) for label in rows["item"]]


def _lead(rows: pl.DataFrame) -> str:
    name, second = _names(rows.head(2))
    if len(rows) == 2:
        return f"With 95% confidence under the model, {name} is ahead of {second}."
    return (
        "With 95% confidence under the model, allowing for every comparison at once, it is ahead "
        f"of all {len(rows) - 1:,} others. The next highest score belongs to {second}."
    )


def _thin_evidence(rows: pl.DataFrame, words: Words) -> tuple[str, ...]:
    seasoned = rows.filter(pl.col("n") >= FEW_RANKINGS).head(1)
    if seasoned.is_empty():
        return (f"No {words.item} is in as many as {FEW_RANKINGS} {words.ranking}s.",)
    return (
        f"Of those in at least {FEW_RANKINGS} {words.ranking}s, {_names(seasoned)[0]} scores "
        f"highest, from {counted(seasoned['n'][0], words.ranking)}.",
    )


def _overlap(name: str, alike: int, rivals: int, others: int) -> tuple[str, ...]:
    if not alike:
        return ()
    whom = f"{alike:,} of the {others:,} others"
    if alike == others:
        whom = "the other" if others == 1 else f"any of the {others:,} others"
    which = f"Of those, {rivals:,} could" if rivals < alike else "Each could"
    if alike == 1:
        which = "It too could"
    return (
        f"By 95% intervals that allow for every comparison at once, {name} cannot be told apart "
        f"from {whom}." + f" {which} be first:" * bool(rivals),
    )
