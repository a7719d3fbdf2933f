"""Which test of a difference between groups their fits allow, and what must be said about it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plackett.estimation.estimate import Estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import InMemory
from plackett.inference.checks import group_tests
from plackett.inference.checks.group_tests import GroupTest, GroupUnits, WithheldError
from plackett.inference.checks.pooling import Hypothesis, Shared
from plackett.rankings.container import Rankings
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Ints
from plackett.terms.score_map import FEATURES


@dataclass(frozen=True, eq=False)
class Group:
    estimate: Estimate
    rankings: Ints  # in the numbering of the whole data
    items: Ints  # likewise, for each of the group's items


def compared(
    data: Rankings, groups: Mapping[Hashable, Group], options: FitOptions
) -> tuple[GroupTest | None, list[Note]]:
    try:
        _check_testable(groups, options)
        fitted = list(groups.values())
        hypothesis = _hypothesis(fitted, options)
        if hypothesis.degrees_of_freedom == 0:
            raise WithheldError("no gap between two items is seen in more than one way")
        # Fully broken pairs, halved ties and sampling weights give no true likelihood.
        datasets = [group.estimate.dataset for group in fitted]
        is_true = not (data._is_survey or any(d.breaks_fully or d.halves_ties for d in datasets))
        if options.cluster is None and is_true:
            test = group_tests.likelihood_ratio(hypothesis)
        else:
            unit = "rankings" if options.cluster is None else "clusters"
            test = group_tests.wald(hypothesis, _units(data, fitted, options), unit)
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
    held = [quoted(v) for v, group in groups.items() if group.estimate.objective.priors]
    if held:
        where = "every group" if len(held) == len(groups) else listing(held)
        raise WithheldError(f"a prior pulls the estimates of {where}")
    if stuck := [
        quoted(value) for value, group in groups.items() if not group.estimate.solution.converged
    ]:
        raise WithheldError(f"the fit of {listing(stuck)} did not converge")


def _hypothesis(groups: Sequence[Group], options: FitOptions) -> Hypothesis:
    if options.features is not None:
        return Hypothesis(_shared_features(groups))
    shared = []
    for group in groups:
        roster = group.estimate.dataset.roster
        keys, partition = group.items[roster.active], roster.partition
        places, scales = np.arange(len(keys)), np.ones(len(keys))
        shared.append(Shared(group.estimate, places, keys, scales, partition.labels))
    return Hypothesis(shared)


def _shared_features(groups: Sequence[Group]) -> list[Shared]:
    terms = [group.estimate.dataset.terms for group in groups]
    categories = [each.encoded and each.encoded.categories for each in terms]
    if any(own != categories[0] for own in categories):
        raise WithheldError("the groups' items do not have the same categories of a feature")
    shared, scales = [], [each.features.scales for each in terms if each.features]
    for group, own in zip(groups, scales, strict=True):  # They standardise their features apart.
        score_map = group.estimate.objective.score_map
        places = np.arange(score_map.size)[score_map.at(FEATURES)]
        shared.append(Shared(group.estimate, places, np.arange(len(places)), own / scales[0], None))
    return shared


def _units(data: Rankings, groups: Sequence[Group], options: FitOptions) -> list[GroupUnits]:
    ways = (
        list(data._clusters(options.cluster).values()) or [np.arange(len(data))] * data._is_survey
    )
    if len(ways) > 1:
        raise WithheldError("it takes one column of clusters, and --cluster names two")
    found, count = [], 0
    for group in groups:
        assert isinstance(group.estimate.dataset, InMemory)
        lineage = group.estimate.dataset.lineage
        if ways:
            clusters = ways[0][group.rankings]
            numbers = np.unique(clusters if lineage.rows is None else clusters[lineage.rows])
            found.append(GroupUnits(lineage.by_cluster(clusters), numbers))
        else:
            found.append(
                GroupUnits(lineage.by_ranking(), count + np.arange(len(lineage.merged_weights)))
            )
            count += len(lineage.merged_weights)
    return found


def _in_words(test: GroupTest, n_groups: int) -> str:
    freedom = counted(test.df, "degree")
    how = f"likelihood ratio {test.statistic:,.2f} on {freedom} of freedom"
    if test.denominator_df is not None:
        freedom = f"{test.df:,} and {test.denominator_df:,.1f} degrees"
        how = f"Wald test, F = {test.statistic:,.2f} on {freedom} of freedom"
    chance = "p < 1e-15" if test.p_value < 1e-15 else f"p = {test.p_value:.2g}"
    verdict = "rank differently" if test.p_value < 0.05 else "show no clear difference in ranking"
    return f"The {n_groups:,} groups {verdict}: {chance} ({how})."
