"""All that makes a score in a fit: covariates, the order effect, features and effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings
from plackett.rankings.roster import Roster
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import listing, quoted
from plackett.support.types import Floats, Ints
from plackett.terms.covariates import Variants
from plackett.terms.effects import Kind, effects_of
from plackett.terms.score_map import ScoreMap, carrying, feature_map, plain_map
from plackett.terms.standardising import Standardised
from plackett.terms.summed import Sums

if TYPE_CHECKING:
    from plackett.io.side_tables.features import EncodedFeatures

ORDER_EFFECT = "order_effect"
MAX_COVARIATES = 1000
_FEW_VALUES = 16
_RANKINGS_SAMPLED = 5000


@dataclass(frozen=True, eq=False)
class Terms:
    covariates: Standardised | None = None  # with a value for each variant
    variants: Variants | Sums | None = None
    entry_variants: Ints | None = None
    features: Standardised | None = None  # with a value for each scored item
    encoded: "EncodedFeatures | None" = None
    residual_sd: float | None = None
    notes: tuple[Note, ...] = ()
    kinds: tuple[Kind, ...] = ()  # of effect, the items first, where scores are sums

    @property
    def names(self) -> tuple[str, ...]:
        """Of the coefficients, in the order of their blocks."""
        return tuple(
            name for part in (self.covariates, self.features) if part for name in part.names
        )

    @property
    def scales(self) -> Floats:
        parts = (self.covariates, self.features)
        return np.concatenate([np.empty(0), *(part.scales for part in parts if part)])

    def score_map(self, n_items: int, n_ties: int, *, has_level: bool) -> ScoreMap:
        """From a fit's unknowns to its likelihood's parameters."""
        if isinstance(self.variants, Sums):
            return carrying(self.variants.score_map(n_items, n_ties, has_level), n_items)
        plain = plain_map(n_items, n_ties, len(self.covariates.names) if self.covariates else 0)
        if self.features is None:
            return plain
        residuals = self.residual_sd is not None
        return feature_map(plain, self.features.values, residuals=residuals, level=has_level)

    def rankings(self, arrays: RankingArrays) -> RankingArrays:
        """The rankings as rankings of variants."""
        if self.variants is None or self.entry_variants is None:
            return arrays
        arrays = arrays.with_everything_listed(purpose="--effects")
        return replace(arrays, n_items=len(self.variants), entries=self.entry_variants)

    def with_effects(self, data: Rankings, names: Sequence[str], team_score: str) -> "Terms":
        from plackett.io.table.grouping import groups_of_codes

        found = effects_of(data, names, team_score)
        values = np.empty((0, found[0].matrix.shape[0]))
        if self.variants is not None:
            values = self.variants.values[:, self.entry_variants]
        sums = Sums(tuple(effects.matrix for effects in found), values)
        numbers: Ints = np.arange(len(sums), dtype=np.int32)
        if data._teams is None:  # Entries that are alike share a variant, so that repeats merge.
            keys = [] if self.entry_variants is None else [self.entry_variants]
            alike = groups_of_codes([*keys, *(effects.codes for effects in found)])
            sums, numbers = sums.take(alike.firsts), alike.owners
        notes = dict.fromkeys((*self.notes, *(note for each in found for note in each.notes)))
        kinds = tuple(effects.kind for effects in found)
        return replace(self, variants=sums, entry_variants=numbers, kinds=kinds, notes=tuple(notes))

    def with_features(self, source: Any, residual_sd: float | None, roster: Roster) -> "Terms":
        from plackett.io.side_tables.features import FeatureTable

        encoded = FeatureTable.read(source).for_fit(roster.scored)
        features = Standardised.of(encoded.ranked, np.ones(len(roster.active)))
        for name in set(features.names) & set(self.names):
            raise PlackettError(f"{quoted(name)} is both a feature and a covariate; rename one")
        notes = (*self.notes, *encoded.notes)
        if len(roster.partition) > 1:
            message = (
                f"The items fall into {len(roster.partition):,} groups that never meet; only "
                "their features put them on one scale."
            )
            notes += (Note("joined-by-features", message, warning=True),)
        if residual_sd is None:
            message = (
                "The scores and intervals assume that the features explain the items exactly, "
                "which is seldom true. An item's own results may tell another story; --residual SD "
                "lets them count."
            )
            notes += (Note("features-exact", message, warning=True),)
        sd = residual_sd and float(residual_sd)
        return replace(self, features=features, encoded=encoded, residual_sd=sd, notes=notes)


def covariate_terms(
    data: Rankings, covariates: Sequence[str], order_effect: bool, neutral: str | None
) -> Terms:
    if not covariates and not order_effect:
        return Terms()
    from plackett.io.side_tables.covariates import covariate_values, first_slots, slot_notes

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
    entry_variants, examples = _variants(arrays, list(columns.values()))
    if examples is not None:
        standard = replace(standard, values=standard.values[:, examples])
    items = arrays.entries if examples is None else arrays.entries[examples]
    held = ["the slot" if name == ORDER_EFFECT else name for name in columns]
    notes.append(Note("held-equal", f"The scores are with {listing(held)} held equal."))
    return Terms(standard, Variants(items, standard.values), entry_variants, notes=tuple(notes))


def _variants(arrays: RankingArrays, columns: list[Floats]) -> tuple[Ints, Ints | None]:
    """Each entry's variant and an entry of each variant; None if each entry is its own.

    Covariates with few values, such as the order effect, share variants, so that repeats still
    merge.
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
