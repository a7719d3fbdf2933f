"""The priors that a fit ends up with: the user's, and what is added where no maximum exists."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from plackett.estimation.existence.faults import refined, strays_of
from plackett.estimation.objective import Objective
from plackett.estimation.options import METHODS, FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.pulled_gaps import pull_of_links
from plackett.priors.links import Links
from plackett.priors.normal import WEAK_SD, Ridge, WeakLevels
from plackett.priors.registry import AUTO, LEARN, LINKS, NONE, PriorChoice
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.requested import ORDER_EFFECT
from plackett.terms.score_map import COVARIATES, FEATURES, ITEMS, TIES

if TYPE_CHECKING:
    from plackett.estimation.estimate import Estimate

_MOVING = 0.02  # of the largest entry of a runaway direction
# In errors. Past the first, a 95% interval covers under 92%; links are then lightened to the
# second.
_MOST_PULL, _FAINT_PULL = 0.5, 0.2
_MOST_LIGHTENING = 1e4


class Safeguards:
    """It starts from what the graph of results calls for, and adds to that at each runaway."""

    def __init__(self, dataset: Dataset, options: FitOptions) -> None:
        self.dataset, self.options, self.roster = dataset, options, dataset.roster
        self.bare, self.asked = dataset.objective(), options.prior_choice
        self.given = self.asked.prior(self.roster.partition)
        self.links: Links | None = None
        self.lightening = 1.0  # what the links' wins have been divided by
        self.weak_levels = np.zeros(len(self.roster.partition), bool)
        self.weak_ties = np.zeros(len(dataset.tie_sizes), bool)
        self.groups: Ints = self.roster.partition.labels  # the data fixes the gaps within each
        self.held = np.zeros(len(self.groups), bool)  # only a prior or a bound keeps these finite
        self.notes: list[Note] = []
        self._hold_scores()
        if dataset.unbounded_ties.any():
            self._hold_ties(dataset.unbounded_ties)

    def _hold_scores(self) -> None:
        if self.given is not None and self.asked != LEARN:
            self._take_given()
        level_reasons = self._hold_levels() if self.dataset.family.has_level else []
        if self.bare.score_map.has(ITEMS) or self.asked == LINKS:  # Else features fix every score.
            self._hold_strays(level_reasons)

    @property
    def choice(self) -> PriorChoice:
        """The prior on the scores, with `auto` resolved."""
        return self.asked if self.asked.is_fixed else NONE if self.links is None else LINKS

    @property
    def _may_link(self) -> bool:
        is_free = self.options.bound is None and self.bare.score_map.is_identity
        takes_priors = METHODS[self.options.method]["prior"] is None
        return self.asked == LINKS or (self.asked == AUTO and is_free and takes_priors)

    def objective(self) -> Objective:
        priors = [*self.bare.priors, *filter(None, [self.given, self.links])]
        if self.weak_levels.any():
            priors.append(WeakLevels(self.roster.partition, self.weak_levels))
        return replace(self.bare, priors=(*priors, *self._priors_of_ties()))

    def _priors_of_ties(self) -> list[Ridge]:
        weak = self.weak_ties
        return [Ridge(TIES, WEAK_SD, self.dataset.tie_centres, weak)] if weak.any() else []

    def _take_given(self) -> None:
        assert self.given is not None
        if self.bare.score_map.has(FEATURES) and self.given.sees_level > self.bare.has_level:
            raise PlackettError(
                f"--features cannot be combined with a {self.asked.name} prior; use --prior "
                "normal:SD"
            )
        message = f"The scores are the mode under the prior {self.asked}."
        self.notes.append(Note("prior", message, warning=True))

    def _hold_levels(self) -> list[str]:
        """For the components with no ties or only ties. Returns the reasons."""
        partition, given, reasons = self.roster.partition, self.given, []
        tied, decided = (partition.sums(1.0 * seen) > 0 for seen in self.dataset.outcomes())
        sets_level = given is not None and given.sees_level
        if given is not None and sets_level:
            tied, decided = tied | given.holds_below, decided | given.holds_above
        for seen, what in ((tied, "no ties"), (decided, "only ties")):
            if not seen.all():
                among = self.roster.names(~seen[partition.labels], most=4)
                reasons.append(f"there are {what}" + (f" among {among}" if seen.any() else ""))
        if reasons and (self.asked == NONE or sets_level):
            raise self._no_maximum(reasons, "--prior auto")
        if reasons:
            self._note_level(reasons)
        self.weak_levels = ~(tied & decided)
        return [] if decided.any() else reasons

    def _note_level(self, reasons: list[str]) -> None:
        message = (
            f"The level of θ has no finite maximum, as {' and '.join(reasons)}, so its "
            f"log-odds were given a normal prior of standard deviation {WEAK_SD:g}."
        )
        self.notes.append(Note("level-prior", message, warning=True))

    def _hold_strays(self, better_reasons: list[str]) -> None:
        """Where all tie, "never lost" would be true and beside the point."""
        dataset, reach, given = self.dataset, self.dataset.reach(), self.given
        found = dataset.faults(reach)
        self.groups, self.held = found.groups, found.strays
        if not self.held.any():
            return
        if self._may_link:
            # Where every stage is a tie, the weights of ties run away, and a tie then fixes no gap.
            all_tie = (
                dataset.tie_sizes and dataset.unbounded_ties.all() and dataset.outcomes()[0].any()
            )
            groups = np.arange(len(found.groups)) if all_tie else found.groups
            self._link(groups, better_reasons or found.describe(self.roster))
            return
        if self.options.bound is not None or not self.bare.score_map.is_identity:
            return
        if given is not None:
            if given.holds_below and given.holds_above:
                return
            items = np.arange(len(self.groups))
            ground = np.full(len(items), len(items))
            below, above = (
                [(items, ground)] * given.holds_below,
                [(ground, items)] * given.holds_above,
            )
            reach.add([(items, items), *below, *above])
            found = dataset.faults(reach)
        if found.strays.any():
            raise self._no_maximum(found.describe(self.roster))

    def _link(self, groups: Ints, reasons: list[str]) -> None:
        self.groups, self.held = groups, strays_of(groups, self.roster.partition)
        self.links = Links.of(self.dataset.results_across(groups, self.held), groups)
        message = (
            f"The likelihood has no finite maximum: {'; '.join(reasons)}. So the prior {LINKS} "
            "adds half a win and half a loss to each such record, and sets how far out the rows "
            f"marked held lie ({self.held.sum():,} of {counted(len(self.held), 'item')})."
        )
        if len(groups) > 3 and groups.max() + 1 == len(groups) and self.dataset.outcomes()[1].any():
            message += (
                " No result is ever reversed, as in a knock-out, so the order is the prior's "
                "too; --prior normal:2 ranks such data better."
            )
        self.notes.append(Note("no-maximum", message, warning=True))

    def lighten_links(self, result: "Estimate") -> bool:
        """Hundreds of newcomers add up to a prior that moves their hosts. Says whether it did."""
        if self.links is None or self.lightening > _MOST_LIGHTENING:
            return False
        pull = pull_of_links(result, self.links, _FAINT_PULL if self.lightening > 1 else _MOST_PULL)
        if pull is None:
            return False
        if self.lightening == 1:
            message = (
                "The links were made lighter than that, since at full weight they would move "
                f"the gap between {pull.items}, which the data measures."
            )
            self.notes.append(Note("prior", message))
        factor = max(2 * pull.size / _FAINT_PULL, 2.0)
        self.links, self.lightening = (
            replace(self.links, wins=self.links.wins / factor),
            self.lightening * factor,
        )
        return True

    def _hold_ties(self, ties: Bools) -> None:
        sizes = listing(np.array(self.dataset.tie_sizes)[ties].tolist())
        reason = f"the weight of ties of {sizes} is unbounded (they happen always or never)"
        if self.asked == NONE or not (ties & ~self.weak_ties).any():
            reason = reason if sizes else "the solver's steps do not end"
            raise self._no_maximum([reason], "--prior auto")
        message = (
            f"As {reason}, its log was given a normal prior of standard deviation {WEAK_SD:g}."
        )
        self.notes.append(Note("tie-prior", message, warning=True))
        self.weak_ties = self.weak_ties | ties
        if self._may_link and self.links is None and not self.dataset.outcomes()[1].any():
            self._link(np.arange(len(self.groups)), ["there are only ties"])

    def _no_maximum(self, reasons: list[str], ways: str = "") -> PlackettError:
        options, accepted = self.options, METHODS[self.options.method]
        if accepted["prior"] is not None:
            ways = "--by-component, or --method ml, which can take a prior"
        elif not ways:
            has_more = "bound" in accepted and options.bound is None and not options.by_component
            ways = "--prior auto" + ", --bound B or --by-component" * has_more
        return PlackettError(
            f"the likelihood has no finite maximum: {'; '.join(reasons)}. Use {ways}"
        )

    def stop(self, runaway: Floats) -> None:
        """Add a prior that stops this runaway of the unknowns, or say why none will."""
        score_map, names = self.bare.score_map, np.array(self.dataset.terms.names, object)
        moving = np.abs(runaway) > _MOVING
        culprits = names[moving[score_map.at(COVARIATES, FEATURES)]].tolist()
        partition = self.roster.partition
        scores = partition.centred(score_map.scores(runaway))
        # Items that run at one pace keep their gaps, and so form a group.
        order, paces = np.argsort(scores), np.empty(len(scores), np.int64)
        paces[order] = np.cumsum(np.diff(scores[order], prepend=scores.min()) > _MOVING)
        groups = refined(self.groups, paces)
        is_loose = self.given is None and self.options.bound is None and score_map.is_identity
        if groups.max() > self.groups.max() and is_loose and (self._may_link or not culprits):
            strays = strays_of(refined(partition.labels, paces), partition)
            reason = f"the results let {self.roster.names(strays)} drift apart without limit"
            named = listing(list(map(quoted, culprits)))
            reason += f", and with them the coefficient of {named}" * bool(culprits)
            if not self._may_link:
                raise self._no_maximum([reason])
            self._link(groups, [reason])
        elif culprits:
            raise _separation(culprits, only_features=not moving[score_map.at(COVARIATES)].any())
        else:
            self._hold_ties(moving[score_map.at(TIES)])


def _separation(names: list[str], *, only_features: bool) -> PlackettError:
    culprits, cure = listing(list(map(quoted, names))), "leave it out"
    what = (
        f"the coefficient of {culprits} has no finite estimate, because it separates the outcomes"
    )
    if len(names) > 1:
        what = (
            f"the coefficients of {culprits} have no finite estimate, because together they "
            "separate the outcomes"
        )
        cure = "leave one out"
    if only_features:
        cure += ", or use --prior normal:2"
    elif ORDER_EFFECT in names:
        cure += ", or check that the input's order is the order shown and not that of the result"
    return PlackettError(f"{what}: a larger effect always fits better; {cure}")
