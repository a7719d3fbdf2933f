"""`preflib`: the files of preflib.org, in the format of 2022 and in the one before it.

Both end in lines of a count and an order, such as `12: 3,{1,2},4`, where braces hold a tie.
"""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries, assemble
from plackett.io.assembly.reading import Reading
from plackett.io.formats.sources import lines_of
from plackett.io.layouts.elections.orders import ID, entries_of, keep
from plackett.io.options import Options
from plackett.rankings.arrays import ABSENT, BELOW
from plackett.support import limits
from plackett.support.errors import NoRankingsError, PlackettError
from plackett.support.notes import Count, Note, counting_note
from plackett.support.text import counted, quoted


@dataclass
class _Header:
    names: dict[int, str] = field(default_factory=dict)
    voters: int | None = None
    settings: dict[str, str] = field(default_factory=dict)


def read(text: bytes, source: str, options: Options) -> Reading:
    lines = lines_of(text)
    if lines.is_empty():
        raise NoRankingsError(f"{source} is empty; expected a PrefLib header and orders")
    is_new = lines["text"][0].startswith("#")
    header, body = (_new_header if is_new else _old_header)(lines, source)

    parts = body["text"].str.splitn(":" if is_new else ",", 2).struct.unnest()
    counts, orders = (part.str.strip_chars() for part in parts)
    counts = counts.zip_with(counts.str.contains("^[0-9]{1,30}$"), counts.clear(1))
    example = "12: 3,{1,2}" if is_new else "12,3,{1,2}"
    found, notes = entries_of(source, header.names, body, counts, orders, example)
    notes = [*_count_warning(header, float(counts.cast(pl.Float64).sum())), *notes]
    _apply_settings(header.settings, found, notes)
    done = assemble(found, options)
    how = "preflib" if is_new else "preflib, in the old format"
    return Reading(how, found.items, done.arrays, [*notes, *done.notes])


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
        if named := re.fullmatch(f"ALTERNATIVE NAME ({ID})", key):
            _add_name(header, named[1], value, f"{source}, line {line}")
        elif key == "NUMBER ALTERNATIVES":
            where = f"{source}, line {line}"
            claimed = _claimed_count(value.strip(), where)
        elif key == "NUMBER VOTERS" and re.fullmatch(ID, value.strip()):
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
        named = re.fullmatch(rf"(?s)({ID})\s*,(.*)", text)
        if named is None:
            raise PlackettError(
                f"{source}, line {line}: {quoted(text)}: expected an alternative, such as 1,Ash"
            )
        _add_name(header, named[1], named[2], f"{source}, line {line}")
    line, text = lines.row(count + 1)
    totals = re.fullmatch(rf"{ID}\s*,\s*({ID})\s*,\s*{ID}", text)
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
    keep(found, ~(in_last & appended[found.owners]))
    found.unlisted = np.full(found.n_rankings, BELOW, np.uint8)
    if appended.any():
        orders = Count(int(appended.sum()), "order")
        template = (
            "The file is marked imbued, so the last bucket of {} was read as unranked "
            "items, not as a tie."
        )
        notes.append(counting_note("imbued", template, orders))
