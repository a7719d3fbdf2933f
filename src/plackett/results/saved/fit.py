"""A fit as a saved file.

Version 2 adds `degrees_of_freedom`, and rankings beside factors. Version 3 adds `sums`, `spreads`
and `roles`, shares, and among the options an anchor and `min_rankings`.
"""

from collections.abc import Mapping
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.inference.covariance.curvature import Sandwiches
from plackett.inference.covariance.forms import Covariance, Dense, MatrixFree
from plackett.inference.covariance.standard_errors import Errors
from plackett.inference.covariance.uncertainty import FromCovariance, Margins
from plackett.models.davidson.likelihood import MAX_TIE
from plackett.rankings.roster import Roster
from plackett.results.leaderboard import number
from plackett.results.predictor import FeatureRule, Predictor
from plackett.results.saved.large_fit import sandwiches_from_saved, sandwiches_to_saved
from plackett.results.saved.leaderboard import Saved, board_fields, board_to_saved
from plackett.results.saved.sums import sums_from_saved, sums_to_saved
from plackett.results.view import View
from plackett.support.archive import write_archive
from plackett.support.file_names import check_saved_name
from plackett.support.files import FilePath
from plackett.support.shapes import check_arrays, check_values
from plackett.terms.effects import ITEM
from plackett.terms.requested import ORDER_EFFECT

if TYPE_CHECKING:
    from plackett.results.fit import Fit

KIND, VERSION = "fit", 3
_LEAST_SPREAD = 1e-10
_FEATURES = {  # in the order of `FeatureRule`
    "terms": [[(str, None)]],
    "categories": {str: [str]},
    "slopes": [float],
    "intercept": float,
    "unranked": {str: float},
    "residuals": [float],
}


def save_fit(fit: "Fit", path: FilePath) -> None:
    check_saved_name(path)
    write_archive(path, KIND, VERSION, *to_saved(fit))


def to_saved(fit: "Fit") -> Saved:
    predictor, errors, margins = fit._predictor, fit._uncertainty.errors, fit._uncertainty.margins
    document, arrays = board_to_saved(fit)
    document |= {
        "method": fit.method,
        "errors": fit.errors,
        "iterations": fit.iterations,
        "options": dict(fit._options),
        "coefficients": list(fit._coefficient_names),
        "log_tie": {str(size): value for size, value in predictor.log_tie.items()},
        "covariates": predictor.covariates,
        "order_slope": predictor.order_slope,
        "features": predictor.features
        and dict(zip(_FEATURES, astuple(predictor.features), strict=True)),
        "quasi_se_error": fit.quasi_se_error,
        "degrees_of_freedom": number(errors.degrees_of_freedom),
        "rankings": None,
        "sums": None,
        "spreads": list(predictor.spreads.values()),
        "roles": {role: list(columns) for role, columns in predictor.roles.items()},
    }
    if predictor.sums is not None:
        document["sums"], more = sums_to_saved(predictor.sums)
        arrays |= more
    arrays |= {
        "values": fit._uncertainty.values,
        "parameters": predictor.parameters,
        "rank_lower": margins.rank_lower,
        "rank_upper": margins.rank_upper,
        "quasi_se": margins.quasi_se,
    }
    if (covariance := errors.covariance) is not None:
        arrays["variances"] = covariance.variances
    if isinstance(covariance, Dense):
        arrays["covariances"] = np.array(covariance.matrices)
    elif covariance is not None:
        if covariance.roots:
            width = max(root.shape[1] for root in covariance.roots)
            arrays["factors"] = np.array(
                [np.pad(r, [(0, 0), (0, width - r.shape[1])]) for r in covariance.roots]
            )
        if covariance.extra is not None:
            arrays["extra"] = covariance.extra
        if isinstance(covariance.products, Sandwiches):
            document["rankings"], more = sandwiches_to_saved(covariance.products, fit.prior)
            arrays |= more
    return document, arrays


def fields_of(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    fields = board_fields(document, arrays)
    log_tie = {int(size): float(value) for size, value in document["log_tie"].items()}
    names, partition = tuple(map(str, document["coefficients"])), fields["_roster"].partition
    n_scored, rule = len(partition.labels), document["features"]
    predictor = _predictor(document, arrays, log_tie, fields["_roster"])
    size = n_scored + len(log_tie) + len(names)
    # Without rankings to work them out from, the effects' errors must be in the arrays.
    lists_effects = "variances" in arrays or len(arrays["values"]) != size
    if predictor.sums is not None and not document["rankings"] and lists_effects:
        size = predictor.sums.starts(size + fields["_family"].has_level)[-1]
    elif predictor.sums is not None and predictor.sums.others and "covariances" in arrays:
        raise ValueError("its covariance lacks the effects")
    freedom = float(document.get("degrees_of_freedom") or np.inf)
    check_arrays(
        arrays,
        "f",
        **dict.fromkeys(("parameters", "rank_lower", "rank_upper", "quasi_se"), (n_scored,)),
        **dict.fromkeys(("values", "variances", "extra"), (size,)),
        covariances=(None, size, size),
        factors=(None, size, None),
    )
    if any((abs(arrays[name]) > n_scored).any() for name in ("rank_lower", "rank_upper")):
        raise ValueError("a rank is past the last")
    if freedom < 1 or not all(
        len(arrays[name]) for name in ("covariances", "factors") if name in arrays
    ):
        raise ValueError("its covariance is empty")
    if not np.isfinite([arrays["values"][:n_scored], arrays["parameters"]]).all():
        raise ValueError("a score is not finite")
    if any(not 2 <= tie <= MAX_TIE for tie in log_tie):
        raise ValueError("a tie has an impossible size")
    if rule and len(rule["residuals"]) not in (0, n_scored):
        raise ValueError("the residuals do not match the items")
    sandwiches = document["rankings"] and sandwiches_from_saved(
        document["rankings"], arrays, partition, size, predictor
    )
    errors = Errors(_covariance(arrays, sandwiches or None), (), freedom)
    uncertainty = FromCovariance(arrays["values"], partition, lambda: errors)
    worst = np.nan if document["quasi_se_error"] is None else float(document["quasi_se_error"])
    uncertainty.margins = Margins(
        arrays["rank_lower"], arrays["rank_upper"], arrays["quasi_se"], worst
    )
    options = dict(document["options"])
    view = View.of(fields["scale"], options.get("anchor"), options.get("min_rankings"))
    view.notes_for(
        fields["_roster"], arrays["n"][arrays["active"]], None
    )  # It must suit the items.
    return fields | {
        "_view": view,
        "method": str(document["method"]),
        "errors": str(document["errors"]),
        "iterations": int(document["iterations"]),
        "_predictor": predictor,
        "_uncertainty": uncertainty,
        "_coefficient_names": names,
        "_options": options,
    }


def _predictor(
    document: Mapping[str, Any],
    arrays: Mapping[str, Any],
    log_tie: dict[int, float],
    roster: Roster,
) -> Predictor:
    later: dict[str, Any] = {"sums": None, "spreads": [], "roles": {}} | dict(document)
    check_values(later, {"features": (_FEATURES, None), "spreads": [float], "roles": {str: [str]}})
    covariates = {name: (float(a), float(b)) for name, (a, b) in document["covariates"].items()}
    rule, slope = document["features"], number(document["order_slope"])
    features = rule and FeatureRule(*(rule[key] for key in _FEATURES))
    sums = (
        None
        if later["sums"] is None
        else sums_from_saved(later["sums"], arrays, set(roster.scored))
    )
    kinds = [ITEM, *(other.kind.name for other in sums.others)] if sums else [ITEM]
    spreads = dict(zip(kinds, later["spreads"], strict=bool(sums or later["spreads"])))
    if not all(_LEAST_SPREAD <= sd <= 1 / _LEAST_SPREAD for sd in spreads.values()):
        raise ValueError("a spread is out of range")
    if not {*covariates, *[ORDER_EFFECT] * (slope is not None)} <= set(document["coefficients"]):
        raise ValueError("a covariate has no coefficient")
    rest = features, sums, spreads, later["roles"]
    return Predictor(arrays["parameters"], log_tie, covariates, slope, *rest)


def _covariance(arrays: Mapping[str, Any], sandwiches: Sandwiches | None) -> Covariance | None:
    variances = arrays.get("variances")
    roots = tuple(arrays.get("factors", ()))
    extra = arrays.get("extra")
    if "covariances" in arrays:
        if variances is None:
            variances = np.einsum("kii->ki", arrays["covariances"]).max(axis=0).clip(min=0)
        return Dense(variances, tuple(arrays["covariances"]))
    if variances is None and roots:  # Version 1 kept no variances beside its factors.
        variances = (
            np.max([np.einsum("ij,ij->i", root, root) for root in roots], axis=0) + arrays["extra"]
        )
    return None if variances is None else MatrixFree(variances, sandwiches, roots, extra)
