"""The estimate: settle the priors, maximise, and try again if the maximum runs away."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plackett.estimation.existence.faults import component_notes
from plackett.estimation.existence.light_links import refuse_light_links
from plackett.estimation.existence.policy import Safeguards
from plackett.estimation.existence.sums import SumSafeguards
from plackett.estimation.maximising import maximise
from plackett.estimation.objective import Objective
from plackett.estimation.options import METHODS, FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.solvers.newton import Solution
from plackett.estimation.spreads import learn, spread_notes
from plackett.linalg.factor import Factor
from plackett.priors.registry import LEARN, NONE, PriorChoice
from plackett.support.notes import Note
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Floats, Ints
from plackett.terms.effects import ITEM
from plackett.terms.score_map import TIES

_NARROWEST_BOUND = 1e-6  # within this, the solver's tolerance cannot tell whether it was reached


@dataclass(frozen=True, eq=False)
class Estimate:
    dataset: Dataset
    options: FitOptions
    objective: Objective
    solution: Solution
    prior: PriorChoice  # with `auto` resolved
    groups: Ints  # the data alone fixes the gaps within each
    held: Bools  # the items that only a prior or a bound keeps finite
    notes: tuple[Note, ...]

    @property
    def parameters(self) -> Floats:
        """The likelihood's: the items' own values, log tie weights, then covariates' slopes."""
        return self.objective.score_map.forward(self.solution.unknowns)

    @property
    def item_values(self) -> Floats:
        return self.objective.score_map.scores(self.solution.unknowns)

    def factor(self) -> Factor:
        """Of the information here."""
        return self.objective.factor(
            self.solution.unknowns, self.objective.expand(self.solution.unknowns)
        )

    def block(self, name: str) -> Floats:
        return self.solution.unknowns[self.objective.score_map.at(name)]

    @property
    def log_tie(self) -> dict[int, float]:
        return dict(zip(self.dataset.tie_sizes, self.block(TIES).tolist(), strict=True))

    @property
    def at_bound(self) -> Bools:
        scores = self.objective.partition.centred(self.item_values)
        return np.abs(scores) >= (self.options.bound or np.inf) * (1 - 1e-9)

    def log_likelihood(self) -> float | None:
        """Of the whole rankings and without the prior, so that fits by any method compare."""
        if self.dataset.is_broken:
            return self.dataset.whole_log_likelihood(self.parameters)
        return float(self.solution.value - self.objective.log_prior(self.solution.unknowns))


def estimate(dataset: Dataset, options: FitOptions) -> Estimate:
    split = options.by_component or options.method == "independent-breaking"
    notes, names = component_notes(dataset.roster, meet=split), dataset.terms.names
    if dataset.family.has_tie_weights and not dataset.tie_sizes:
        notes.append(
            Note("no-ties", f"There are no ties, so the {dataset.family.name} model is luce here.")
        )
    if names:
        from plackett.estimation.existence.identifiability import check_identified

        check_identified(dataset.objective(), names)
    safeguards = (SumSafeguards if dataset.terms.kinds else Safeguards)(dataset, options)
    # Ties fix the level of each group in a geometric model, and features fix it in any.
    if dataset.local is not None and safeguards.bare.gauge is not None:
        refuse_light_links(dataset.local.item_arrays, safeguards.objective(), dataset.roster)
    # The graph proves a maximum only for the items; other parameters must be watched.
    negligible = None
    if dataset.tie_sizes or names:
        negligible = max(1e-8 * dataset.hints.least_weight, 1e-14 * dataset.n_rankings)
    solve, learning = partial(maximise, dataset, options, negligible_gain=negligible), []
    while True:
        objective = safeguards.objective()
        solution = solve(objective, objective.start())
        if safeguards.choice == LEARN and solution.converged:
            learnt = learn(objective, solution.unknowns, solve)
            objective, solution = learnt.objective, learnt.solution
            learning = spread_notes(learnt, [kind.name for kind in dataset.terms.kinds] or [ITEM])
        found = safeguards.choice, safeguards.groups, safeguards.held
        result = Estimate(dataset, options, objective, solution, *found, ())
        if solution.runaway is not None:
            safeguards.stop(solution.runaway)
        elif not (solution.converged and safeguards.lighten_links(result)):
            break
    notes += safeguards.notes + learning
    if solution.converged and _falls_short_of_bound(result, safeguards.weak_levels):
        result = replace(result, solution=replace(solution, converged=False))
        message = (
            "The fit did not converge, so do not rely on these scores: some belong at the bound "
            f"of ±{options.bound:g}, and the likelihood is flat to rounding before that. The "
            "bound is in log-odds on any --scale; try a smaller --bound, such as 5."
        )
        notes.append(Note("not-converged", message, warning=True))
    elif not solution.converged:
        message = (
            f"The fit did not converge in {counted(solution.iterations, 'iteration')}, so do not "
            f"rely on these scores. Try {_aids_to_convergence(options)}."
        )
        notes.append(Note("not-converged", message, warning=True))
    if options.bound is not None and result.at_bound.any():
        message = (
            f"Held at the bound of ±{options.bound:g}: {dataset.roster.names(result.at_bound)}. "
            "The data would put them further out; errors and intervals take no account of the "
            "bound."
        )
        notes.append(Note("at-bound", message, warning=True))
    return replace(result, notes=tuple(notes))


def _aids_to_convergence(options: FitOptions) -> str:
    accepted, is_fixed = METHODS[options.method], options.prior_choice.is_fixed
    aids = {
        "--method ml": "bound" not in accepted,
        "a larger --max-iterations": True,
        "a smaller --bound": options.bound is not None,
        "a prior such as normal:2": accepted["prior"] is None and not is_fixed,
        "a stronger prior": is_fixed,
    }
    return listing([aid for aid, helps in aids.items() if helps], joiner="or")


def _falls_short_of_bound(result: Estimate, weak_levels: Bools) -> bool:
    """Whether a component that only the bound keeps finite has no score at the bound."""
    if (result.options.bound or 0) <= _NARROWEST_BOUND or result.prior != NONE:
        return False
    partition = result.objective.partition
    needs_bound = (partition.sums(1.0 * result.held) > 0) & ~weak_levels
    return not partition.sums(1.0 * result.at_bound)[needs_bound].all()
