"""The estimate: choose the prior, run the solver, and try again if the maximum runs away."""

from dataclasses import dataclass, replace

import numpy as np

from plackett.estimation.existence.faults import describe_components, faults_of, names
from plackett.estimation.existence.light_links import refuse_light_links
from plackett.estimation.existence.policy import first_penalty, flat_penalty, next_penalty
from plackett.estimation.head_start import head_start
from plackett.estimation.objective import Objective
from plackett.estimation.preparing.dataset import Evidence
from plackett.estimation.settings import Settings
from plackett.estimation.solvers import bounded, minorisation, newton
from plackett.estimation.solvers.newton import Solution
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Floats

_NARROWEST_BOUND = 1e-6  # within this, the solver's tolerance cannot tell whether it was reached


@dataclass(frozen=True, eq=False)
class Estimate:
    evidence: Evidence
    settings: Settings
    objective: Objective
    solution: Solution
    notes: tuple[Note, ...]
    rests_on_bound: bool = False  # whether only the bound keeps some scores finite

    @property
    def parameters(self) -> Floats:
        """The likelihood's: the items' own values, log tie weights, then covariates' slopes."""
        return self.objective.parameters(self.solution.unknowns)

    @property
    def log_tie(self) -> dict[int, float]:
        values = self.parameters[len(self.evidence.labels) :].tolist()
        return dict(zip(self.evidence.tie_sizes, values, strict=False))

    @property
    def at_bound(self) -> Bools:
        scores = self.evidence.partition.centred(self.parameters[: len(self.evidence.labels)])
        return np.abs(scores) >= (self.settings.bound or np.inf) * (1 - 1e-9)

    def log_likelihood(self) -> float:
        """Of the fitted rankings, without the prior."""
        objective = self.objective
        if objective.features is not None:
            return objective.likelihood.expand(self.parameters).value
        prior = (
            0.0 if objective.penalty.is_flat else objective.penalty.expand(self.parameters).value
        )
        return self.solution.value - prior

    def refit(self, weights: Floats) -> Solution:
        """The same estimator under other weights on the fitted rankings, started from here."""
        objective, start = self.objective.reweighted(weights), self.solution.unknowns
        if self.settings.method == "spectral":
            return _spectral(self.evidence, objective, start, None, weights)
        if self.settings.bound is not None:
            return bounded.bounded_newton(objective, start, self.settings.bound)
        return newton.newton(objective, start, tolerance=1e-5)


def estimate(evidence: Evidence, settings: Settings) -> Estimate:
    notes: list[Note] = []
    if len(evidence.partition) > 1:
        split = settings.by_component or settings.method == "independent-breaking"
        message = describe_components(evidence.labels, evidence.partition, meet=split)
        notes.append(Note("components", message, warning=True))
    if evidence.model.name == "davidson" and not evidence.tie_sizes:
        notes.append(Note("no-ties", "There are no ties, so the davidson model is luce here."))
    objective = Objective(
        evidence.likelihood,
        flat_penalty(evidence),
        evidence.model.has_level,
        evidence.hints,
        evidence.features,
    )
    coefficient_names = evidence.covariate_names + evidence.feature_names
    if coefficient_names:
        from plackett.estimation.existence.identifiability import check_identified

        _refuse_for_coefficients(evidence, settings)
        check_identified(objective, coefficient_names)
    objective = replace(objective, penalty=first_penalty(evidence, settings, notes))
    # Ties fix the level of each group in a geometric model, and features fix it in any.
    if evidence.problem is not None and not objective.has_level and evidence.features is None:
        refuse_light_links(evidence.problem.item_arrays, objective.penalty, evidence.labels)
    # The graph proves a maximum only for the items; other parameters must be watched.
    watched = bool(evidence.tie_sizes or coefficient_names)
    least_weight = evidence.hints.least_weight
    negligible = max(1e-8 * least_weight, 1e-14 * evidence.total_weight) if watched else None
    while (solution := _solve(evidence, settings, objective, negligible)).runaway is not None:
        penalty = next_penalty(evidence, settings, objective.penalty, solution.runaway, notes)
        objective = replace(objective, penalty=penalty)
    held = _held_by_bound(objective, evidence, settings)
    result = Estimate(evidence, settings, objective, solution, (), bool(held.any()))
    falls_short = held.any() and not evidence.partition.sums(1.0 * result.at_bound)[held].all()
    if solution.converged and falls_short and (settings.bound or 0) > _NARROWEST_BOUND:
        result = replace(result, solution=replace(solution, converged=False))
        message = (
            "The fit did not converge, so do not rely on these scores: some belong at the bound "
            f"of ±{settings.bound:g}, and the likelihood is flat to rounding before that. The "
            "bound is in log-odds on any --scale; try a smaller --bound, such as 5."
        )
        notes.append(Note("not-converged", message, warning=True))
    elif not solution.converged:
        message = (
            f"The fit did not converge in {counted(solution.iterations, 'iteration')}, so do not "
            f"rely on these scores. Try {_aids_to_convergence(settings)}."
        )
        notes.append(Note("not-converged", message, warning=True))
    if settings.bound is not None and result.at_bound.any():
        message = (
            f"Held at the bound of ±{settings.bound:g}: {names(evidence.labels, result.at_bound)}. "
            "The data would put them further out; errors and intervals take no account of the "
            "bound."
        )
        notes.append(Note("at-bound", message, warning=True))
    return replace(result, notes=tuple(notes))


def _aids_to_convergence(settings: Settings) -> str:
    aids = {
        "--method ml": settings.method in ("mm", "em", "spectral"),
        "a larger --max-iterations": True,
        "a smaller --bound": settings.bound is not None,
        "a prior such as normal:2": settings.method != "spectral" and not settings.prior.values,
        "a stronger prior": bool(settings.prior.values),
    }
    return listing([aid for aid, helps in aids.items() if helps], joiner="or")


def _held_by_bound(objective: Objective, evidence: Evidence, settings: Settings) -> Bools:
    """The components that have a finite maximum only because of the bound."""
    if settings.bound is None or objective.penalty.prior.family != "none":
        return np.zeros(len(evidence.partition), bool)
    return faults_of(evidence.reach(), evidence.partition).lacking & ~objective.penalty.weak_levels


def _refuse_for_coefficients(evidence: Evidence, settings: Settings) -> None:
    if settings.method in ("mm", "em", "spectral"):
        raise PlackettError(
            f"--method {settings.method} cannot fit features, covariates or an order effect; "
            "use --method ml"
        )
    if evidence.features is not None and (settings.bound is not None or settings.by_component):
        raise PlackettError(
            "--features cannot be combined with --bound or --by-component; to keep the scores "
            "finite, use --prior normal:SD"
        )
    if evidence.features is not None and settings.prior.family == "gamma":
        raise PlackettError(
            "--features cannot be combined with a gamma prior; use --prior normal:SD"
        )


def _solve(
    evidence: Evidence, settings: Settings, objective: Objective, negligible_gain: float | None
) -> Solution:
    is_plain_newton = settings.method == "ml" and settings.bound is None
    start = head_start(objective) if is_plain_newton else objective.start()
    most = settings.max_iterations
    if settings.method == "spectral":
        return _spectral(evidence, objective, start, most, None)
    if settings.method in ("mm", "em"):
        most = most or minorisation.MAX_ITERATIONS
        return minorisation.minorise_maximise(
            objective, start, evidence.wins(), max_iterations=most
        )
    if settings.bound is not None:
        most = most or bounded.MAX_ITERATIONS
        return bounded.bounded_newton(
            objective, start, settings.bound, max_iterations=most, negligible_gain=negligible_gain
        )
    most = most or newton.MAX_ITERATIONS
    return newton.newton(objective, start, max_iterations=most, negligible_gain=negligible_gain)


def _spectral(
    evidence: Evidence,
    objective: Objective,
    start: Floats,
    most: int | None,
    weights: Floats | None,
) -> Solution:
    from plackett.estimation.solvers import spectral

    assert evidence.problem is not None
    arrays = evidence.problem.arrays.with_everything_listed(purpose="--method spectral")
    arrays = arrays if weights is None else arrays.reweighted(weights)
    scores, converged, iterations = spectral.spectral_scores(
        arrays, evidence.partition, start, most or spectral.MAX_ITERATIONS
    )
    return Solution(scores, objective.expand(scores).value, converged, iterations)
