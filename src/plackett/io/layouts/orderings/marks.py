"""Cells of a ballot that are not one item: skipped ranks, overvotes, padding and joined names."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.layouts.orderings.lists import Listed
from plackett.io.table import names
from plackett.io.table.codes import code_option
from plackett.io.table.coding import as_text, folded, how_many, mask, without
from plackett.io.table.container import Table
from plackett.io.table.labels import labels_of
from plackett.io.table.values import MISSING_WORDS
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import quoted
from plackett.support.types import Bools, Ints

MARKS = ("skip", "end", "item")  # what --code may say of a ballot's cell
_RANK = r"[\W_]*(rank(ing)?|choice|vote|preference)s?"
_SKIP = rf"(?i)^[\W_]*((skipped|under[\W_]*vote[ds]?)({_RANK})?|skip{_RANK})[\W_]*$"
_OVER = rf"(?i)^[\W_]*over[\W_]*vote[ds]?({_RANK})?[\W_]*$"
_PADDING = (
    *MISSING_WORDS,
    *("0", "blank", "(blank)", "no choice", "no preference", "no answer", "no selection"),
    *("no vote", "no ranking", "not ranked", "unranked", "skip", "empty"),
)
_JOINER = r"\s*[=~|;]\s*"


@dataclass(frozen=True, eq=False)
class Choices:
    items: pl.Series
    cells: Ints  # for each choice, which of the listed cells it is in
    codes: Ints  # and its item
    notes: list[Note]
    marks: frozenset[str]  # the cells, folded, that were taken for no item of their own


def _spelt(values: pl.Series, pattern: str) -> Bools:
    is_text = values.dtype == pl.String
    return mask(values.str.contains(pattern)) if is_text else np.zeros(len(values), bool)


def has_marks(values: pl.Series) -> bool:
    return bool((_spelt(values, _SKIP) | _spelt(values, _OVER)).any())


def choices_of(table: Table, listed: Listed, n_rankings: int) -> Choices:
    cells, values, words = listed.cells, listed.cells.values, folded(listed.cells.values)
    skip, over, said_item = (table.codebook.says(values, meaning) for meaning in MARKS)
    unsaid = ~(skip | over | said_item)
    skip |= _spelt(values, _SKIP) & unsaid
    over |= _spelt(values, _OVER) & unsaid
    notes = table.codebook.notes(cells, *MARKS)
    is_item = ~(skip | over | mask(words.is_null()))
    is_item &= ~_padding(listed, without(words, ~unsaid), is_item, n_rankings, notes)
    kept = is_item[cells.codes]
    if skip.any():
        template = "Passed over {} marked skipped or undervote."
        notes.append(counting_note("undervotes", template, Count(cells.count(skip), "cell")))
    if over.any():
        ends, is_over = np.full(n_rankings, np.iinfo(np.int64).max), over[cells.codes]
        np.minimum.at(ends, listed.owners[is_over], listed.levels[is_over])
        cut = kept & (listed.levels >= ends[listed.owners])
        kept &= ~cut
        ballots = Count(how_many(ends < np.iinfo(np.int64).max), "ballot")
        later = Count(how_many(cut), "later choice")
        template = "Ended {} at an overvote, leaving out {}."
        notes.append(counting_note("overvotes", template, ballots, later))

    chosen, sizes, members = np.flatnonzero(kept), is_item.astype(np.int64), values.filter(is_item)
    joined = _joined(table, members, unsaid[is_item], notes)
    if joined.any():
        split = members.str.replace_all(_JOINER, "|").str.split("|")
        lists = split.zip_with(pl.Series(joined), members.reshape((-1, 1)).arr.to_list())
        sizes[is_item], members = lists.list.len().to_numpy(), lists.explode()
    labels = labels_of([members], table.source, as_integers=not table.is_file)
    places = (np.cumsum(sizes) - sizes)[cells.codes[chosen]]
    if joined.any():
        counts = sizes[cells.codes[chosen]]
        places = np.repeat(places - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        chosen = np.repeat(chosen, counts)
    marks = frozenset(words.filter(sizes != 1).drop_nulls())
    return Choices(labels.items, chosen, labels.codes[0][places], [*labels.notes, *notes], marks)


def _joined(table: Table, labels: pl.Series, unsaid: Bools, notes: list[Note]) -> Bools:
    """Cells such as `B|C` or `B=C`, of which every part is an item by itself, are ties."""
    joined = _spelt(labels, _JOINER) & unsaid
    if not joined.any():
        return joined
    text = as_text(labels)
    parts = text.filter(joined).str.replace_all(_JOINER, "|").str.split("|")
    known = parts.list.eval(pl.element().is_in(text.filter(~joined).implode()))
    ties = mask(known.list.all())
    # The other parts may be items of another shard.
    partly = mask(known.list.any()) | (
        table.is_shard & mask(text.filter(joined).str.contains(r"\|"))
    )
    found = text.filter(joined)
    if examples := found.filter(ties).sort().head(100).to_list():
        message = (
            f"Read each of {names.columns_listing(examples, most=4)} as a tie of its parts. Add "
            f"{code_option(examples[0], 'item')} if that is one item, or "
            f"{code_option(examples[0], 'end')} if it is an overvote that ends its ballot."
        )
        notes.append(Note("doubtful-item", message, warning=True))
    if examples := found.filter(partly & ~ties).sort().head(100).to_list():
        message = (
            f"Read each of {names.columns_listing(examples, most=4)} as one item, though it may "
            f"join several. If it is an overvote, add {code_option(examples[0], 'end')}."
        )
        notes.append(Note("doubtful-item", message, warning=True))
    joined[joined] = ties
    return joined


def _padding(
    listed: Listed, words: pl.Series, is_item: Bools, n_rankings: int, notes: list[Note]
) -> Bools:
    """`NA` or `0` may be an item. It is padding if it repeats within a row and never leads one."""
    padding, codes = np.zeros(len(words), bool), listed.cells.codes
    for word in words.filter(words.is_in(_PADDING)).unique(maintain_order=True):
        chosen = mask(words == word)
        here, real = chosen[codes], (is_item & ~chosen)[codes]
        last = np.full(n_rankings, -1)
        np.maximum.at(last, listed.owners[real], listed.levels[real])
        repeats = np.bincount(listed.owners[here]).max() > 1
        cell = as_text(listed.cells.values.filter(chosen))[0]
        leads = (here & (listed.levels == 0) & (last[listed.owners] > 0)).any()
        is_last = (listed.levels[here] > last[listed.owners[here]]).all()
        if repeats and not leads:
            padding |= chosen
            count = Count(how_many(here), "cell")
            template = "Passed over {} of {} as empty."
            notes.append(counting_note("padding", template, count, quoted(cell)))
        elif repeats or is_last:
            sign = "is always last" if is_last else "repeats within a ranking"
            message = (
                f"{quoted(cell)} was read as an item, but {sign}. If it means none, add "
                f"{code_option(cell, 'skip')}."
            )
            notes.append(Note("doubtful-item", message, warning=True))
    return padding
