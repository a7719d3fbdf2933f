"""What it means that a ranking leaves items out, judged from the weight of each size of ranking."""

from enum import IntEnum

from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats, Ints

_BALLOT_SHARE = 0.01


class Ballots(IntEnum):
    """Whether rankings are ballots, on which the items left out lost."""

    NO = 0
    UNLIKELY = 1  # taken as no, with a warning if they look it
    POSSIBLE = 2  # judged, or asked


def lost(
    source: str, n_items: int, sizes: Ints, weights: Floats, given: str | None, ballots: Ballots
) -> tuple[bool, list[Note]]:
    """Whether the unlisted items lost to those listed."""
    incomplete = (sizes > 0) & (sizes < n_items)
    if not incomplete.any() or (given is None and ballots == Ballots.NO):
        return False, []
    total, single = weights.sum(where=sizes > 0), weights.sum(where=sizes == 1)
    many_single = single >= _BALLOT_SHARE * total > 0
    if given is None and ballots == Ballots.UNLIKELY and not many_single:
        return False, []
    partial, in_doubt = float(weights[incomplete].sum()), False
    if given is not None:
        meaning, reason = given, "as --unlisted says"
    elif ballots == Ballots.UNLIKELY:
        meaning, in_doubt = "absent", True
        reason = (
            f"so the {single / total:.0%} that list one item count for nothing. If that item beat "
            "all the others, as on a ballot, add --unlisted below"
        )
    elif many_single:
        meaning = "below"
        reason = (
            f"since {single / total:.0%} list one item only, as ballots do (else --unlisted absent)"
        )
    elif partial < _BALLOT_SHARE * total or total == 0:
        meaning, reason = "absent", "since they are under 1% of all (else --unlisted below)"
    else:
        raise PlackettError(
            f"{source}: {partial / total:.0%} of the rankings list only some of the "
            f"{n_items:,} items, and the file does not say what that means; add --unlisted "
            "below if the others lost to those listed, as on a ballot or in a top 10, or "
            "--unlisted absent if they took no part"
        )
    rankings = f"Counted the unlisted items of {counted(partial, 'incomplete ranking')}"
    if meaning == "below":
        return True, [Note("unlisted-below", f"{rankings} as below those listed, {reason}.")]
    return False, [Note("unlisted-absent", f"{rankings} as taking no part, {reason}.", in_doubt)]
