"""Learning the standard deviations of normal priors, by Laplace's marginal likelihood.

With θ the log variances, x the mode, H the information there and Q a prior's precision,

    L = log posterior(x) − Σ rank θ / 2 − log det H / 2
    2 dL/dθ = xᵀQx − tr(I − Q H⁻¹) − tr(H⁻¹ dH),   dH being H's change as x moves by H⁻¹Qx.

The last term is what EM leaves out. Traces are exact in a small fit. In a large one they come from
a few fixed probes, whose variance is at most 1/_PROBES of what the data leaves in θ.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.solvers.newton import Solution, newton
from plackett.linalg.expansion import Expansion, inner
from plackett.priors.normal import FIRST_SD, CentredNormal, Spread
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.text import listing, quoted, shortened
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Floats

MOST_SD = 20.0
_MOST_EXACT, _PROBES = 1000, 6
_MOST_STEPS, _LONGEST_STEP = 60, 1.5
_SETTLED, _SETTLED_BY_PROBES = 1e-5, 5e-3
_NUDGE, _ROUGHLY = 1e-4, 3e-3


@dataclass(frozen=True, eq=False)
class Learnt:
    objective: Objective
    solution: Solution
    unsure: Bools  # the spreads of which the data says too little


def spreads_of(objective: Objective) -> list[CentredNormal | Spread]:
    return [prior for prior in objective.priors if isinstance(prior, CentredNormal | Spread)]


def with_spreads(objective: Objective, sds: Floats) -> Objective:
    each = zip(spreads_of(objective), sds.tolist(), strict=True)
    changed = {id(prior): replace(prior, sd=sd) for prior, sd in each}
    return replace(objective, priors=tuple(changed.get(id(p), p) for p in objective.priors))


def learn(
    objective: Objective, mode: Floats, finish: Callable[[Objective, Floats], Solution]
) -> Learnt:
    """From the mode under the first spreads, by Fisher scoring with a secant's correction."""
    logs = np.full(len(spreads_of(objective)), 2 * np.log(FIRST_SD))
    settled = _SETTLED if len(mode) <= _MOST_EXACT else _SETTLED_BY_PROBES
    step, before, longest = np.zeros((3, len(logs)))
    longest += _LONGEST_STEP
    with progress("Learning the spreads") as advance:
        for taken in range(1, _MOST_STEPS + 1):  # noqa: B007
            slopes, fisher, moves = marginal_slopes(objective, mode)
            # Where the data tells less than a standard normal prior would, such a prior makes up
            # the shortfall. Else a spread could fall to 0, and every interval with it.
            values, vectors = np.linalg.eigh(fisher)
            shortfall = vectors * np.maximum(1 - values, 0) @ vectors.T
            slopes, curvature = slopes - shortfall @ logs, fisher + shortfall
            if (bend := inner(step, fall := before - slopes)) > 0:
                image = curvature @ step
                curvature += np.outer(fall, fall) / bend - np.outer(image, image) / (step @ image)
            wanted = np.linalg.solve(curvature, slopes)
            longest[wanted * step < 0] /= 2
            step = np.minimum(wanted.clip(-longest, longest), 2 * np.log(MOST_SD) - logs)
            logs, before = logs + step, slopes
            objective, mode = with_spreads(objective, np.exp(logs / 2)), mode + step @ moves
            if has_settled := np.abs(step).max() < settled:
                break
            mode = newton(objective, mode, tolerance=100 * settled).unknowns
            advance()
    solution = finish(objective, mode)
    unsure = (np.diag(shortfall) > 0.01) | (logs >= 2 * np.log(MOST_SD))
    converged = solution.converged and bool(has_settled)
    return Learnt(objective, replace(solution, converged=converged, iterations=taken), unsure)


def marginal_slopes(objective: Objective, mode: Floats) -> tuple[Floats, Floats, Floats]:
    """For the log variances: L's gradient, its expected information, and how the mode moves."""
    here, priors, size = objective.expand(mode), spreads_of(objective), len(mode)
    places = [objective.score_map.at(p.block or objective.score_map.blocks[0].name) for p in priors]

    def projected(number: int, vectors: Floats) -> Floats:
        """Onto what one prior holds. Vectors are rows."""
        prior, result = priors[number], np.zeros_like(vectors)
        own = vectors[..., places[number]]
        is_centred = isinstance(prior, CentredNormal)
        result[..., places[number]] = objective.partition.centred(own.T).T if is_centred else own
        return result

    def projected_each(vectors: Floats) -> list[Floats]:
        return [projected(number, vectors) for number in range(len(priors))]

    factor, sds = objective.factor(mode, here), np.array([prior.sd for prior in priors])
    pulls = np.array(projected_each(mode)) / sds[:, None] ** 2
    if size <= _MOST_EXACT:
        inverse = factor.cholesky.inverse()
        probes = [each[at] for each, at in zip(projected_each(np.eye(size)), places, strict=True)]
        images = [projected(k, inverse).T[at] for k, at in enumerate(places)]
        moves = pulls @ inverse

        def trace(expansion: Expansion) -> float:
            return float(np.einsum("ij,ij", objective.dense(expansion), inverse))
    else:
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, size))
        probes = projected_each(signs / np.sqrt(_PROBES))
        moves = np.array([factor.solve(pull, _ROUGHLY)[0] for pull in pulls])
        images = [np.array(in_threads(lambda z: factor.solve(z, _ROUGHLY)[0], p)) for p in probes]
        pairs = list(zip(sum(probes, np.zeros_like(signs)), sum(images, 0 * signs), strict=True))

        def trace(expansion: Expansion) -> float:
            return sum(inner(probe, expansion.product(image)) for probe, image in pairs)

    slopes, fisher, base = np.empty(len(priors)), np.empty((len(priors),) * 2), trace(here)
    for k, (probe, image, move) in enumerate(zip(probes, images, moves, strict=True)):
        # The share of each prior's variance that the data explains, as seen from this one.
        explained = [
            (probe if other == k else 0) - seen / (sds[k] * sds[other])
            for other, seen in enumerate(projected_each(image))
        ]
        fisher[k] = [np.einsum("ij,ij", each, each) / 2 for each in explained]
        length = _NUDGE / max(np.abs(move).max(), _NUDGE)
        bending = (trace(objective.expand(mode + length * move)) - base) / length
        slopes[k] = (inner(pulls[k], mode) - np.einsum("ij,ij", probe, explained[k]) - bending) / 2
    return slopes, (fisher + fisher.T) / 2, moves


def spread_notes(learnt: Learnt, names: Sequence[str]) -> list[Note]:
    priors = zip(names, spreads_of(learnt.objective), strict=True)
    found = [f"{shortened(name)} {prior.sd:.3g}" for name, prior in priors]
    unsure = [quoted(names[at]) for at in np.flatnonzero(learnt.unsure).tolist()]
    message = (
        "Scores are drawn towards 0 by normal priors, whose standard deviations were learnt from "
        f"the data, in log-odds: {listing(found, most=len(found))}."
    )
    notes = [Note("learnt-spreads", message)]
    if unsure:
        message = (
            f"The data says little of the spread of {listing(unsure)}: there are few such effects, "
            "or they differ by too little to be seen. The size of those scores is then much the "
            "prior's doing; go by the intervals."
        )
        notes.append(Note("unsure-spread", message, warning=True))
    return notes
