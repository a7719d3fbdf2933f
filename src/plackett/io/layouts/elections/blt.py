"""BLT, the ballots of an STV election.

The numbers of candidates and seats; any withdrawn, as `-2`; lines such as `12 3 1=2 0`, a count and
an order; a lone 0; and then the candidates' names and a title.
"""

import re

import numpy as np
import polars as pl

from plackett.io.assembly.entries import assemble
from plackett.io.assembly.reading import Reading
from plackett.io.formats.sources import lines_of
from plackett.io.layouts.elections.orders import entries_of
from plackett.io.options import Options
from plackett.io.table.names import columns_listing
from plackett.rankings.arrays import BELOW
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted

_COMMENT = r'^((?:[^"#]|"[^"]*")*)#.*'
_NAMING_COMMENT = r"^# ALTERNATIVE NAME \d+: (.*)"  # in files that came by way of PrefLib
_BALLOT = r"^(?:\([^)]*\)\s*)?([0-9]{1,30}(?:\.[0-9]+)?)\s+((?:\S+\s+)*)0$"
_SETTING = r"^(?:\[.*\]|(?:-[0-9]{1,9}\s*)+)$"
_NAME = re.compile(r'"((?:[^"]|"")*)"')


def read(text: bytes, source: str, options: Options) -> Reading:
    lines = lines_of(text).with_columns(
        pl.col("text")
        .str.replace(_NAMING_COMMENT, '"${1}"')
        .str.replace(_COMMENT, "${1}")
        .str.strip_chars()
    )
    lines = lines.filter(pl.col("text") != "")
    sizes = re.fullmatch(r"([0-9]{1,9})\s+[0-9]{1,9}", "".join(lines["text"][:1]))
    ends = (lines["text"] == "0").arg_true()
    if sizes is None or ends.is_empty():
        raise PlackettError(
            f"{source} is not a whole BLT file; expected the numbers of candidates and seats, the "
            "ballots, a line with only 0, and the candidates' names"
        )
    names = _names(lines["text"][ends[0] + 1 :].to_list(), int(sizes[1]), source)
    body = lines[1 : ends[0]]
    is_setting = body["text"].str.contains(_SETTING)
    settings = body["text"].filter(is_setting & body["text"].str.contains(r"^(-|\[withdrawn)"))
    withdrawn = sorted(
        {int(n) for line in settings for n in re.findall("[0-9]{1,9}", line)} & set(names)
    )
    body = body.filter(~is_setting)
    counts, orders = body["text"].str.extract_groups(_BALLOT).struct.unnest()
    if body["text"].str.starts_with("(").any() and (counts != "1").any():
        raise PlackettError(
            f"{source}: after a ballot's id, expected the count 1 and then its order"
        )
    # A dash is a skipped rank. The orders are spelt again as PrefLib's are.
    standing_only = pl.element().filter(~pl.element().is_in(["-", *map(str, withdrawn)]))
    ranks = pl.element().str.split("=").list.eval(standing_only).list.join(",")
    orders = orders.str.extract_all(r"\S+").list.eval("{" + ranks + "}").list.join(",")
    standing = {number: name for number, name in names.items() if number not in withdrawn}
    if not standing:
        raise PlackettError(f"{source} has no candidate who stands")
    found, notes = entries_of(source, standing, body, counts, orders, "12 3 1=2 0")
    found.unlisted = np.full(found.n_rankings, BELOW, np.uint8)
    found.duplicates, found.empty_noun = "best", "ballot"
    if withdrawn:
        message = (
            f"Passed over {columns_listing([names[number] for number in withdrawn])}, withdrawn."
        )
        notes.append(Note("withdrawn", message))
    done = assemble(found, options)
    how = "BLT ballots" + ", with the unlisted below" * (options.unlisted is None)
    return Reading(how, found.items, done.arrays, [*notes, *done.notes])


def _names(lines: list[str], count: int, source: str) -> dict[int, str]:
    """One on a line, perhaps with a party; or several on a line. A title may follow."""
    parts = [_NAME.findall(line) if line.startswith('"') else [] for line in lines]
    if len(lines) <= count and sum(map(len, parts)) in (count, count + 1):
        names = [name for line in parts for name in line]
    else:
        names = [
            line if _NAME.sub("", line).strip() else " ".join(_NAME.findall(line)) for line in lines
        ]
    if len(names) < count:
        raise PlackettError(
            f"{source} claims {counted(count, 'candidate')} but names {len(names):,}; get it again"
        )
    return {number: name.replace('""', '"').strip() for number, name in enumerate(names[:count], 1)}
