"""All that has a coefficient in a fit: covariates, the order effect and features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.estimation.preparing.preparation import Prepared
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.types import Floats, Ints, Label
from plackett.terms.covariates import Guises
from plackett.terms.features import FeatureMap
from plackett.terms.standardising import Standardised

if TYPE_CHECKING:
    from plackett.estimation.feature_table import EncodedFeatures

ORDER_EFFECT = "order_effect"
MAX_COVARIATES = 1000
_FEW_VALUES = 16
_RANKINGS_SAMPLED = 5000


@dataclass(frozen=True, eq=False)
class Effects:
    covariates: Standardised | None = None  # with a value for each guise
    guises: Guises | None = None
    entry_guises: Ints | None = None
    features: "EncodedFeatures | None" = None
    feature_map: FeatureMap | None = None
    notes: tuple[Note, ...] = ()

    @property
    def covariate_names(self) -> tuple[str, ...]:
        return () if self.covariates is None else self.covariates.names

    @property
    def feature_names(self) -> tuple[str, ...]:
        return () if self.features is None else self.features.ranked.names

    @property
    def names(self) -> tuple[str, ...]:
        return self.covariate_names + self.feature_names

    @property
    def scales(self) -> Floats:
        parts = (self.covariates, self.features and self.features.ranked)
        return np.concatenate([np.empty(0), *(part.scales for part in parts if part)])

    def rankings(self, arrays: RankingArrays) -> RankingArrays:
        """The rankings as rankings of guises."""
        if self.guises is None or self.entry_guises is None:
            return arrays
        return replace(arrays, n_items=len(self.guises.items), entries=self.entry_guises)

    def with_features(
        self, source: Any, residual_sd: float | None, labels: Sequence[Label], prepared: Prepared
    ) -> "Effects":
        from plackett.estimation.feature_table import FeatureTable

        features = FeatureTable.read(source).for_fit([labels[item] for item in prepared.active])
        for name in set(features.ranked.names) & set(self.covariate_names):
            raise PlackettError(f"{quoted(name)} is both a feature and a covariate; rename one")
        matrix, has_level = features.ranked.values.T, prepared.problem.model.has_level
        if has_level:
            matrix = np.column_stack([matrix, np.ones(len(matrix))])
        notes = (*self.notes, *features.notes)
        if len(prepared.partition) > 1:
            message = (
                f"The items fall into {len(prepared.partition):,} groups that never meet; only "
                "their features put them on one scale."
            )
            notes += (Note("joined-by-features", message, warning=True),)
        feature_map = FeatureMap(matrix, has_level, residual_sd and float(residual_sd))
        return replace(self, features=features, feature_map=feature_map, notes=notes)


def effects_of(
    data: Rankings, covariates: Sequence[str], order_effect: bool, neutral: str | None
) -> Effects:
    if not covariates and not order_effect:
        return Effects()
    from plackett.estimation.covariate_columns import covariate_values, first_slots, slot_notes

    arrays = data._arrays
    if arrays.unlisted.any():
        raise PlackettError(
            "an item that a ranking does not list has no covariates and no slot; use --unlisted "
            "absent, or list every item that took part"
        )
    for name in covariates:
        if not name or covariates.count(name) > 1:
            given = quoted(",".join(covariates))
            raise PlackettError(f"--covariates is {given}; expected columns, each named once")
        if name == ORDER_EFFECT:
            raise PlackettError(
                f"--covariates: the name {quoted(name)} is --order-effect's; rename the column"
            )
    refuse_above(MAX_COVARIATES, len(covariates), "covariates", advice="name fewer")
    columns, notes = covariate_values(data, covariates)
    if order_effect:
        notes += slot_notes(data, neutral)
        columns[ORDER_EFFECT] = first_slots(data, neutral)
        if neutral is not None and not columns[ORDER_EFFECT].any():
            raise PlackettError(
                f"{quoted(neutral)} is true on every row, so the order effect never applies; leave "
                "out --order-effect and --neutral"
            )
    sample = np.arange(0, len(arrays), max(1, len(arrays) // _RANKINGS_SAMPLED))
    seconds = arrays.offsets[sample[arrays.sizes[sample] > 1]] + 1
    weights = np.repeat(arrays.weights, arrays.sizes)
    standard = Standardised.of(columns, weights, (ORDER_EFFECT,), seconds)
    entry_guises, examples = _guises(arrays, list(columns.values()))
    if examples is not None:
        standard = replace(standard, values=standard.values[:, examples])
    items = arrays.entries if examples is None else arrays.entries[examples]
    held = ["the slot" if name == ORDER_EFFECT else name for name in columns]
    notes.append(Note("held-equal", f"The scores are with {listing(held)} held equal."))
    return Effects(standard, Guises(items, standard.values), entry_guises, notes=tuple(notes))


def _guises(arrays: RankingArrays, columns: list[Floats]) -> tuple[Ints, Ints | None]:
    """Each entry's guise and an entry of each guise; None if each entry is its own.

    Covariates with few values, such as the order effect, share guises, so that repeats still merge.
    """
    count, size = len(arrays.entries), arrays.n_items
    codes = arrays.entries.astype(np.int64)
    for column in columns:
        few = len(np.unique(column[:: max(1, count // 1000)])) <= _FEW_VALUES
        levels = np.unique(column) if few else column
        if len(levels) > _FEW_VALUES or size * len(levels) > count:
            return np.arange(count, dtype=np.int32), None
        codes, size = codes * len(levels) + np.searchsorted(levels, column), size * len(levels)
    examples = np.full(size, -1)
    examples[codes] = np.arange(count)
    return (np.cumsum(examples >= 0) - 1)[codes], examples[examples >= 0]
