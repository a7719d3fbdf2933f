"""`View`: how a leaderboard is shown for publishing. It changes no estimate."""

from dataclasses import dataclass
from math import isfinite
from numbers import Integral
from typing import Any

import numpy as np

from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.options import choice, whole_number
from plackett.support.scales import SCALES
from plackett.support.text import counted, quoted
from plackett.support.types import Bools, Floats, Label

SHARE = "share"
OPTIONS = ("scale", "anchor", "min_rankings")


@dataclass(frozen=True)
class View:
    scale: str = "log"
    anchor: str | None = None  # ITEM, or ITEM=VALUE
    min_rankings: int | None = None

    @classmethod
    def of(cls, scale: str = "log", anchor: Any = None, min_rankings: Any = None) -> "View":
        choice("--scale", scale, (*SCALES, SHARE))
        if not (anchor is None or isinstance(anchor, str | Integral)):
            raise PlackettError(f'--anchor is {quoted(anchor)}; expected ITEM or "ITEM=VALUE"')
        if anchor is not None and scale == SHARE:
            raise PlackettError("shares total 100, so cannot have an --anchor; leave one out")
        if min_rankings is not None:
            min_rankings = whole_number("--min-rankings", min_rankings, least=1)
        return cls(scale, None if anchor is None else str(anchor), min_rankings)

    @property
    def gap_scale(self) -> str:
        """That of contrasts."""
        return "log" if self.scale == SHARE else self.scale

    def departures(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != getattr(View, name)}

    def anchor_in(self, roster: Roster) -> tuple[int, float] | None:
        """Its place and its value on the scale. A label may itself hold an `=`."""
        if self.anchor is None:
            return None
        label, value = self.anchor, SCALES[self.scale].origin
        if not roster.has_score(label):
            start, _, end = label.rpartition("=")
            label = label.strip()
            if start and (roster.has_score(start.strip()) or _is_number(end)):
                if not _is_number(end):
                    raise PlackettError(f"--anchor ends in {quoted(end)}; expected a number")
                label, value = start.strip(), float(end)
        try:
            return roster.place_of(label), value
        except PlackettError as error:
            raise PlackettError(f"--anchor: {error}") from None

    def check_anchor_among(self, labels: tuple[Label, ...]) -> None:
        self.anchor_in(Roster(labels, np.arange(len(labels)), Partition(np.zeros(0, int))))

    def ranked(self, counts: Floats) -> Bools:
        return counts >= (self.min_rankings or -np.inf) * (1 - 1e-12)

    def notes_for(self, roster: Roster, counts: Floats, held: Bools | None) -> list[Note]:
        """`counts` are of the places. What these items cannot be shown with is refused."""
        notes, thin = [], ~self.ranked(counts)
        if thin.all():
            raise PlackettError(
                f"--min-rankings {self.min_rankings:,} leaves no item, since the most that any is "
                f"in is {counts.max():g}; ask for fewer"
            )
        if thin.any():
            message = (
                f"Fitted but not ranked, for being in fewer than {self.min_rankings:,} rankings: "
                f"{counted(int(thin.sum()), 'item')}, listed last."
            )
            notes.append(Note("min-rankings", message))
        if self.scale == SHARE:
            message = (
                "Scores are shares, in percent: each item's chance of coming first among the "
                f"ranked items{' of its component' * (len(roster.partition) > 1)}, ties aside."
            )
            notes.append(Note("share-scale", message))
        if (found := self.anchor_in(roster)) is not None:
            name, is_held = quoted(roster.label_at(found[0])), held is not None and held[found[0]]
            message = f"Scores are gaps from {name}, which sits at {found[1]:g} with no error."
            if len(roster.partition) > 1:
                message += " Items with no link to it stay about their own averages."
            if is_held:
                message += " Only a prior keeps its own score finite, so choose another anchor."
            notes.append(Note("anchor", message, warning=bool(is_held)))
        return notes


def _is_number(text: str) -> bool:
    try:
        return isfinite(float(text))
    except ValueError:
        return False
