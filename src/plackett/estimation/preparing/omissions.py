"""The rankings that say nothing to a fit, counted so that parts of the data add up."""

from dataclasses import dataclass

import numpy as np

from plackett.estimation.options import FitOptions
from plackett.rankings.arrays import TIED, RankingArrays
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Bools, Ints


@dataclass(frozen=True)
class Omissions:
    weightless: int
    alone: float  # the weight of the rankings of one item
    ties: float  # and of those that `--ties` leaves out
    comparing: int  # the rankings that compare two items, tied or not
    kept: int

    def __add__(self, other: "Omissions") -> "Omissions":
        return Omissions(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    def notes(self, options: FitOptions) -> list[Note]:
        """What was left out; an error if that is everything."""
        if not self.comparing:
            raise PlackettError(
                "no ranking compares two items, so there is nothing to fit; a ranking needs at "
                "least two items and a weight above 0 (for ballots, use --unlisted below)"
            )
        if not self.kept:
            each = "pair" if options.ties == "drop" else "ranking"
            raise PlackettError(
                f"every {each} is a tie, so --ties {options.ties} leaves nothing; leave it out"
            )
        notes = []
        if self.weightless:
            count = counted(self.weightless, "ranking")
            notes.append(Note("zero-weight", f"Left out {count} of weight 0."))
        if self.alone:
            count = counted(self.alone, "ranking")
            message = f"Left out {count} of a single item, which beats no one."
            notes.append(Note("single-item", message))
        if options.ties == "drop" or self.ties:
            notes.append(Note("ties-dropped", f"Left out {counted(self.ties, 'tie')}."))
        return notes


def omitted(arrays: RankingArrays, options: FitOptions) -> tuple[Bools, Omissions]:
    """Which rankings a fit leaves out, and why."""
    sizes = arrays.full_sizes() if arrays.unlisted.any() else arrays.sizes
    weightless, single = arrays.weights == 0, sizes < 2
    dropped = weightless | single
    comparing, ties = len(arrays) - int(np.count_nonzero(dropped)), 0.0
    if options.ties in ("half", "drop") and (longest := _longest(arrays, sizes, dropped)) > 2:
        raise PlackettError(
            f"--ties {options.ties} is for pairs, and a ranking here has {longest} items; "
            "leave it out, and the ties are modelled, or use --ties unordered"
        )
    if options.ties in ("drop", "unordered"):
        tied = arrays.marked(TIED) & ~dropped
        if options.ties == "unordered":  # Only a tie of the whole field says nothing.
            tied &= np.bincount(arrays.owners(), arrays.marks == TIED) == sizes - 1
        ties = float(arrays.weights[tied].sum())
        dropped |= tied
    alone, kept = float(arrays.weights[single].sum()), len(arrays) - int(np.count_nonzero(dropped))
    return dropped, Omissions(int(np.count_nonzero(weightless)), alone, ties, comparing, kept)


def _longest(arrays: RankingArrays, sizes: Ints, dropped: Bools) -> int:
    if sizes is arrays.sizes and not dropped.any():
        return arrays.longest
    return int(sizes.max(initial=0, where=~dropped))


def halved_note(weight: float) -> Note:
    return Note("ties-halved", f"Counted {counted(weight, 'tie')} as half a win for each side.")
