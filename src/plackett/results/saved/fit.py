"""A fit as a saved file. Every format that was ever released must go on opening."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from plackett.inference.covariance.forms import Covariance, Dense, Factored, MatrixFree
from plackett.inference.covariance.uncertainty import Margins, Uncertainty
from plackett.models.davidson.likelihood import MAX_TIE
from plackett.models.registry import MODELS
from plackett.results.file_names import check_saved_name
from plackett.results.fit import Fit, number
from plackett.results.predictor import FeatureRule, Predictor
from plackett.results.roster import Roster
from plackett.results.saved.large_fit import Recipe, no_rankings
from plackett.results.scales import SCALES
from plackett.support.archive import write_archive
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_arrays, check_values

KIND, VERSION = "fit", 1
_SUMMARY: dict[str, Any] = {
    "model": str,
    "method": str,
    "prior": str,
    "errors": str,
    "scale": str,
    "converged": bool,
    "iterations": int,
    "n_rankings": float,
    "log_likelihood": number,
}
_MARGINS = ("rank_lower", "rank_upper", "quasi_se")
_FEATURES = {
    "terms": [[(str, None)]],
    "categories": {str: [str]},
    "slopes": [float],
    "intercept": float,
    "unranked": {str: float},
    "residuals": [float],
}
_FORM = {"notes": NOTES, "n_rankings": float, "features": (_FEATURES, None)}


def save_fit(fit: Fit, path: FilePath) -> None:
    check_saved_name(path)
    write_archive(path, KIND, VERSION, *to_saved(fit))


def to_saved(fit: Fit) -> tuple[dict[str, Any], dict[str, Any]]:
    uncertainty, predictor = fit._uncertainty, fit._predictor
    covariance, margins = uncertainty.covariance, uncertainty.margins
    document, arrays = fit._roster.to_saved()
    document |= {name: getattr(fit, name) for name in _SUMMARY} | {
        "notes": [asdict(note) for note in fit.notes],
        "options": dict(fit._options),
        "coefficients": list(fit._coefficient_names),
        "log_tie": {str(size): value for size, value in predictor.log_tie.items()},
        "covariates": predictor.covariates,
        "order_slope": predictor.order_slope,
        "features": predictor.features and asdict(predictor.features),
        "quasi_se_error": fit.quasi_se_error,
        "rankings": None,
    }
    arrays |= {"values": uncertainty.values, "parameters": predictor.parameters, "n": fit._counts()}
    arrays |= {name: getattr(margins, name) for name in _MARGINS}
    if isinstance(covariance, Dense):
        arrays |= {"covariances": np.array(covariance.matrices), "variances": covariance.variances}
    elif isinstance(covariance, Factored):
        arrays |= {"factors": np.array(covariance.factors), "extra": covariance.extra}
    elif covariance is not None:
        arrays["variances"] = covariance.variances
        if fit._recipe is not None:
            document["rankings"], more = fit._recipe.to_saved()
            arrays |= more
    return document, arrays


def from_saved(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> Fit:
    roster = Roster.from_saved(document, arrays)
    log_tie = {int(size): float(value) for size, value in document["log_tie"].items()}
    names, n_scored = tuple(map(str, document["coefficients"])), len(roster.active)
    size = n_scored + len(log_tie) + len(names)
    check_values(document, _FORM)
    check_arrays(
        arrays,
        "f",
        **dict.fromkeys(("parameters", *_MARGINS), (n_scored,)),
        **dict.fromkeys(("values", "variances", "extra"), (size,)),
        n=(len(roster.labels),),
        covariances=(None, size, size),
        factors=(None, size, None),
    )
    if any((abs(arrays[name]) > n_scored).any() for name in ("rank_lower", "rank_upper")):
        raise ValueError("a rank is past the last")
    if not all(
        np.isfinite(x).all()
        for x in (arrays["values"][:n_scored], arrays["parameters"], arrays["n"])
    ):
        raise ValueError("a score or a count is not finite")
    if not all(len(arrays[name]) for name in ("covariances", "factors") if name in arrays):
        raise ValueError("its covariance is empty")
    if any(not 2 <= tie <= MAX_TIE for tie in log_tie):
        raise ValueError("a tie has an impossible size")
    if (rule := document["features"]) and len(rule["residuals"]) not in (0, n_scored):
        raise ValueError("the residuals do not match the items")
    if document["model"] not in MODELS or document["scale"] not in SCALES:
        raise ValueError("its model or scale is unknown")
    recipe = None
    if document["rankings"] is not None:
        recipe = Recipe.from_saved(document["rankings"], arrays, roster.partition, size)
    covariance = _covariance(arrays, recipe)
    uncertainty = Uncertainty(arrays["values"], roster.partition, lambda: (covariance, []))
    worst = document["quasi_se_error"]
    lower, upper, quasi = (arrays[name] for name in _MARGINS)
    uncertainty.margins = Margins(lower, upper, quasi, np.nan if worst is None else float(worst))
    covariates = {name: (float(a), float(b)) for name, (a, b) in document["covariates"].items()}
    features = None if document["features"] is None else FeatureRule(**document["features"])
    return Fit(
        **{name: convert(document[name]) for name, convert in _SUMMARY.items()},
        _roster=roster,
        _predictor=Predictor(
            arrays["parameters"], log_tie, covariates, number(document["order_slope"]), features
        ),
        _uncertainty=uncertainty,
        _counts=arrays["n"].view,
        _coefficient_names=names,
        _notes=tuple(Note(**note) for note in document["notes"]),
        _options=dict(document["options"]),
        _recipe=recipe,
    )


def _covariance(arrays: Mapping[str, Any], recipe: Recipe | None) -> Covariance | None:
    if "covariances" in arrays:
        return Dense(tuple(arrays["covariances"]), arrays.get("variances"))
    if "factors" in arrays:
        return Factored(tuple(arrays["factors"]), arrays["extra"])
    if "variances" in arrays:
        return MatrixFree(arrays["variances"], recipe.operators if recipe else no_rankings)
    return None
