"""What a fitted history expects of fixtures: a normal over the scores of each one's entries."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from plackett.dynamics.smoothed import Smoothed
from plackett.dynamics.timeline import Timeline
from plackett.support.types import Floats
from plackett.terms.score_map import COVARIATES, LEVEL


@dataclass(frozen=True, eq=False)
class Outlook:
    """The family's parameters are `means`, plus `rows` times the states' errors, plus `noise` times
    standard normals."""

    means: Floats
    rows: csr_array
    noise: csr_array


def outlook(fitted: Smoothed, fixtures: Timeline) -> Outlook:
    objective, count = fitted.objective, fixtures.arrays.n_items
    means, rows, noises = np.zeros(count), csr_array((count, len(fitted.unknowns))), []
    for kind, places in enumerate(fixtures.places_in(fitted.timeline)):
        visits, matrix = fixtures.visits[kind], fixtures.matrices[kind]
        shape = count, len(visits.owners)
        members = csr_array((matrix.data, visits.of_members, matrix.indptr), shape)
        found = fitted.read(kind, places[visits.owners], visits.times)
        means, rows = means + members @ found.scores, rows + members @ found.rows
        day = fitted.settings.motions[kind].day_sd
        noises.append(members @ diags_array(np.sqrt(found.own + day**2)))
    standard, sign = fitted.covariates, fitted.family.sign
    loadings = (fixtures.covariates.T - standard.centres) / standard.scales
    if fitted.family.has_level:
        loadings = np.column_stack([loadings, np.full(count, sign)])
    others, loadings = objective.score_map.at(COVARIATES, LEVEL), csr_array(loadings)
    shared = csr_array((loadings.data, loadings.indices + others.start, loadings.indptr), rows.shape)
    means = sign * (means + shared @ fitted.states) + objective.level
    return Outlook(means, sign * (rows + shared), hstack(noises, format="csr"))
