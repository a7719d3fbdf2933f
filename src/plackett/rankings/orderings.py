"""Nested Python lists, or an array of integers, to flat arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np

from plackett.rankings.arrays import ABSENT, BELOW, OPENS, TIED, RankingArrays, offsets_of
from plackett.support import limits
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.options import choice
from plackett.support.text import counted, quoted
from plackett.support.types import Floats, Ints, Label

_BLOCK_ENTRIES = 1 << 20


def flatten(
    orderings: Any, weights: Iterable[float] | None, unlisted: str, items: Sequence[Label] | None
) -> tuple[tuple[Label, ...], RankingArrays, tuple[Note, ...]]:
    choice("unlisted", unlisted, ("absent", "below"))
    if isinstance(orderings, np.ndarray) and orderings.dtype.kind in "iu":
        labels, entries, marks, sizes = _from_array(orderings)
    else:
        labels, entries, marks, sizes = _from_lists(orderings)
    if items is not None:
        labels, entries = _in_given_order(labels, entries, items)
    limits.refuse_above(limits.MAX_ITEMS, len(labels), "items")
    frequencies = _checked_weights(weights, len(sizes))
    kept = sizes > 0
    notes: tuple[Note, ...] = ()
    if not kept.any():
        raise PlackettError("there are no rankings; expected lists of labels, best first")
    if not kept.all():
        notes = (Note("empty-rankings", f"Left out {counted((~kept).sum(), 'empty ranking')}."),)
        sizes, frequencies = sizes[kept], frequencies[kept]
    others = np.where((sizes < len(labels)) & (unlisted == "below"), BELOW, ABSENT)
    arrays = RankingArrays(len(labels), offsets_of(sizes), entries, marks, others, frequencies)
    return tuple(labels), arrays, notes


def checked_label(value: object, where: str) -> Label:
    if isinstance(value, str):
        limits.refuse_above(
            limits.MAX_LABEL_LENGTH, len(value), "characters in a label", where=where
        )
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool) and abs(int(value)) < 2**63:
        return int(value)
    raise PlackettError(
        f"{where}: {quoted(value)} is a {type(value).__name__}; expected text or an integer as a "
        'label, and a set such as {"b", "c"} for a tie'
    )


def _of_one_kind(labels: Iterable[Label]) -> None:
    examples = {type(label): label for label in labels}
    if len(examples) > 1:
        raise PlackettError(
            f"the labels mix text such as {quoted(examples[str])} with integers such as "
            f"{examples[int]}; use one kind"
        )


def _repeated(ranking: int, row: Iterable[Label]) -> PlackettError:
    label = Counter(row).most_common(1)[0][0]
    return PlackettError(f"ranking {ranking + 1}: {quoted(label)} appears twice; list it once")


def _from_lists(orderings: Any) -> tuple[list[Label], Ints, Ints, Ints]:
    if isinstance(orderings, str | Mapping) or not isinstance(orderings, Iterable):
        raise PlackettError(f"orderings is {quoted(orderings)}; expected lists of labels")
    flat: list[Label] = []
    marks: list[int] = []
    sizes = []
    for number, ordering in enumerate(orderings):
        where = f"ranking {number + 1}"
        if isinstance(ordering, str | Set | Mapping) or not isinstance(ordering, Iterable):
            raise PlackettError(f"{where} is {quoted(ordering)}; expected a list, best first")
        row: list[Label] = []
        for bucket in ordering:
            if type(bucket) is not str and isinstance(bucket, Set):
                # Sorted, because a set's own order changes from run to run.
                row += sorted((checked_label(member, where) for member in bucket), key=str)
                marks += [TIED if place else OPENS for place in range(len(bucket))]
            else:
                row.append(checked_label(bucket, where))
                marks.append(OPENS)
        limits.refuse_above(limits.MAX_RANKING_SIZE, len(row), "items in one ranking", where=where)
        if len(set(row)) < len(row):
            raise _repeated(number, row)
        flat += row
        sizes.append(len(row))
    distinct = set(flat)
    _of_one_kind(distinct)
    labels = sorted(distinct)
    index = {label: code for code, label in enumerate(labels)}
    entries = np.fromiter(map(index.__getitem__, flat), np.int32, len(flat))
    return labels, entries, np.array(marks, np.uint8), np.array(sizes, np.int64)


def _from_array(rows: Ints) -> tuple[list[Label], Ints, Ints, Ints]:
    if rows.ndim != 2 or rows.size == 0:
        raise PlackettError(f"the array has shape {rows.shape}; expected a row for each ranking")
    count, size = rows.shape
    limits.refuse_above(limits.MAX_RANKING_SIZE, size, "items in one ranking")
    limits.refuse_above(limits.MAX_ENTRIES, rows.size, "entries")
    lowest, highest = int(rows.min()), int(rows.max())
    checked_label(highest, "the array")
    if lowest >= 0 and highest <= min(2 * rows.size, limits.MAX_ENTRIES):
        present = np.zeros(highest + 1, bool)
        present[rows] = True
        labels = np.flatnonzero(present)
        codes = np.cumsum(present, dtype=np.int32) - 1
        entries = rows.astype(np.int32, order="C") if present.all() else codes[rows]
    else:
        labels, inverse = np.unique(rows, return_inverse=True)
        entries = inverse.astype(np.int32).reshape(rows.shape)
    step = max(1, _BLOCK_ENTRIES // size)
    for start in range(0, count, step):
        block = entries[start : start + step]
        ordered = block if size <= 2 else np.sort(block, axis=1)
        twice = ordered[:, 1:] == ordered[:, :-1]
        if twice.any():
            ranking = start + int(twice.any(axis=1).argmax())
            raise _repeated(ranking, rows[ranking].tolist())
    found: list[Any] = labels.tolist()
    return found, entries.ravel(), np.zeros(rows.size, np.uint8), np.full(count, size)


def _in_given_order(
    found: list[Label], entries: Ints, items: Sequence[Label]
) -> tuple[list[Label], Ints]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise PlackettError(f"items is {quoted(items)}; expected a list of labels")
    labels = [checked_label(item, "items") for item in items]
    _of_one_kind(labels)
    index = {label: code for code, label in enumerate(labels)}
    if len(index) < len(labels):
        twice = Counter(labels).most_common(1)[0][0]
        raise PlackettError(f"items: {quoted(twice)} appears twice; list it once")
    for label in found:
        if label not in index:
            raise PlackettError(f"{quoted(label)} is ranked but is not in items; add it there")
    return labels, np.array([index[label] for label in found], np.int32)[entries]


def _checked_weights(weights: Iterable[float] | None, count: int) -> Floats:
    if weights is None:
        return np.ones(count)
    if isinstance(weights, str | Set | Mapping):
        raise PlackettError(
            f"weights is a {type(weights).__name__}; expected a number for each ranking, in order"
        )
    try:
        values = np.array(weights if hasattr(weights, "__array__") else list(weights), np.float64)
    except (TypeError, ValueError) as error:
        raise PlackettError(f"weights must be numbers: {error}") from error
    if values.shape != (count,):
        raise PlackettError(
            f"there are {counted(values.size, 'weight')} for {counted(count, 'ranking')}; "
            "give one for each"
        )
    bad = np.flatnonzero(~((values >= 0) & (values <= limits.MAX_WEIGHT)))
    if len(bad):
        raise PlackettError(
            f"ranking {bad[0] + 1}: weight is {values[bad[0]]}; "
            f"expected a number from 0 to {limits.MAX_WEIGHT:g}"
        )
    return values
