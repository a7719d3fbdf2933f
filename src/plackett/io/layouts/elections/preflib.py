"""`preflib`: the files of preflib.org, in the format of 2022 and in the one before it.

Both end in lines of a count and an order, such as `12: 3,{1,2},4`, where braces hold a tie.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.options import Options
from plackett.io.table.coding import mask
from plackett.io.table.labels import labels_of
from plackett.rankings.arrays import ABSENT, BELOW
from plackett.support import limits
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, quoted
from plackett.support.types import Ints

_ID = r"[0-9]{1,18}"
_BUCKET = rf"\s*(?:{_ID}|\{{\s*(?:{_ID}\s*(?:,\s*{_ID}\s*)*)?\}})\s*"
_ORDER = rf"^(?:{_BUCKET}(?:,{_BUCKET})*)?$"


@dataclass
class _Header:
    names: dict[int, str] = field(default_factory=dict)
    voters: int | None = None
    settings: dict[str, str] = field(default_factory=dict)


def read(text: bytes, source: str, options: Options) -> Reading:
    unix = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode()
    lines = pl.Series("text", [unix]).str.split("\n").explode().str.strip_chars().to_frame()
    lines = lines.with_row_index("line", 1).filter(pl.col("text") != "")
    if lines.is_empty():
        raise NoRankingsError(f"{source} is empty; expected a PrefLib header and orders")
    is_new = lines["text"][0].startswith("#")
    header, body = (_new_header if is_new else _old_header)(lines, source)

    def fault(row: int, advice: str) -> PlackettError:
        line, content = body.row(row)
        return PlackettError(f"{source}, line {line}: {quoted(content)}: {advice}")

    parts = body["text"].str.splitn(":" if is_new else ",", 2).struct.unnest()
    counts, orders = (part.str.strip_chars() for part in parts)
    good = mask(counts.str.contains("^[0-9]{1,30}$") & orders.str.contains(_ORDER))
    if not good.all():
        example = "12: 3,{1,2}" if is_new else "12,3,{1,2}"
        raise fault(int(good.argmin()), f"expected a count and an order, such as {example}")
    weights = counts.cast(pl.Float64).to_numpy()
    if (weights > limits.MAX_WEIGHT).any():
        raise fault(int(weights.argmax()), f"expected a count of at most {limits.MAX_WEIGHT:g}")

    notes = _count_warning(header, float(weights.sum()))
    labels = labels_of([_labels(header, notes)], source, as_integers=False)
    owners, levels, alternatives = _entries(orders, np.array(list(header.names)), fault)
    found = Entries(
        source,
        labels.items,
        body.height,
        owners,
        labels.codes[0][alternatives],
        levels,
        lambda entry: f"{source}, line {body['line'][int(owners[entry])]}",
        weights=weights,
        may_be_ballots=True,
        empty_noun="order",
    )
    _apply_settings(header.settings, found, notes)
    done = assemble(found, options)
    how = "preflib" if is_new else "preflib, in the old format"
    return Reading(how, labels.items, done.arrays, [*labels.notes, *notes, *done.notes])


def _claimed_count(text: str, where: str) -> int:
    if not re.fullmatch("[0-9]{1,100}", text):
        raise PlackettError(
            f"{where}: the number of alternatives is {quoted(text)}; expected a whole number. If "
            "this is not a PrefLib file, name its layout with --layout"
        )
    limits.refuse_above(limits.MAX_ITEMS, int(text), "items", where=where, advice="mend the header")
    return int(text)


def _add_name(header: _Header, number: str, name: str, where: str) -> None:
    if int(number) in header.names:
        raise PlackettError(f"{where}: alternative {number} is named twice; mend the header")
    header.names[int(number)] = name.strip()


def _new_header(lines: pl.DataFrame, source: str) -> tuple[_Header, pl.DataFrame]:
    is_comment = lines["text"].str.starts_with("#")
    header, claimed, where = _Header(), None, source
    for line, text in lines.filter(is_comment).iter_rows():
        key, _, value = text[1:].partition(":")
        key = " ".join(key.upper().split())
        if named := re.fullmatch(f"ALTERNATIVE NAME ({_ID})", key):
            _add_name(header, named[1], value, f"{source}, line {line}")
        elif key == "NUMBER ALTERNATIVES":
            where = f"{source}, line {line}"
            claimed = _claimed_count(value.strip(), where)
        elif key == "NUMBER VOTERS" and re.fullmatch(_ID, value.strip()):
            header.voters = int(value)
        else:
            header.settings[key] = value.strip().lower()
    if not header.names and claimed and claimed <= lines["text"].str.len_bytes().sum():
        header.names = dict.fromkeys(range(1, claimed + 1), "")
    if not header.names or claimed not in (None, len(header.names)):
        claim = "" if claimed is None else f" but claims {claimed:,}"
        raise PlackettError(
            f"{where}: the header names {counted(len(header.names), 'alternative')}{claim}; "
            "expected a line such as # ALTERNATIVE NAME 1: Ash for each"
        )
    return header, lines.filter(~is_comment)


def _old_header(lines: pl.DataFrame, source: str) -> tuple[_Header, pl.DataFrame]:
    first, text = lines.row(0)
    count, header = _claimed_count(text, f"{source}, line {first}"), _Header()
    if not 0 < count <= lines.height - 2:
        raise PlackettError(
            f"{source}, line {first}: the header claims {counted(count, 'alternative')}, in a file "
            f"of {counted(lines.height, 'line')}; mend it or get the file again"
        )
    for line, text in lines.slice(1, count).iter_rows():
        named = re.fullmatch(rf"(?s)({_ID})\s*,(.*)", text)
        if named is None:
            raise PlackettError(
                f"{source}, line {line}: {quoted(text)}: expected an alternative, such as 1,Ash"
            )
        _add_name(header, named[1], named[2], f"{source}, line {line}")
    line, text = lines.row(count + 1)
    totals = re.fullmatch(rf"{_ID}\s*,\s*({_ID})\s*,\s*{_ID}", text)
    if totals is None:
        raise PlackettError(
            f"{source}, line {line}: {quoted(text)}: expected the numbers of voters, votes and "
            f"orders, such as 7,7,3, after {counted(count, 'alternative')}"
        )
    header.voters = int(totals[1])
    return header, lines.slice(count + 2)


def _count_warning(header: _Header, total: float) -> list[Note]:
    if header.voters is None or header.voters == total:
        return []
    message = (
        f"The header claims {counted(header.voters, 'voter')}, but the orders add up to "
        f"{total:,.0f}. The file may be cut short."
    )
    return [Note("voter-count", message, warning=True)]


def _labels(header: _Header, notes: list[Note]) -> pl.Series:
    names = [name or str(number) for number, name in header.names.items()]
    counts = Counter(names)
    if shared := sum(count for count in counts.values() if count > 1):
        message = f"Added its number to each of {shared:,} alternatives that share a name."
        notes.append(Note("shared-names", message))
    pairs = zip(header.names, names, strict=True)
    return pl.Series([f"{name} ({at})" if counts[name] > 1 else name for at, name in pairs])


def _entries(
    orders: pl.Series, known: Ints, fault: Callable[[int, str], PlackettError]
) -> tuple[Ints, Ints, Ints]:
    """The order, the level and the header's alternative of each entry."""
    tokens = orders.str.split(",").to_frame("token").with_row_index("order").explode("token")
    opens, closes = (mask(tokens["token"].str.contains(brace, literal=True)) for brace in "{}")
    inside = np.cumsum(opens) - np.cumsum(closes) + closes - opens > 0
    numbers = tokens["token"].str.strip_chars().str.strip_chars("{}").str.strip_chars()
    filled = mask(numbers != "")
    owners = tokens["order"].to_numpy().astype(np.int32)[filled]
    levels = np.cumsum(~inside, dtype=np.int32)[filled]
    ids = numbers.filter(filled).cast(pl.Int64).to_numpy()
    by_id = np.argsort(known)
    alternatives = by_id[np.searchsorted(known, ids, sorter=by_id).clip(max=len(known) - 1)]
    if (unknown := known[alternatives] != ids).any():
        entry = unknown.argmax()
        raise fault(
            int(owners[entry]), f"the header has no alternative {ids[entry]}; mend one of them"
        )
    return owners, levels, alternatives


def _apply_settings(settings: dict[str, str], found: Entries, notes: list[Note]) -> None:
    if settings.get("UNLISTED") in ("absent", "below"):
        meaning = BELOW if settings["UNLISTED"] == "below" else ABSENT
        found.unlisted = np.full(found.n_rankings, meaning, np.uint8)
    if settings.get("MODIFICATION TYPE") != "imbued" or settings.get("DATA TYPE", "toc") != "toc":
        return
    # Such a file is a file of ballots with the unranked alternatives appended as a last bucket.
    last = np.zeros(found.n_rankings, np.int32)
    np.maximum.at(last, found.owners, found.levels)
    in_last = found.levels == last[found.owners]
    appended = np.bincount(found.owners[in_last], minlength=found.n_rankings) > 1
    kept = ~(in_last & appended[found.owners])
    lines = found.locate
    where = np.flatnonzero(kept)
    found.owners, found.codes, found.levels = (
        found.owners[kept],
        found.codes[kept],
        found.levels[kept],
    )
    found.locate = lambda entry: lines(int(where[entry]))
    found.unlisted = np.full(found.n_rankings, BELOW, np.uint8)
    if appended.any():
        orders = counted(int(appended.sum()), "order")
        message = (
            f"The file is marked imbued, so the last bucket of {orders} "
            "was read as unranked items, not as a tie."
        )
        notes.append(Note("imbued", message))
