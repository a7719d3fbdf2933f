"""The notes from reading each shard, as notes about all of them.

Counts are found in the messages. One that is worded otherwise is shown for its first shard alone,
and the tests hold each of these codes to the note that one file would give.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from plackett.support.notes import Note
from plackett.support.text import counted, listing

# The notes whose counts add up. Any other is shown for the first shard that has it.
_ADDITIVE = frozenset(
    "blank-places duplicates empty-rankings empty-rows formula-guards imbued no-best no-result "  # noqa: SIM905
    "no-worst non-finishers non-starters overvotes padding repeated-headers single-item "
    "undervotes".split()
)
# These are worked out again from all the shards.
_OF_THE_WHOLE = frozenset(("similar-labels", "unlisted-absent", "unlisted-below"))
_COUNT = re.compile(
    r"(\d[\d,]*) ((?:empty |later )?(?:ballot|cell|choice|column|comparison|entry|order|ranking"
    r"|repeat|row|set))s?\b"
)
_STRAY = re.compile(r'(?<!")\b\d')
_MARKS = re.compile(r"(?:(?<=entry marked )|(?<=entries marked ))(.+?)(?= as )")


@dataclass(frozen=True)
class Tally:
    note: Note  # the first shard's
    shard: str
    n_shards: int
    counts: tuple[int, ...]
    marks: frozenset[str]  # such as DNF

    def __add__(self, other: "Tally") -> "Tally":
        return replace(
            self,
            n_shards=self.n_shards + other.n_shards,
            counts=tuple(map(sum, zip(self.counts, other.counts, strict=True))),
            marks=self.marks | other.marks,
        )

    def total(self, brief: Callable[[str], str]) -> Note:
        if not self.counts:
            where = f"{self.n_shards:,} shards, such as " * (self.n_shards > 1) + brief(self.shard)
            return replace(self.note, message=f"In {where}: {self.note.message}")
        counts = iter(self.counts)

        def recounted(found: re.Match[str]) -> str:
            return counted(next(counts), found[2], "entries" if found[2] == "entry" else None)

        message = _COUNT.sub(recounted, _singular(self.note))
        marks = listing(sorted(self.marks), joiner="or")
        return replace(self.note, message=_MARKS.sub(lambda _: marks, message))


Tallies = dict[tuple[str, str], Tally]  # by a note's code and its words apart from the counts


def tallies_of(notes: Iterable[Note], shard: str) -> Tallies:
    tallies: Tallies = {}
    for note in notes:
        if note.code in _OF_THE_WHOLE:
            continue
        # A number that is not understood must not pass for a total.
        adds_up = note.code in _ADDITIVE and not _STRAY.search(_COUNT.sub("", _singular(note)))
        text = _singular(note) if adds_up else ""
        counts = tuple(int(number.replace(",", "")) for number, _ in _COUNT.findall(text))
        marks = [word for found in _MARKS.findall(text) for word in re.split(", | or ", found)]
        words = _MARKS.sub("", _COUNT.sub(r"\2", text)) if counts else ""
        tally = Tally(note, shard, 1, counts, frozenset(marks))
        tallies = joined(tallies, {(note.code, words): tally})
    return tallies


def joined(one: Tallies, other: Tallies) -> Tallies:
    return one | {key: one[key] + tally if key in one else tally for key, tally in other.items()}


def _singular(note: Note) -> str:
    return note.message.replace(" entries ", " entry ")
