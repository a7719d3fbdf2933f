"""The notes from reading each shard, as notes about all of them.

Counts add up. A note without any is shown for the first shard that has it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from plackett.support.notes import Note, counting_note

# These are worked out again from all the shards.
_OF_THE_WHOLE = frozenset(("similar-labels", "unlisted-absent", "unlisted-below"))


@dataclass(frozen=True)
class Tally:
    note: Note
    shard: str  # the first that has it
    n_shards: int = 1

    def __add__(self, other: "Tally") -> "Tally":
        pairs: Iterable[Any] = zip(self.note._parts, other.note._parts, strict=True)
        parts = [one if isinstance(one, str) else one + more for one, more in pairs]
        note = counting_note(self.note.code, *parts) if parts else self.note
        return Tally(note, self.shard, self.n_shards + other.n_shards)

    def total(self, brief: Callable[[str], str]) -> Note:
        if self.note._parts:
            return self.note
        where = f"{self.n_shards:,} shards, such as " * (self.n_shards > 1) + brief(self.shard)
        return replace(self.note, message=f"In {where}: {self.note.message}")


Tallies = dict[tuple[str, ...], Tally]  # by a note's code and its words apart from the counts


def tallies_of(notes: Iterable[Note], shard: str) -> Tallies:
    tallies: Tallies = {}
    for note in notes:
        if note.code not in _OF_THE_WHOLE:
            words = [
                part if isinstance(part, str) else getattr(part, "noun", "") for part in note._parts
            ]
            tallies = joined(tallies, {(note.code, *words): Tally(note, shard)})
    return tallies


def joined(one: Tallies, other: Tallies) -> Tallies:
    return one | {key: one[key] + tally if key in one else tally for key, tally in other.items()}
