"""The model and the prior of a sample, and what must be said about them."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from plackett.estimation.estimate import estimate
from plackett.estimation.evidence import Evidence
from plackett.estimation.faults import describe_components, faults_of
from plackett.estimation.preparation import Prepared, prepare
from plackett.estimation.priors import Prior
from plackett.estimation.settings import Settings
from plackett.rankings.container import Rankings
from plackett.rankings.graphs import appearances
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats

_WELL_OBSERVED = 10  # rankings
# Below this B, a beta prior would put much of its weight on log-odds beyond 20.
_LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B = 0.1, 1e9


def prepared_for_sampling(data: Rankings, settings: Settings) -> Prepared:
    """Refuse what has no sampler. Pairs with ties get the geometric model, with a warning."""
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
        message = (
            "Took the geometric model, because davidson, which a fit takes for pairs with ties, has "
            "no sampler. Here an item that often ties looks strong: compare with the fit, or with "
            "--ties drop."
        )
        notes = [Note("model", message, True) if n.code == "model" else n for n in prepared.notes]
        chosen = Settings("geometric", ties=settings.ties)
        prepared = replace(prepare(data._arrays, data.items, chosen), notes=tuple(notes))
    model = prepared.problem.model
    family = "beta" if model.has_level else "gamma"
    if settings.prior.family not in ("auto", family):
        raise PlackettError(
            f"--prior {settings.prior} does not suit the {model.name} model; use auto or "
            f"{family}:A,B, or another --model"
        )
    return prepared


def sampling_prior(evidence: Evidence, given: Prior) -> tuple[Prior, list[Note]]:
    """The prior with `auto` resolved, and notes on how far the result rests on it."""
    prior, notes, reason = given, list[Note](), ""
    if len(evidence.partition) > 1:
        message = describe_components(evidence.labels, evidence.partition)
        notes.append(Note("components", message, warning=True))
    if evidence.model.has_level:
        theta = expit(estimate(evidence, Settings()).parameters)
        if given.family == "auto":
            odds = np.clip(1 / theta.mean() - 1, _LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B)
            prior = Prior("beta", (1.0, float(f"{odds:.3g}")))
            reason = f", whose mean was set from the fitted level of θ, {theta.mean():.3g}"
        else:
            notes += _misplaced_prior(evidence, prior, theta)
    elif given.family == "auto":
        prior = Prior("gamma", (1.0, 1.0))
    notes.append(Note("prior", f"The scores are posterior means under the prior {prior}{reason}."))
    faults = faults_of(evidence.reach(), evidence.partition, reverse=evidence.model.reverse)
    if faults.lacking.any():
        reasons = faults.describe(evidence.labels)
        if evidence.model.has_level:
            tied, decided = (seen.any() for seen in evidence.outcomes())
            reasons = (reasons if decided else ["there are only ties"]) + ["there are no ties"] * (
                not tied
            )
        message = (
            f"The likelihood has no finite maximum{': ' * bool(reasons)}{'; '.join(reasons)}. What "
            "the data leaves unbounded is the prior's doing."
        )
        notes.append(Note("no-maximum", message, warning=True))
    return prior, notes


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
        f"{known.min():.3g} to {known.max():.3g}, so it pulls seldom-seen items towards the {side}. "
        "--prior auto sets the mean from the data."
    )
    return [Note("prior-mean", message, warning=True)]
