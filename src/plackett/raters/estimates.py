"""What every model of raters hands to its result."""

from dataclasses import dataclass

from plackett.support.types import Bools, Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """One leaderboard."""

    parameters: Floats  # the likelihood's
    values: Floats  # as reported: centred scores, log tie weights, then coefficients
    covariances: tuple[Floats, ...]  # of the values; each score and gap takes its largest
    ranking_weights: Floats  # what each fitted ranking counts for in it
    held: Bools  # the items that only the prior keeps finite
