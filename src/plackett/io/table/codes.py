"""What users say that their cells mean, and the offer to say it where a cell is not understood."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from plackett.io.table.coding import Coded, as_text, folded, mask
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import listing, printable, quoted
from plackett.support.types import Bools

MOST_LISTED = 40


@dataclass(frozen=True, eq=False)
class Codebook:
    codes: Mapping[str, str] = field(default_factory=dict)  # a cell to its meaning
    non_finishers: str | None = None

    @cached_property
    def _keys(self) -> list[str]:
        keys = _compared(pl.Series(list(self.codes), dtype=pl.String)).to_list()
        meanings = dict(zip(keys, self.codes.values(), strict=True))
        for key, (value, meaning) in zip(keys, self.codes.items(), strict=True):
            if meanings[key] != meaning:
                raise PlackettError(f"--code gives {quoted(value)} two meanings; keep one")
        return keys

    def has(self, *meanings: str) -> bool:
        return not set(meanings).isdisjoint(self.codes.values())

    def says(self, values: pl.Series, *meanings: str) -> Bools:
        """Which values were given one of these meanings."""
        if not self.has(*meanings):
            return np.zeros(len(values), bool)
        pairs = zip(self._keys, self.codes.values(), strict=True)
        return mask(_compared(values).is_in([key for key, given in pairs if given in meanings]))

    def allow(self, cells: str, *meanings: str) -> None:
        """Refuse a code that would do nothing."""
        for value, meaning in self.codes.items():
            if meaning not in meanings:
                advice = (
                    f"expected {listing(meanings, joiner='or')}" if meanings else "leave it out"
                )
                raise PlackettError(f"{code_option(value, meaning)} is not for {cells}; {advice}")

    def notes(self, column: Coded, *meanings: str) -> list[Note]:
        if not self.has(*meanings):
            return []
        keys, counts = _compared(column.values), column.counts()
        said = [
            f"{_shown(value)} ({counts[mask(keys == key)].sum():,}) as {meaning}"
            for key, (value, meaning) in zip(self._keys, self.codes.items(), strict=True)
            if meaning in meanings
        ]
        return [Note("codes", f"Read the cells {', '.join(said)}, as --code says.")]


def _compared(values: pl.Series) -> pl.Series:
    """In any letter case, and with `-99.0` as `-99`."""
    text = folded(values).fill_null("").str.replace("^−", "-")
    return text.str.replace(r"^(-?\d+)\.0*$|^(-?\d+\.\d*[1-9])0+$", "${1}${2}")


def _shown(value: str) -> str:
    return quoted(value) if value else "blank"


def counted_values(column: Coded, chosen: Bools) -> dict[str, int]:
    """The chosen values, commonest first, with the number of cells of each."""
    text = as_text(column.values.filter(chosen)).fill_null("")
    frame = pl.DataFrame({"text": text, "count": column.counts()[chosen]})
    totals = frame.group_by("text").sum().sort("count", "text", descending=[True, False])
    return dict(totals.iter_rows())


def with_counts(values: dict[str, int]) -> str:
    """`"NC" (57), "EX" (1)`."""
    shown = [f"{_shown(value)} ({values[value]:,})" for value in list(values)[:MOST_LISTED]]
    return ", ".join(shown) + f" and {len(values) - len(shown):,} more" * (len(values) > len(shown))


def code_option(value: str, meaning: str) -> str:
    return "--code" + ("=" if value.startswith("-") else " ") + pasted(f"{value}={meaning}")


def code_options(values: Collection[str], meaning: str) -> str:
    return " ".join(code_option(value, meaning) for value in list(values)[:MOST_LISTED])


def pasted(value: str) -> str:
    """An option's value as it is typed. Double quotes serve in every shell, where they are safe."""
    value = printable(value)
    if re.fullmatch(r"[\w@+=:,./-]+", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"'
