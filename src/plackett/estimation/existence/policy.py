"""The prior that a fit ends up with: the user's, or what `auto` adds where no maximum exists."""

from dataclasses import replace

import numpy as np

from plackett.estimation.effects import ORDER_EFFECT
from plackett.estimation.existence.faults import faults_of, names
from plackett.estimation.preparing.dataset import Evidence
from plackett.estimation.priors import AUTOMATIC, NONE, WEAK_SD, Penalty, Prior
from plackett.estimation.settings import Settings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.types import Bools, Floats

_MOVING = 0.02  # of the largest entry of a runaway direction


def flat_penalty(evidence: Evidence) -> Penalty:
    nowhere = np.zeros(len(evidence.partition), bool)
    no_ties = np.zeros(len(evidence.tie_sizes), bool)
    return Penalty(NONE, evidence.partition, nowhere, nowhere, no_ties, evidence.tie_centres)


def _check_has_mode(prior: Prior) -> None:
    if prior.family == "gamma" and prior.values[0] <= 1:
        raise PlackettError(f"--prior {prior} has no mode; a fit needs A above 1, as in gamma:2,1")
    if prior.family == "beta" and min(prior.values) < 1:
        raise PlackettError(f"--prior {prior} has no mode; a fit needs A and B of 1 or more")


def first_penalty(evidence: Evidence, settings: Settings, notes: list[Note]) -> Penalty:
    """The penalty that the graph of results calls for."""
    prior, penalty = settings.prior, flat_penalty(evidence)
    _check_has_mode(prior)
    if prior.family not in ("auto", "none"):
        penalty = replace(penalty, prior=prior, shrunk=~penalty.shrunk)
        notes.append(
            Note("prior", f"The scores are the mode under the prior {prior}.", warning=True)
        )
    if evidence.unbounded_ties is not None and evidence.unbounded_ties.any():
        penalty = _with_weak_ties(evidence, settings, penalty, evidence.unbounded_ties, notes)
    if prior.family == "gamma" or (prior.family == "beta" and min(prior.values) > 1):
        return penalty
    reasons: list[str] = []
    has_wins = np.ones(len(evidence.labels), bool)
    if evidence.model.has_level:
        unbounded, has_wins, reasons = _unbounded_levels(evidence, settings, notes)
        penalty = replace(penalty, weak_levels=unbounded)
    scores_are_held = settings.bound is not None or evidence.features is not None
    if scores_are_held or penalty.prior.family == "normal":
        return penalty
    reach = evidence.reach()
    if prior.family == "beta":
        items, ground = np.arange(len(evidence.labels)), len(evidence.labels)
        grounds = np.full(ground, ground)
        sides = zip(prior.values, [(items, grounds), (grounds, items)], strict=True)
        reach.add([edges for value, edges in sides if value > 1] or [(items, items)])
    faults = faults_of(reach, evidence.partition, reverse=evidence.model.reverse)
    if not faults.lacking.any():
        return penalty
    # Where all tie, "never lost" would be true and beside the point.
    faults = replace(
        faults, never_lost=faults.never_lost & has_wins, never_won=faults.never_won & has_wins
    )
    reasons = faults.describe(evidence.labels) or reasons
    return _shrunk(penalty, faults.lacking, reasons, settings, notes)


def _unbounded_levels(
    evidence: Evidence, settings: Settings, notes: list[Note]
) -> tuple[Bools, Bools, list[str]]:
    """The components with no ties or only ties; the items of those with a win; and the reasons."""
    prior, partition, reasons = settings.prior, evidence.partition, []
    tied, decided = (partition.sums(1.0 * seen) > 0 for seen in evidence.outcomes())
    if prior.family == "beta":
        tied, decided = tied | (prior.values[0] > 1), decided | (prior.values[1] > 1)
    for seen, what in ((tied, "no ties"), (decided, "only ties")):
        if not seen.all():
            among = names(evidence.labels, ~seen[partition.labels], most=4)
            reasons.append(f"there are {what}" + (f" among {among}" if seen.any() else ""))
    if reasons and prior.family in ("none", "beta"):
        raise _no_maximum(reasons, settings)
    if reasons:
        message = (
            f"The level of θ has no finite maximum, as {' and '.join(reasons)}, so its "
            f"log-odds were given a normal prior of standard deviation {WEAK_SD:g}."
        )
        notes.append(Note("level-prior", message, warning=True))
    return ~(tied & decided), decided[partition.labels], reasons


def _with_weak_ties(
    evidence: Evidence, settings: Settings, penalty: Penalty, ties: Bools, notes: list[Note]
) -> Penalty:
    sizes = listing([size for size, runs in zip(evidence.tie_sizes, ties, strict=True) if runs])
    reason = f"the weight of ties of {sizes} is unbounded (they happen always or never)"
    if settings.prior.family == "none" or not (ties & ~penalty.weak_ties).any():
        raise _no_maximum([reason if sizes else "the solver's steps do not end"], settings)
    message = f"As {reason}, its log was given a normal prior of standard deviation {WEAK_SD:g}."
    notes.append(Note("tie-prior", message, warning=True))
    penalty = replace(penalty, weak_ties=penalty.weak_ties | ties)
    is_free = settings.prior.family == "auto" and settings.bound is None and not evidence.features
    if is_free and not penalty.shrunk.all() and not evidence.outcomes()[1].any():
        everywhere = np.ones(len(evidence.partition), bool)
        return _shrunk(penalty, everywhere, ["there are only ties"], settings, notes)
    return penalty


def _no_maximum(reasons: list[str], settings: Settings) -> PlackettError:
    ways = "--prior auto, --prior normal:2, --bound B or --by-component"
    if settings.by_component or settings.method in ("mm", "em") or settings.bound is not None:
        ways = "--prior auto or --prior normal:2"
    if settings.method == "spectral":
        ways = "--by-component, or --method ml, which can take a prior"
    elif any(reason.startswith("there are") or "weight of ties" in reason for reason in reasons):
        ways = "--prior auto"
    return PlackettError(f"the likelihood has no finite maximum: {'; '.join(reasons)}. Use {ways}")


def _shrunk(
    penalty: Penalty, lacking: Bools, reasons: list[str], settings: Settings, notes: list[Note]
) -> Penalty:
    if settings.prior.family != "auto" or settings.method == "spectral":
        raise _no_maximum(reasons, settings)
    where = "the scores" if lacking.all() else "the scores of the components concerned"
    message = (
        f"The likelihood has no finite maximum: {'; '.join(reasons)}. So {where} were given the "
        f"prior {AUTOMATIC}, and how far out such items lie is its doing."
    )
    notes.append(Note("no-maximum", message, warning=True))
    return replace(penalty, prior=AUTOMATIC, shrunk=penalty.shrunk | lacking)


def _quoted(coefficients: tuple[str, ...], chosen: Bools) -> str:
    return listing([quoted(coefficients[index]) for index in np.flatnonzero(chosen)])


def _separation(evidence: Evidence, coefficients: tuple[str, ...], moving: Bools) -> PlackettError:
    culprits, cure = _quoted(coefficients, moving), "leave it out"
    what = (
        f"the coefficient of {culprits} has no finite estimate, because it separates the outcomes"
    )
    if moving.sum() > 1:
        what = (
            f"the coefficients of {culprits} have no finite estimate, because together they "
            "separate the outcomes"
        )
        cure = "leave one out"
    if not moving[: len(evidence.covariate_names)].any():
        cure += ", or use --prior normal:2"
    elif ORDER_EFFECT in np.array(coefficients)[moving]:
        cure += ", or check that the input's order is the order shown and not that of the result"
    return PlackettError(f"{what}: a larger effect always fits better; {cure}")


def next_penalty(
    evidence: Evidence, settings: Settings, penalty: Penalty, runaway: Floats, notes: list[Note]
) -> Penalty:
    """A penalty that also stops this runaway of the unknowns, or an error that says why not."""
    features, partition = evidence.features, evidence.partition
    n_items, n_ties = len(partition.labels), len(evidence.tie_sizes)
    parameters = runaway if features is None else features.forward(runaway)
    scores = partition.centred(parameters[:n_items])
    straying = np.abs(scores) > _MOVING
    ties = np.abs(parameters[n_items : n_items + n_ties]) > _MOVING
    first = n_ties + (n_items if features is None else features.n_residuals)
    coefficient_names = evidence.covariate_names + evidence.feature_names
    moving = np.abs(runaway[first : first + len(coefficient_names)]) > _MOVING
    lacking = (partition.sums(straying.astype(np.float64)) > 0) & ~penalty.shrunk
    may_shrink = settings.bound is None and features is None
    if lacking.any() and may_shrink and (settings.prior.family == "auto" or not moving.any()):
        reason = f"the results let {names(evidence.labels, straying)} drift apart without limit"
        if moving.any():
            reason += f", and with them the coefficient of {_quoted(coefficient_names, moving)}"
        return _shrunk(penalty, lacking, [reason], settings, notes)
    if moving.any():
        raise _separation(evidence, coefficient_names, moving)
    return _with_weak_ties(evidence, settings, penalty, ties, notes)
