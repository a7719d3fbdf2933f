"""What a fit too large for a dense covariance saves: the rankings that give its curvature."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.part import Problem
from plackett.estimation.preparing.units import Units
from plackett.estimation.priors import Penalty, Prior
from plackett.inference.covariance.curvature import Curvature
from plackett.inference.covariance.readout import Readout
from plackett.inference.covariance.standard_errors import ErrorPlan, meats_of
from plackett.models.registry import MODELS
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.shapes import check_arrays, check_values
from plackett.support.types import Floats
from plackett.terms.covariates import Guises
from plackett.terms.features import FeatureMap

_RANKINGS = ("offsets", "entries", "marks", "unlisted", "weights")
_PENALTY = ("shrunk", "weak_levels", "weak_ties", "tie_centres")
_SPARSE = ("data", "indices", "indptr")
_MOST_COVARIANCES = 16  # each costs a contrast two solves
_FORM = {"tie_sizes": [int], "residual_sd": (float, None), "prior": {"values": [float]}}


def no_rankings() -> NoReturn:
    raise PlackettError(
        "a contrast in a fit of this many items needs its rankings, which lay in shards and were "
        "not kept; use the table's errors, or fit the rankings in one process"
    )


@dataclass(frozen=True, eq=False)
class Recipe:
    problem: Problem
    curvature: Curvature
    plan: ErrorPlan

    def operators(self) -> list[Callable[[Floats], Floats]]:
        return [self.curvature.operator(meat) for meat in meats_of(self.curvature, self.plan)]

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        problem, curvature = self.problem, self.curvature
        penalty, features = curvature.objective.penalty, curvature.objective.features
        document = {
            "model": problem.model.name,
            "breaks_fully": problem.breaks_fully,
            "tie_sizes": list(problem.tie_sizes),
            "prior": {"family": penalty.prior.family, "values": list(penalty.prior.values)},
            "residual_sd": None if features is None else features.residual_sd,
            "errors": self.plan.kind,
            "has_units": [units is not None for units in self.plan.units],
        }
        arrays = {name: getattr(problem.arrays, name) for name in _RANKINGS}
        arrays |= {name: getattr(penalty, name) for name in _PENALTY}
        arrays |= {"unknowns": curvature.unknowns, "units_of_others": curvature.readout.factors}
        if problem.guises is not None:
            arrays |= {"guise_items": problem.guises.items, "guise_values": problem.guises.values}
        if features is not None:
            arrays["features"] = features.matrix
        for index, units in enumerate(self.plan.units):
            if units is not None:
                arrays[f"units{index}_weights"] = units.weights
            if units is not None and units.contents is not None:
                arrays |= {
                    f"units{index}_{part}": getattr(units.contents, part) for part in _SPARSE
                }
        return document, arrays

    @classmethod
    def from_saved(
        cls, document: Mapping[str, Any], arrays: Mapping[str, Any], partition: Partition, size: int
    ) -> "Recipe":
        """`size` counts the reported values: scores, tie weights and coefficients."""
        check_values(document, _FORM)
        model, n_items, guises, features = (
            MODELS[document["model"]],
            len(partition.labels),
            None,
            None,
        )
        if "guise_items" in arrays:
            guises = Guises(arrays["guise_items"], arrays["guise_values"])
            check_arrays(arrays, "i", guise_items=(None,))
            check_arrays(arrays, "f", guise_values=(None, len(guises.items)))
            _check_indices(guises.items, n_items)
            if len(np.unique(guises.items)) < n_items:
                raise ValueError("an item is in no ranking")
        rankings = RankingArrays(
            n_items if guises is None else len(guises.items), *(arrays[name] for name in _RANKINGS)
        )
        _check_rankings(rankings)
        problem = Problem(
            model, rankings, n_items, guises, document["breaks_fully"], tuple(document["tie_sizes"])
        )
        if "features" in arrays:
            features = FeatureMap(arrays["features"], model.has_level, document["residual_sd"])
        prior = Prior(document["prior"]["family"], tuple(document["prior"]["values"]))
        n_ties, n_parameters = len(problem.tie_sizes), problem.likelihood.n_parameters
        check_arrays(arrays, "b", **dict.fromkeys(("shrunk", "weak_levels"), (len(partition),)))
        check_arrays(arrays, "b", weak_ties=(n_ties,))
        check_arrays(arrays, "f", unknowns=(None,), tie_centres=(n_ties,), features=(n_items, None))
        check_arrays(arrays, "f", units_of_others=(size - n_items,))
        Prior.parse(prior)
        if features is not None and features.residual_sd is not None:
            Prior.parse(Prior("normal", (features.residual_sd,)))
        penalty = Penalty(prior, partition, *(arrays[name] for name in _PENALTY))
        objective = Objective(
            problem.likelihood, penalty, model.has_level, problem.hints(), features
        )
        n_slopes = 0 if features is None else features.matrix.shape[1] - model.has_level
        if {len(objective.parameters(arrays["unknowns"])), size - n_slopes} != {n_parameters}:
            raise ValueError("the estimate does not match the rankings")
        readout = Readout(partition, model.sign, arrays["units_of_others"], features)
        units = tuple(
            _units(arrays, f"units{index}", len(rankings)) if present else None
            for index, present in enumerate(document["has_units"])
        )
        if not 0 < len(units) <= _MOST_COVARIANCES:
            raise ValueError("it has no covariance, or too many")
        curvature = Curvature(objective, arrays["unknowns"], readout)
        return cls(problem, curvature, ErrorPlan(document["errors"], units))


def _units(arrays: Mapping[str, Any], name: str, n_rankings: int) -> Units:
    weights = arrays[f"{name}_weights"]
    count = None if f"{name}_data" in arrays else n_rankings
    check_arrays(arrays, "f", **{f"{name}_weights": (count,)})
    if count is not None:
        return Units(weights)
    parts = tuple(arrays[f"{name}_{part}"] for part in _SPARSE)
    contents = csr_array(parts, (len(weights), n_rankings))
    contents.check_format()
    return Units(weights, contents)


def _check_indices(indices: Any, count: int) -> None:
    if not 0 <= indices.min() <= indices.max() < count:
        raise ValueError("a ranking names an unknown item")


def _check_rankings(rankings: RankingArrays) -> None:
    """Kernels do not check their indices, so a file's are checked here."""
    if any(getattr(rankings, name).ndim != 1 for name in _RANKINGS):
        raise ValueError("the rankings' arrays are not flat")
    _check_indices(rankings.entries, rankings.n_items)
    lengths = {len(rankings.entries), len(rankings.marks), int(rankings.offsets[-1])}
    counts = {len(rankings.sizes), len(rankings.unlisted), len(rankings.weights)}
    if len(lengths) > 1 or len(counts) > 1 or rankings.offsets[0] or np.min(rankings.sizes) < 1:
        raise ValueError("the rankings' arrays do not match")
