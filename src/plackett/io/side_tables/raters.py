"""Who gave each ranking, and the raters' own numbers and categories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.io.side_tables.cluster_hints import possible_clusters
from plackett.io.table.coding import as_text, folded
from plackett.io.table.container import holds_scalars
from plackett.io.table.values import MISSING_WORDS, looks_numeric, to_numbers
from plackett.rankings.columns import codes_of
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import listing, quoted, shortened
from plackett.support.types import Floats, Ints, Label

if TYPE_CHECKING:
    import polars as pl

MAX_LEVELS = 200
_ANSWERS = ("none",)  # A category may well be called that, as in "education: none".


@dataclass(frozen=True, eq=False)
class Raters:
    column: str | None  # None if each ranking is a rater of its own
    labels: Sequence[Label]  # in order of first appearance; else the rankings' numbers, from 1
    codes: Ints  # each ranking's rater
    hint: str = ""  # words that offer a column, where none was named
    notes: tuple[Note, ...] = ()

    def named(self, rater: int) -> str:
        return f"{shortened(self.column or 'ranking')} {quoted(self.labels[rater])}"


@dataclass(frozen=True, eq=False)
class Trait:
    """A covariate of raters."""

    name: str
    codes: Ints  # each rater's value, as its place in `values`
    values: Sequence[Any]  # sorted: numbers, or text
    is_ordered: bool


def raters_of(data: Rankings, column: object) -> Raters:
    if column is None:
        raters = Raters(None, range(1, len(data) + 1), np.arange(len(data)))
        if not (found := other_clusters(data, raters)):
            return raters
        names = listing(list(map(quoted, found)), joiner="or")
        message = (
            f"Each ranking was taken as a rater of its own. If the column {names} says who gave "
            "it, name that with --rater; without it, the result may mislead."
        )
        note = Note("unused-rater", message, warning=True)
        return replace(raters, hint=f", such as {names}", notes=(note,))
    if not isinstance(column, str):
        raise PlackettError(f"rater is {quoted(column)}; expected a column's name")
    values = _by_ranking(data, column, "--rater")
    if (
        values.dtype.is_float()
        and (values == values.round()).all()
        and values.abs().lt(2**53).all()
    ):
        values = values.cast(int)
    values = values if values.dtype.is_integer() else as_text(values)
    labels, firsts = values.unique(maintain_order=True).to_list(), values.arg_unique().to_numpy()
    codes = codes_of(values)[0]
    return Raters(column, labels, np.argsort(codes[firsts])[codes], "", _twins(column, labels))


def other_clusters(data: Rankings, raters: Raters) -> list[str]:
    """Columns such as `prompt`, whose values are shared by rankings of different raters."""
    found = []
    for name in possible_clusters(data):
        try:
            codes = codes_of(_by_ranking(data, name, "--rater"))[0]
        except PlackettError:
            continue
        holders = np.empty(codes.max() + 1, np.int64)
        holders[codes] = raters.codes
        found += [name] * bool(len(holders) > 1 and (holders[codes] != raters.codes).any())
    return found


def _by_ranking(data: Rankings, name: str, option: str) -> "pl.Series":
    columns = data._columns_for(option)
    if not holds_scalars(columns.values(name, option)):
        raise PlackettError(
            f"{option}: {quoted(name)} holds lists or other objects; expected plain values"
        )
    return columns.ranking_values(name, option, data._arrays)


def _twins(name: str, values: Sequence[Label]) -> tuple[Note, ...]:
    """Without naming them, since notes go into reports and these may be people."""
    if len({str(value).casefold() for value in values}) == len(values):
        return ()
    message = (
        f"Some values of {shortened(name)} differ only in letter case, and were kept apart. To "
        "join them, spell each one way."
    )
    return (Note("similar-groups", message, warning=True),)


def traits_of(
    data: Rankings, raters: Raters, on: object, categories: object
) -> tuple[list[Trait], list[Note]]:
    names = _column_names(data, "--on", on)
    unordered = [] if categories is None else _column_names(data, "--categories", categories)
    for name in unordered:
        if name not in names:
            raise PlackettError(
                f"--categories names {quoted(name)}, and --on does not; add it there"
            )
    traits = [_trait(data, raters, name, as_category=name in unordered) for name in names]
    kinds = {
        "in order": [trait.name for trait in traits if trait.is_ordered],
        "as categories": [trait.name for trait in traits if not trait.is_ordered],
    }
    taken = "; ".join(f"{listing(found, most=20)} {how}" for how, found in kinds.items() if found)
    notes = [Note("rater-covariates", f"Took {taken}.")]
    for trait in traits:
        notes += () if trait.is_ordered else _twins(trait.name, trait.values)
    return traits, notes


def _column_names(data: Rankings, option: str, given: object) -> list[str]:
    columns, names = data._columns_for(option), given
    if isinstance(given, str):
        names = [given] if columns.find(given) else [name.strip() for name in given.split(",")]
    if isinstance(names, Sequence) and all(isinstance(name, str) and name for name in names):
        found = [columns.find(name) or name for name in names]
        if found and len(set(found)) == len(found):
            return found
    raise PlackettError(f"{option} is {quoted(given)}; expected columns, each named once")


def _trait(data: Rankings, raters: Raters, name: str, *, as_category: bool) -> Trait:
    """Numbers and dates have an order, and anything else is a category."""
    import polars as pl

    columns, values = data._columns_for("--on"), _by_ranking(data, name, "--on")
    rows = columns.rows[data._arrays.offsets[:-1]] if columns.per_entry else columns.rows

    def locate(ranking: int) -> str:
        return columns.locate(int(rows[ranking]))

    as_category |= columns.fetch(name).dtype in (pl.Categorical, pl.Enum, pl.Boolean)
    is_ordered = not as_category and (
        values.dtype.is_numeric() or values.dtype in (pl.Date, pl.Datetime)
    )
    if values.dtype == pl.String and not as_category:
        blanks = folded(values).is_in([word for word in MISSING_WORDS if word not in _ANSWERS])
        for ranking in blanks.arg_true()[:1]:
            raise PlackettError(
                f"{locate(ranking)}: {quoted(name)} is {quoted(values[ranking])}, and --on needs "
                "a value; fill it in, remove the rater, or make it a category with --categories"
            )
        distinct = values.unique()
        if distinct.str.contains(r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$").all():
            is_ordered = True  # Such dates sort as text.
        elif looks_numeric(distinct).mean() > 0.5:
            is_ordered, values = True, pl.Series(_numbers(values, name, locate, columns.semicolons))
    if is_ordered and values.dtype.is_numeric():
        values = pl.Series(_numbers(values, name, locate, False))
    else:
        values = as_text(values)
    codes, levels = codes_of(values)
    own = np.empty(len(raters.labels), np.int64)
    own[raters.codes[::-1]] = codes[::-1]
    for ranking in np.flatnonzero(own[raters.codes] != codes)[:1]:
        rater = raters.codes[ranking]
        now, before = (
            quoted(f"{value:.14g}" if isinstance(value, float) else value)
            for value in (levels[codes[ranking]], levels[own[rater]])
        )
        raise PlackettError(
            f"{locate(ranking)}: {quoted(name)} is {now}, but was {before} earlier for "
            f"{raters.named(rater)}; --on needs one value for each rater"
        )
    if not is_ordered:
        advice = "join the rare ones, or name another column"
        refuse_above(
            MAX_LEVELS, len(levels), "categories", where=f"--on {shortened(name)}", advice=advice
        )
    return Trait(name, own, levels, is_ordered)


def _numbers(
    values: "pl.Series", name: str, locate: Callable[[int], str], semicolons: bool
) -> Floats:
    try:
        return to_numbers(values, name, locate, semicolons=semicolons)
    except PlackettError as error:
        raise PlackettError(f"{error} (--categories takes the column as categories)") from None
