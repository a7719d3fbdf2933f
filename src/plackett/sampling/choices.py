"""The model and the prior of a sample, and what must be said about them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.existence.faults import component_notes
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.in_memory import InMemory, prepare
from plackett.estimation.prior_pull import pull_from
from plackett.models.registry import FAMILIES, names_of
from plackett.priors.links import Links
from plackett.priors.registry import AUTO, LINKS, PriorChoice
from plackett.rankings.arrays import RankingArrays, joined
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.types import Floats

_WELL_OBSERVED = 10  # rankings
# Below this B, a beta prior would put much of its weight on log-odds beyond 20.
_LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B = 0.1, 1e9
_SHARES = (1.0, 0.5, 0.25)  # of the usual prior's weight, tried in turn until no gap is pulled
_CONJUGATES = {False: "gamma", True: "beta"}  # by whether the family has a level


@dataclass(frozen=True, eq=False)
class SamplingPrior:
    """A gamma or a beta prior for each item."""

    choice: PriorChoice
    a: Floats
    b: Floats
    rankings: RankingArrays  # the data, and any wins that links add
    mode: Estimate  # of the posterior, or near it
    notes: list[Note]


def prepared_for_sampling(data: Rankings, options: FitOptions) -> InMemory:
    """Refuse what has no sampler, and settle the model."""
    asked = options.prior_choice
    if data._cluster is not None or data._is_survey:
        option = "--survey-weight" if data._is_survey else "--cluster"
        raise PlackettError(
            f"the sampler takes rankings as independent counts, so it cannot honour {option}; use "
            "plackett.fit, or read the data without it"
        )
    if options.model != "auto" and "gibbs" not in FAMILIES[options.model].methods:
        others = names_of(lambda other: other.takes_ties and "gibbs" in other.methods)
        raise PlackettError(
            f"the {options.model} model has no Gibbs sampler; use --model {others}, or for pairs "
            "--ties drop or --ties half, or `plackett fit --errors bootstrap`"
        )
    if asked not in (AUTO, LINKS) and not asked.is_conjugate:
        raise PlackettError(
            f"--prior {asked} cannot be sampled; use auto, links, gamma:A,B for the luce model or "
            "beta:A,B for the geometric ones"
        )
    if data._arrays.has_middles:
        raise PlackettError(
            "best-worst answers leave their middle in unknown order, which the Gibbs samplers "
            "cannot take; use `plackett fit`, with --errors bootstrap if need be"
        )
    dataset = prepare(data, replace(options, prior="auto"))
    if "gibbs" not in dataset.family.methods:
        dataset = _without_davidson(dataset, asked)
    family = dataset.family
    if not asked.suits(has_level=family.has_level):
        raise PlackettError(
            f"--prior {asked} does not suit the {family.name} model; use auto or "
            f"{_CONJUGATES[family.has_level]}:A,B, or another --model"
        )
    return dataset


def _without_davidson(pairs: InMemory, prior: PriorChoice) -> InMemory:
    """Under davidson the decided pairs follow luce with the same scores, so they stand in for it.

    The geometric model would give another leaderboard, and is taken only if the prior asks for it
    or no pair is decided.
    """
    message = "A fit would take the davidson model for pairs with ties, but that has no sampler. "
    if not prior.suits(has_level=False) or not pairs.outcomes()[1].any():
        options = FitOptions("geometric")
        message += "Took the geometric model, in which an item that often ties looks strong."
    else:
        options = FitOptions("luce", ties="drop")
        message += (
            "Took the luce model on the pairs that did not tie, whose scores mean the same; its "
            "predictions are for when there is no tie. --model geometric would model the ties."
        )
    note = Note("model", message, warning=True)
    return prepare(replace(pairs.data, notes=(*pairs.data.notes, note)), options)


def sampling_prior(fit: Estimate, asked: PriorChoice) -> SamplingPrior:
    """`fit` is the default fit. `auto` shrinks each item, unless that moves a gap."""
    dataset, roster = fit.dataset, fit.dataset.roster
    has_level, notes, reason = dataset.family.has_level, component_notes(roster), ""
    choice = asked if asked.is_fixed else PriorChoice(_CONJUGATES[has_level], (1.0, 1.0))
    if has_level and asked.is_fixed:
        notes += _misplaced_prior(fit, asked)
    elif has_level:
        level = expit(fit.parameters).mean()
        odds = np.clip(1 / level - 1, _LEAST_AUTOMATIC_B, _MOST_AUTOMATIC_B)
        choice = replace(choice, values=(1.0, float(f"{odds:.3g}")))
        reason = f", whose mean was set from the fitted level of θ, {level:.3g}"
    usual, rankings, each = choice, dataset.part.arrays, np.ones(len(roster.active))
    pulls, (a, b) = [], usual.values
    for share in () if asked == LINKS else (1.0,) if asked.is_fixed else _SHARES:
        choice = replace(usual, values=(a * share, b * share if has_level else b))
        mode = _mode(dataset, choice)
        if (pull := pull_from(fit, mode)) is None:
            each *= share
            break
        pulls.append(pull)
    else:
        if not asked.is_fixed:
            # A whole component shares the weight that one item's prior had, which keeps it proper.
            choice, mode, each = LINKS, fit, 1 / roster.partition.sizes[roster.partition.labels]
            for links in (prior for prior in fit.objective.priors if isinstance(prior, Links)):
                rankings = joined(rankings, links.as_rankings(len(each)))
    if pulls and asked.is_fixed:
        notes.append(pulls[0].note(f"The prior {choice}", "--prior auto leaves such gaps alone"))
    elif pulls:
        reason = f", since the usual {usual} would move {pulls[0]}"
    notes.append(Note("prior", f"The scores are posterior means under the prior {choice}{reason}."))
    return SamplingPrior(choice, a * each, b * each, rankings, mode, notes + _unbounded(fit))


def _mode(dataset: Dataset, prior: PriorChoice) -> Estimate:
    """The change of variable from λ or θ adds 1 to the shapes, so this mode always exists."""
    a, b = (min(value + 1, _MOST_AUTOMATIC_B) for value in prior.values)
    b = b if dataset.family.has_level else prior.values[0]  # A gamma's rate moves no gap.
    return estimate(dataset, FitOptions(prior=f"{prior.name}:{a},{b}"))


def _unbounded(fit: Estimate) -> list[Note]:
    dataset, reasons = fit.dataset, []
    if not fit.objective.priors:
        return []
    if fit.held.any():
        reasons = dataset.faults(dataset.reach()).describe(dataset.roster)
    if dataset.family.has_level:
        tied, decided = map(np.any, dataset.outcomes())
        if not decided:
            reasons = ["there are only ties"]
        elif not tied:
            reasons.append("there are no ties to set the level of θ")
    why = f": {'; '.join(reasons)}" if reasons else ""
    message = (
        f"The likelihood has no finite maximum{why}. What the data leaves unbounded is the "
        "prior's doing."
    )
    return [Note("no-maximum", message, warning=True)]


def _misplaced_prior(fit: Estimate, prior: PriorChoice) -> list[Note]:
    counts = fit.dataset.counts[fit.dataset.roster.active]
    known = expit(fit.parameters)[counts >= min(_WELL_OBSERVED, np.sort(counts)[-2])]
    mean = prior.values[0] / sum(prior.values)
    if known.min() * 0.99 <= mean <= known.max() * 1.01:
        return []
    side = "top" if (mean > known.max()) != fit.dataset.family.reverse else "bottom"
    message = (
        f"The prior {prior} has the mean θ {mean:.3g}, where the well-observed items have "
        f"{known.min():.3g} to {known.max():.3g}, so it pulls seldom-seen items towards the "
        f"{side}. --prior auto sets the mean from the data."
    )
    return [Note("prior-mean", message, warning=True)]
