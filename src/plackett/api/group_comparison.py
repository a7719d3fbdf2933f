"""Which test of a difference between groups their fits allow, and what must be said about it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plackett.api.fit_options import FitOptions
from plackett.estimation.estimate import Estimate
from plackett.estimation.preparing.preparation import prepare
from plackett.inference.checks import group_tests
from plackett.inference.checks.group_tests import GroupTest, Scatter, WithheldError
from plackett.inference.checks.pooling import Hypothesis, Shared
from plackett.rankings.columns import codes_of
from plackett.rankings.container import Rankings
from plackett.results.fit import Fit
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Ints


@dataclass(frozen=True, eq=False)
class Group:
    fit: Fit
    rankings: Ints  # in the numbering of the whole data
    items: Ints  # likewise, for each of the fit's items

    @property
    def estimate(self) -> Estimate:
        assert self.fit._estimate is not None
        return self.fit._estimate


def compared(
    data: Rankings, groups: Mapping[Hashable, Group], options: FitOptions
) -> tuple[GroupTest | None, list[Note]]:
    try:
        _check_testable(groups, options)
        fitted = list(groups.values())
        hypothesis = _hypothesis(fitted, options)
        if hypothesis.degrees_of_freedom == 0:
            raise WithheldError("no gap between two items is seen in more than one way")
        # The pairs of a fully broken ranking are dependent, so their likelihood is not a true one.
        broken = options.method == "full-breaking" and data._arrays.full_sizes().max() > 2
        if options.cluster is None and not broken:
            test = group_tests.likelihood_ratio(hypothesis)
        else:
            unit = "rankings" if options.cluster is None else "clusters"
            test = group_tests.wald(hypothesis, _scatters(data, fitted, options), unit)
    except WithheldError as reason:
        message = f"There is no test of whether the groups rank differently, because {reason}."
        return None, [Note("test-withheld", message, warning=True)]
    notes = [Note("group-test", _in_words(test, len(groups)))]
    if test.denominator_df is None and group_tests.is_rough(hypothesis):
        message = (
            "Many items are in few rankings of a group, so that p-value tends to be too small."
        )
        notes.append(Note("rough-test", message, warning=True))
    return test, notes


def _check_testable(groups: Mapping[Hashable, Group], options: FitOptions) -> None:
    if len(groups) < 2:
        raise WithheldError("only one group has a leaderboard")
    if options.method == "spectral":
        raise WithheldError("--method spectral maximises no likelihood; use --method ml")
    if options.bound is not None:
        raise WithheldError("--bound holds the scores, as a prior does")
    if options.residual is not None:
        raise WithheldError("--residual is a prior, which pulls each group's scores")
    held = [
        quoted(v) for v, group in groups.items() if not group.estimate.objective.penalty.is_flat
    ]
    if held:
        where = "every group" if len(held) == len(groups) else listing(held)
        raise WithheldError(f"a prior pulls the estimates of {where}")
    if stuck := [quoted(value) for value, group in groups.items() if not group.fit.converged]:
        raise WithheldError(f"the fit of {listing(stuck)} did not converge")


def _hypothesis(groups: Sequence[Group], options: FitOptions) -> Hypothesis:
    if options.features is not None:
        return Hypothesis(_shared_features(groups))
    shared = []
    for group in groups:
        keys, partition = group.items[group.fit._roster.active], group.fit._roster.partition
        places, scales = np.arange(len(keys)), np.ones(len(keys))
        shared.append(Shared(group.estimate, places, keys, scales, partition.labels))
    return Hypothesis(shared)


def _shared_features(groups: Sequence[Group]) -> list[Shared]:
    rules = [rule for group in groups if (rule := group.fit._predictor.features)]
    if any(rule.categories != rules[0].categories for rule in rules):
        raise WithheldError("the groups' items do not have the same categories of a feature")
    count, shared = len(rules[0].terms), []
    # The groups standardise their features apart, and the last factors of a readout undo that.
    factors = [group.fit._recipe.curvature.readout.factors for group in groups if group.fit._recipe]
    for group, own in zip(groups, factors, strict=True):
        end = len(group.estimate.solution.unknowns) - group.estimate.objective.has_level
        scales = factors[0][-count:] / own[-count:]
        places = np.arange(end - count, end)
        shared.append(Shared(group.estimate, places, np.arange(count), scales, None))
    return shared


def _scatters(data: Rankings, groups: Sequence[Group], options: FitOptions) -> list[Scatter]:
    clusters, scatters, count = None, [], 0
    if options.cluster is not None:
        columns = data._columns_for("--cluster")
        clusters = codes_of(columns.ranking_values(options.cluster, "--cluster", data._arrays))[0]
    for group in groups:
        recipe, part = group.fit._recipe, group.fit._data
        assert recipe is not None and part is not None
        units = recipe.plan.units[0]
        if units is None:
            raise WithheldError("--method full-breaking needs --errors robust for it")
        if clusters is None:
            numbers = count + np.arange(len(units.weights))
            count += len(numbers)
        else:
            # A group's units are the clusters of the rankings that it used, in order.
            used = prepare(part._arrays, part.items, options.settings()).lineage.rows
            numbers = np.unique(clusters[group.rankings if used is None else group.rankings[used]])
        scatters.append(Scatter(recipe.curvature, units, numbers))
    return scatters


def _in_words(test: GroupTest, n_groups: int) -> str:
    freedom = counted(test.df, "degree")
    how = f"likelihood ratio {test.statistic:,.2f} on {freedom} of freedom"
    if test.denominator_df is not None:
        freedom = f"{test.df:,} and {test.denominator_df:,.1f} degrees"
        how = f"Wald test, F = {test.statistic:,.2f} on {freedom} of freedom"
    chance = "p < 1e-15" if test.p_value < 1e-15 else f"p = {test.p_value:.2g}"
    verdict = "rank differently" if test.p_value < 0.05 else "show no clear difference in ranking"
    return f"The {n_groups:,} groups {verdict}: {chance} ({how})."
