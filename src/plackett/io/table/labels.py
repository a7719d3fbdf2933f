"""Cells to items. A label is its trimmed text; labels that only look alike stay apart, noted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from plackett.io.table.coding import as_text, folded, mask
from plackett.support import limits
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Ints

NO_ITEM = -1
_MOST_EXAMPLES = 5
_LOOKALIKE_MARKS = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "‐": "-"}


@dataclass(frozen=True, eq=False)
class Labels:
    items: pl.Series  # sorted; text, or integers
    codes: list[Ints]  # for each series given, the item of each value, or NO_ITEM for a blank
    notes: list[Note]


def labels_of(parts: Sequence[pl.Series], source: str, *, as_integers: bool) -> Labels:
    """The items among several series of distinct values."""
    notes: list[Note] = []
    if as_integers and all(map(_is_whole, parts)):
        values = pl.concat([part.cast(pl.Int64, strict=False).alias("") for part in parts])
    else:
        values = _texts(parts, source, notes)
    items = values.drop_nulls().unique()
    limits.refuse_above(limits.MAX_ITEMS, len(items), "items", where=source)
    items = items.sort()
    codes = (values.rank("dense").cast(pl.Int32) - 1).fill_null(NO_ITEM).to_numpy()
    if items.dtype == pl.String and (alike := lookalikes(items)):
        message = (
            f"These labels differ only in case, spacing or the like, and are kept as separate "
            f"items: {alike}. If they are the same, spell them alike."
        )
        notes.append(Note("similar-labels", message, warning=True))
    return Labels(items, np.split(codes, np.cumsum([len(part) for part in parts])[:-1]), notes)


def items_named(values: pl.Series, items: pl.Series) -> Ints:
    """The item that each value names, exactly or else in another letter case; or NO_ITEM."""
    found = np.full(len(values), NO_ITEM, np.int32)
    for form in (folded, as_text):
        labels = form(items)
        single = labels.is_unique()
        codes = form(values).replace_strict(
            labels.filter(single), single.arg_true(), default=NO_ITEM, return_dtype=pl.Int32
        )
        found = np.where(codes.to_numpy() >= 0, codes.to_numpy(), found)
    return found


def _is_whole(values: pl.Series) -> bool:
    """Whole floats count, since pandas turns a column of integers with a gap into floats."""
    if not values.dtype.is_numeric():
        return values.null_count() == len(values)
    present = values.fill_nan(None).drop_nulls() if values.dtype.is_float() else values.drop_nulls()
    return bool(present.cast(pl.Int64, strict=False).eq_missing(present).all())


def _texts(parts: Sequence[pl.Series], source: str, notes: list[Note]) -> pl.Series:
    cells = pl.concat([(p if p.dtype == pl.String else as_text(p)).alias("") for p in parts])
    values = as_text(cells)
    lengths = values.str.len_chars().fill_null(0).to_numpy()
    if lengths.max(initial=0) > limits.MAX_LABEL_LENGTH:
        where = f"{source}, the label {quoted(values[int(lengths.argmax())][:30] + '…')}"
        limits.refuse_above(
            limits.MAX_LABEL_LENGTH, lengths.max(), "characters", where=where, advice="shorten it"
        )
    if trimmed := values.filter(values != cells).n_unique():
        message = f"Trimmed the spaces around {counted(trimmed, 'label')}."
        notes.append(Note("trimmed-labels", message))
    if (values.str.len_bytes() > values.str.len_chars()).any():
        # Nobody can tell apart the two spellings of an accented letter, or the kinds of space.
        normal = values.str.normalize("NFC").str.replace_all(r"\p{Zs}", " ")
        forms = pl.DataFrame({"given": values, "normal": normal})
        both = forms.select(pl.col("given").n_unique().over("normal") > 1).to_series()
        if both.any():
            merged = forms["normal"].filter(both).unique().sort().to_list()
            message = f"Merged two Unicode spellings of {listing(list(map(quoted, merged)))}."
            notes.append(Note("merged-spellings", message))
            values = forms["normal"].zip_with(both, values)
    return values


def lookalikes(labels: pl.Series) -> str:
    """The groups of labels that differ only in case, spacing or a final point."""
    looks = labels.str.normalize("NFKC").str.to_lowercase().str.replace_many(_LOOKALIKE_MARKS)
    looks = looks.str.replace_all(r"[\s\p{Cc}\p{Cf}]+|\.0?$", "")
    shared = mask(looks.is_duplicated())
    if not shared.any():
        return ""
    frame = pl.DataFrame({"label": labels, "look": looks}).filter(shared)
    groups = frame.group_by("look", maintain_order=True).agg("label")["label"]
    examples = [listing(list(map(quoted, group))) for group in groups.head(_MOST_EXAMPLES)]
    more = f"; and {len(groups) - len(examples):,} more" if len(groups) > len(examples) else ""
    return "; ".join(examples) + more
