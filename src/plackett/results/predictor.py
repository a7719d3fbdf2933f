"""A fit's parameters for a named field of items, with their features and covariates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.spreads import spreads_of
from plackett.priors.registry import LEARN
from plackett.rankings.container import Rankings
from plackett.rankings.roster import Roster
from plackett.results.summands import Summands, summands_of
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.types import Floats, Label
from plackett.terms.effects import ITEM
from plackett.terms.requested import ORDER_EFFECT
from plackett.terms.score_map import COVARIATES, FEATURES, ITEMS, LEVEL


@dataclass(frozen=True, eq=False)
class FeatureRule:
    """An item's parameter is `intercept` plus its terms times their slopes."""

    terms: list[tuple[str, str | None]]  # a column, and the category that the term marks
    categories: dict[str, list[str]]  # all those of each column of categories
    slopes: list[float]
    intercept: float
    unranked: dict[str, float]  # the parameters of items that had features but no ranking
    residuals: list[float] = field(default_factory=list)  # for each place, if any were fitted


@dataclass(frozen=True, eq=False)
class Predictor:
    """Everything is on the model's own scale: scores, or η with its level."""

    parameters: Floats  # for each place of the roster
    log_tie: dict[int, float]
    covariates: dict[str, tuple[float, float]] = field(default_factory=dict)  # slope, and centre
    order_slope: float | None = None
    features: FeatureRule | None = None
    sums: Summands | None = None
    spreads: dict[str, float] = field(default_factory=dict)
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as `Columns` has them

    def field_of(
        self,
        roster: Roster,
        labels: Sequence[Label],
        features: Any = None,
        covariates: Mapping[str, Sequence[float]] | None = None,
        order_effect: bool = False,
    ) -> tuple[list[Label], Floats]:
        """The field's labels, as the fit spells them, and its parameters."""
        if not isinstance(order_effect, bool | np.bool_):
            raise PlackettError(f"order_effect is {quoted(order_effect)}; expected True or False")
        explained = self._from_features(roster, labels, features)
        new = {str(x) for x in labels if str(x) in explained and not roster.has_score(x)}
        places = iter(roster.places_of([label for label in labels if str(label) not in new]))
        residuals = self.features.residuals if self.features else []
        names, values = list(labels), np.empty(len(labels))
        for index, text in enumerate(map(str, labels)):
            if text in new:
                values[index] = explained[text]
                continue
            place = next(places)
            names[index], values[index] = roster.label_at(place), self.parameters[place]
            if text in explained:
                values[index] = explained[text] + (residuals[place] if residuals else 0)
        if order_effect:
            if self.order_slope is None:
                raise PlackettError("this fit has no order effect; fit with --order-effect first")
            values[0] += self.order_slope
        return names, values + self._shifts(covariates, len(labels))

    def held_equal(self, given: Iterable[str], order_effect: bool) -> list[Note]:
        """What a prediction takes for granted."""
        messages = []
        if held := [name for name in self.covariates if name not in given]:
            messages.append(
                f"Predicted with {listing(held)} held equal; --field, or covariates= in "
                "Python, can give each item's."
            )
        if self.order_slope is not None and not order_effect:
            messages.append("Predicted for neutral ground; --order-effect favours the first item.")
        if self.sums is not None:
            effects = listing([other.kind.name for other in self.sums.others])
            equal = f", with {effects} held equal" * bool(effects)
            messages.append(
                f"Predicted for each item by itself{equal}; --fixtures, or forecast in Python, "
                "takes whole entries."
            )
        return [Note("held-equal", message) for message in messages]

    def _from_features(
        self, roster: Roster, labels: Sequence[Label], source: Any
    ) -> dict[str, float]:
        """What features explain, for unranked items and for any that the source has a row for."""
        rule = self.features
        if rule is None:
            if source is not None:
                raise PlackettError("this fit has no features; fit with --features first")
            return {}
        if source is None:
            return rule.unranked
        from plackett.io.side_tables.features import FeatureTable

        known = {str(x) for x in labels if roster.has_score(x) or str(x) in rule.unranked}
        found, matrix = FeatureTable.read(source).encoded(
            labels, rule.terms, rule.categories, optional=known
        )
        values = rule.intercept + matrix @ rule.slopes
        return rule.unranked | dict(zip(map(str, found), values, strict=True))

    def _shifts(self, covariates: Mapping[str, Sequence[float]] | None, size: int) -> Floats:
        shifts = np.zeros(size)
        if covariates is not None and not isinstance(covariates, Mapping):
            raise PlackettError("covariates must map each name to a number for each item")
        for name, given in (covariates or {}).items():
            if name not in self.covariates:
                known = listing(list(self.covariates)) or "none"
                raise PlackettError(f"this fit has no covariate {quoted(name)}; it has {known}")
            try:
                values = np.asarray(given, np.float64)
            except (TypeError, ValueError):
                values = np.empty(0)
            if values.shape != (size,) or not np.isfinite(values).all():
                raise PlackettError(
                    f"covariate {quoted(name)} is {quoted(given)}; expected a finite number for "
                    f"each of the {size} items"
                )
            slope, centre = self.covariates[name]
            shifts += slope * (values - centre)
        return shifts


def predictor_of(result: Estimate, data: Rankings | None) -> Predictor:
    terms, covariates, rule = result.dataset.terms, dict[str, tuple[float, float]](), None
    if (standard := terms.covariates) is not None:
        pairs = zip(
            (result.block(COVARIATES) / standard.scales).tolist(),
            standard.centres.tolist(),
            strict=True,
        )
        covariates = dict(zip(standard.names, pairs, strict=True))
    order_slope = covariates.pop(ORDER_EFFECT, (None, None))[0]
    if (standard := terms.features) is not None and (encoded := terms.encoded) is not None:
        slopes = result.block(FEATURES) / standard.scales
        intercept = float(result.block(LEVEL).sum() - slopes @ standard.centres)
        unranked = {
            label: intercept + float(row @ slopes) for label, row in encoded.unranked.items()
        }
        residuals = result.block(ITEMS).tolist()
        rule = FeatureRule(
            encoded.terms, encoded.categories, slopes.tolist(), intercept, unranked, residuals
        )
    sums, spreads = summands_of(result, has_teams=bool(data and data._teams)), {}
    if sums is not None or result.prior == LEARN:
        names = [kind.name for kind in terms.kinds] or [ITEM]
        spreads = {n: p.sd for n, p in zip(names, spreads_of(result.objective), strict=True)}
    parameters = result.item_values + (sums.level if sums else 0)
    roles = {} if data is None or data._columns is None else data._columns.roles
    return Predictor(
        parameters, result.log_tie, covariates, order_slope, rule, sums, spreads, roles
    )
