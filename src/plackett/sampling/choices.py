"""The model and the prior of a sample, and what must be said about them."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from plackett.estimation.estimate import Estimate
from plackett.estimation.existence.faults import describe_components, faults_of, names
from plackett.estimation.preparing.dataset import Evidence
from plackett.estimation.preparing.preparation import Prepared, prepare
from plackett.estimation.priors import Prior
from plackett.estimation.settings import Settings
from plackett.models.existence import outcomes_of
from plackett.rankings.container import Rankings
from plackett.rankings.graphs import Partition, appearances
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats

_WELL_OBSERVED = 10  # rankings
_MOST_PULL = 3  # posterior standard deviations
# Below this B, a beta prior would put much of its weight on log-odds beyond 20.
_LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B = 0.1, 1e9


def prepared_for_sampling(data: Rankings, settings: Settings) -> Prepared:
    """Refuse what has no sampler, and settle the model."""
    if settings.model == "davidson":
        raise PlackettError(
            "the davidson model has no Gibbs sampler; use --model geometric or geometric-reverse, "
            "or for pairs --ties drop or --ties half, or `plackett fit --errors bootstrap`"
        )
    if settings.prior.family in ("none", "normal"):
        raise PlackettError(
            f"--prior {settings.prior} cannot be sampled; use auto, gamma:A,B for the luce model "
            "or beta:A,B for the geometric ones"
        )
    if data._arrays.has_middles:
        raise PlackettError(
            "best-worst answers leave their middle in unknown order, which the Gibbs samplers "
            "cannot take; use `plackett fit`, with --errors bootstrap if need be"
        )
    prepared = prepare(data._arrays, data.items, replace(settings, prior=Prior("auto")))
    if prepared.problem.model.name == "davidson":
        prepared = _without_davidson(data, prepared, settings.prior)
    model = prepared.problem.model
    family = "beta" if model.has_level else "gamma"
    if settings.prior.family not in ("auto", family):
        raise PlackettError(
            f"--prior {settings.prior} does not suit the {model.name} model; use auto or "
            f"{family}:A,B, or another --model"
        )
    return prepared


def _without_davidson(data: Rankings, pairs: Prepared, prior: Prior) -> Prepared:
    """Under davidson the decided pairs follow luce with the same scores, so they stand in for it.

    The geometric model would give another leaderboard, and is taken only if the prior asks for it
    or no pair is decided.
    """
    message = "A fit would take the davidson model for pairs with ties, but that has no sampler. "
    if prior.family == "beta" or not outcomes_of(pairs.problem.arrays)[1].any():
        settings = Settings("geometric")
        message += "Took the geometric model, in which an item that often ties looks strong."
    else:
        settings = Settings("luce", ties="drop")
        message += (
            "Took the luce model on the pairs that did not tie, whose scores mean the same; its "
            "predictions are for when there is no tie. --model geometric would model the ties."
        )
    prepared = prepare(data._arrays, data.items, settings)
    return replace(prepared, notes=(Note("model", message, warning=True), *prepared.notes))


def sampling_prior(fit: Estimate, given: Prior) -> tuple[Prior, list[Note]]:
    """The prior with `auto` resolved, and notes on how far the result rests on it."""
    evidence, prior, notes, reason = fit.evidence, given, list[Note](), ""
    if len(evidence.partition) > 1:
        message = describe_components(evidence.labels, evidence.partition)
        notes.append(Note("components", message, warning=True))
    if evidence.model.has_level:
        theta = expit(fit.parameters)
        if given.family == "auto":
            odds = np.clip(1 / theta.mean() - 1, _LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B)
            prior = Prior("beta", (1.0, float(f"{odds:.3g}")))
            reason = f", whose mean was set from the fitted level of θ, {theta.mean():.3g}"
        else:
            notes += _misplaced_prior(evidence, prior, theta)
    elif given.family == "auto":
        prior = Prior("gamma", (1.0, 1.0))
    notes.append(Note("prior", f"The scores are posterior means under the prior {prior}{reason}."))
    return prior, notes + _unbounded(evidence)


def _unbounded(evidence: Evidence) -> list[Note]:
    faults = faults_of(evidence.reach(), evidence.partition, reverse=evidence.model.reverse)
    if not faults.lacking.any():
        return []
    reasons = faults.describe(evidence.labels)
    if evidence.model.has_level:
        tied, decided = (seen.any() for seen in evidence.outcomes())
        if not decided:
            reasons = ["there are only ties"]
        elif not tied:
            reasons.append("there are no ties to set the level of θ")
    why = f": {'; '.join(reasons)}" if reasons else ""
    message = (
        f"The likelihood has no finite maximum{why}. What the data leaves unbounded is the prior's "
        "doing."
    )
    return [Note("no-maximum", message, warning=True)]


def _misplaced_prior(evidence: Evidence, prior: Prior, theta: Floats) -> list[Note]:
    assert evidence.problem is not None
    counts = appearances(evidence.problem.arrays)
    known = theta[counts >= min(_WELL_OBSERVED, np.sort(counts)[-2])]
    mean = prior.values[0] / sum(prior.values)
    if known.min() * 0.99 <= mean <= known.max() * 1.01:
        return []
    side = "top" if (mean > known.max()) != evidence.model.reverse else "bottom"
    message = (
        f"The prior {prior} has the mean θ {mean:.3g}, where the well-observed items have "
        f"{known.min():.3g} to {known.max():.3g}, so it pulls seldom-seen items towards the "
        f"{side}. --prior auto sets the mean from the data."
    )
    return [Note("prior-mean", message, warning=True)]


def pull_notes(fit: Estimate, prior: Prior, means: Floats, deviations: Floats) -> list[Note]:
    """A warning if the posterior rules out the scores that the data alone would give."""
    evidence, groups, target = fit.evidence, fit.evidence.partition, "the maximum of the likelihood"
    if not fit.objective.penalty.is_flat:
        # The data still bounds the gaps among items that have beaten each other, through others.
        strong = evidence.reach().groups[: len(means)].astype(np.int64)
        groups = Partition(np.unique(strong * len(groups) + groups.labels, return_inverse=True)[1])
        target = "the scores of the default fit"
    pulls = np.abs(groups.centred(means - evidence.model.sign * fit.parameters)) / deviations
    if not (fit.solution.converged and pulls.max() > _MOST_PULL):
        return []
    pulled = np.argsort(-pulls)[: np.count_nonzero(pulls > _MOST_PULL)]
    message = (
        f"The prior {prior} moves {names(evidence.labels, pulled, most=4)} more than {_MOST_PULL} "
        f"standard deviations from {target}. If the scores may really lie so far apart, use a "
        "prior with a smaller A, or `plackett fit`."
    )
    return [Note("prior-pull", message, warning=True)]
