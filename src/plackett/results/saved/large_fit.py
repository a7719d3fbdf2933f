"""What a fit too large for a dense covariance saves: the rankings that give its curvature.

Version 2 adds the links, and `scales`, which marks the middles that are expected and not observed.
Version 3 adds the matrices of effects; the spreads are the fit's.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from plackett.estimation.objective import Objective
from plackett.estimation.preparing.part import Part
from plackett.estimation.preparing.scatter import Expected, Middle, Observed
from plackett.estimation.preparing.units import Units
from plackett.estimation.spreads import with_spreads
from plackett.inference.covariance.curvature import Curvature, Sandwiches
from plackett.inference.covariance.reported import Reported
from plackett.models.registry import FAMILIES
from plackett.priors.links import Links
from plackett.priors.normal import WEAK_SD, CentredNormal, Ridge, Spread, WeakLevels
from plackett.priors.protocol import Prior
from plackett.priors.registry import PriorChoice
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.graphs import Partition
from plackett.results.predictor import Predictor
from plackett.results.saved.leaderboard import Saved
from plackett.results.saved.sums import matrix_from_saved, matrix_to_saved
from plackett.results.summands import Summands
from plackett.support.shapes import check_arrays, check_values
from plackett.terms.covariates import Variants
from plackett.terms.score_map import (
    COVARIATES,
    ITEMS,
    LEVEL,
    TIES,
    Slopes,
    carrying,
    effects_block,
    feature_map,
    plain_map,
)
from plackett.terms.summed import Summed, Sums

_MOST_COVARIANCES = 16  # each costs a contrast two solves
_FORM = {"tie_sizes": [int], "residual_sd": (float, None), "prior": {"values": [float]}}


def sandwiches_to_saved(sandwiches: Sandwiches, prior: str) -> Saved:
    part, curvature, middles = sandwiches.part, sandwiches.curvature, sandwiches.middles
    choice, rankings = PriorChoice.parse(prior), part.arrays
    document = {
        "model": part.family.name,
        "breaks_fully": part.breaks_fully,
        "tie_sizes": list(part.tie_sizes),
        "prior": {"family": choice.name, "values": list(choice.values)},
        "residual_sd": None,
        "has_units": [isinstance(middle, Observed) for middle in middles],
        "scales": [middle.scale if isinstance(middle, Expected) else None for middle in middles],
    }
    arrays: dict[str, Any] = {
        "offsets": rankings.offsets,
        "entries": rankings.entries,
        "marks": rankings.marks,
        "unlisted": rankings.unlisted,
        "weights": rankings.weights,
        "unknowns": curvature.unknowns,
        "units_of_others": curvature.reported.factors,
    }
    for term in curvature.objective.priors:
        if isinstance(term, Links):
            arrays |= {"link_ends": term.ends, "link_wins": term.wins}
        elif isinstance(term, WeakLevels):
            arrays["weak_levels"] = term.components
        elif isinstance(term, CentredNormal) and term.components is not None:
            arrays["shrunk"] = term.components
        elif isinstance(term, Ridge) and term.block == TIES:
            arrays |= {"weak_ties": np.array(term.members), "tie_centres": np.array(term.centres)}
        elif isinstance(term, Ridge) and term.block == LEVEL:
            arrays["weak_levels"] = np.ones(len(curvature.objective.partition), bool)
        elif type(term) is Ridge and term.block == ITEMS:
            document["residual_sd"] = term.sd
    if isinstance(part.variants, Sums):
        arrays["guise_values"] = part.variants.values
        for number, matrix in enumerate(part.variants.matrices):
            arrays |= matrix_to_saved(f"sums{number}", matrix)
    elif part.variants is not None:
        arrays |= {"guise_items": part.variants.items, "guise_values": part.variants.values}
    blocks = curvature.objective.score_map.blocks
    if slopes := [block.loadings for block in blocks if isinstance(block, Slopes)]:
        arrays["features"] = np.vstack(slopes).T  # with a last column of ones if there is a level
    for index, middle in enumerate(middles):
        if isinstance(middle, Expected) and middle.variances is not None:
            arrays[f"units{index}_weights"] = middle.variances
        elif isinstance(middle, Observed):
            units = middle.units or part.units
            arrays[f"units{index}_weights"] = units.weights
            if units.contents is not None:
                arrays |= matrix_to_saved(f"units{index}", units.contents)
    return document, arrays


def sandwiches_from_saved(
    document: Mapping[str, Any],
    arrays: Mapping[str, Any],
    partition: Partition,
    size: int,
    predictor: Predictor,
) -> Sandwiches:
    """`size` counts the reported values: scores, tie weights and coefficients."""
    check_values(document, _FORM)
    part = _part(document, arrays, len(partition.labels), predictor.sums)
    n_items, n_ties, has_level = part.n_items, len(part.tie_sizes), part.family.has_level
    check_arrays(
        arrays, "b", shrunk=(len(partition),), weak_levels=(len(partition),), weak_ties=(n_ties,)
    )
    check_arrays(arrays, "f", tie_centres=(n_ties,), features=(n_items, None))
    check_arrays(arrays, "f", units_of_others=(size - n_items,))
    score_map = plain_map(n_items, n_ties, part.likelihood.n_parameters - n_items - n_ties)
    n_slopes = 0
    if isinstance(part.likelihood, Summed):
        score_map = carrying(part.likelihood.score_map, n_items)
    if "features" in arrays:
        n_slopes = arrays["features"].shape[1] - has_level
        residuals = document["residual_sd"] is not None
        score_map = feature_map(
            score_map, arrays["features"].T[:n_slopes], residuals=residuals, level=has_level
        )
    check_arrays(arrays, "f", unknowns=(score_map.size,))
    if size - n_slopes != (
        score_map.at(TIES, COVARIATES).stop if predictor.sums else part.likelihood.n_parameters
    ):
        raise ValueError("the estimate does not match the rankings")
    if not 0 < len(flags := document["has_units"]) <= _MOST_COVARIANCES:
        raise ValueError("it has no covariance, or too many")
    kinds = enumerate(zip(flags, document.get("scales", [None] * len(flags)), strict=True))
    middles = tuple(_middle(arrays, f"units{at}", len(part.arrays), *kind) for at, kind in kinds)
    priors = _priors(document, arrays, partition, predictor.sums)
    objective = Objective(part.likelihood, score_map, partition, has_level, part.hints(), priors)
    if predictor.spreads:
        objective = with_spreads(objective, np.array(list(predictor.spreads.values())))
    reported = Reported(score_map, partition, part.family.sign, arrays["units_of_others"])
    return Sandwiches(Curvature(objective, arrays["unknowns"], reported), part, middles)


def _part(
    document: Mapping[str, Any], arrays: Mapping[str, Any], n_items: int, sums: Summands | None
) -> Part:
    variants: Variants | Sums | None = None
    if sums is not None:
        check_arrays(arrays, "f", guise_values=(None, None))
        values, sizes = arrays["guise_values"], [n_items, *(o.kind.size for o in sums.others)]
        shapes = enumerate((values.shape[1], size) for size in sizes)
        variants = Sums(tuple(matrix_from_saved(f"sums{n}", arrays, s) for n, s in shapes), values)
    elif "guise_items" in arrays:
        variants = Variants(arrays["guise_items"], arrays["guise_values"])
        check_arrays(arrays, "i", guise_items=(None,))
        check_arrays(arrays, "f", guise_values=(None, len(variants.items)))
        _check_indices(variants.items, n_items)
        if len(np.unique(variants.items)) < n_items:
            raise ValueError("an item is in no ranking")
    fields = [arrays[key] for key in ("offsets", "entries", "marks", "unlisted", "weights")]
    if any(field.ndim != 1 for field in fields):
        raise ValueError("the rankings' arrays are not flat")
    rankings = RankingArrays(n_items if variants is None else len(variants), *fields)
    _check_rankings(rankings)
    family, ties = FAMILIES[document["model"]], tuple(document["tie_sizes"])
    units, breaks_fully = Units(rankings.weights), document["breaks_fully"]
    return Part(family, rankings, n_items, units, variants, breaks_fully, ties)


def _priors(
    document: Mapping[str, Any],
    arrays: Mapping[str, Any],
    partition: Partition,
    sums: Summands | None,
) -> tuple[Prior, ...]:
    stated = PriorChoice(document["prior"]["family"], tuple(document["prior"]["values"]))
    priors = [PriorChoice.parse(stated).prior(partition)]
    if sums is not None:
        priors = [Spread(effects_block(number)) for number in range(1 + len(sums.others))]
    elif isinstance(priors[0], CentredNormal):  # In version 1, `auto` gave it to some components.
        priors[0] = replace(priors[0], components=arrays.get("shrunk"))
    if "link_ends" in arrays:
        check_arrays(arrays, "f", link_wins=(None,))
        check_arrays(arrays, "i", link_ends=(2, len(arrays["link_wins"])))
        _check_indices(arrays["link_ends"], len(partition.labels))
        priors.append(Links(arrays["link_ends"], arrays["link_wins"]))
    if np.any(arrays.get("weak_levels")):
        priors.append(
            Ridge(LEVEL, WEAK_SD) if sums else WeakLevels(partition, arrays["weak_levels"])
        )
    if np.any(arrays.get("weak_ties")):
        priors.append(Ridge(TIES, WEAK_SD, arrays["tie_centres"], arrays["weak_ties"]))
    if "features" in arrays and (sd := document["residual_sd"]) is not None:
        priors.append(Ridge(ITEMS, PriorChoice.parse(f"normal:{sd}").values[0]))
    return tuple(filter(None, priors))


def _middle(
    arrays: Mapping[str, Any], name: str, n_rankings: int, is_observed: bool, scale: float | None
) -> Middle | None:
    has_contents = is_observed and f"{name}_data" in arrays
    check_arrays(arrays, "f", **{f"{name}_weights": (None if has_contents else n_rankings,)})
    if not is_observed:
        return None if scale is None else Expected(float(scale), arrays.get(f"{name}_weights"))
    weights = arrays[f"{name}_weights"]
    if not has_contents:
        return Observed(Units(weights))
    return Observed(Units(weights, matrix_from_saved(name, arrays, (len(weights), n_rankings))))


def _check_indices(indices: Any, count: int) -> None:
    if not 0 <= indices.min() <= indices.max() < count:
        raise ValueError("a ranking names an unknown item")


def _check_rankings(rankings: RankingArrays) -> None:
    """Kernels do not check their indices, so a file's are checked here."""
    _check_indices(rankings.entries, rankings.n_items)
    lengths = {len(rankings.entries), len(rankings.marks), int(rankings.offsets[-1])}
    counts = {len(rankings.sizes), len(rankings.unlisted), len(rankings.weights)}
    if len(lengths) > 1 or len(counts) > 1 or rankings.offsets[0] or np.min(rankings.sizes) < 1:
        raise ValueError("the rankings' arrays do not match")
