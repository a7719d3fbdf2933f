"""Each respondent's scores: choose the form of Σ, fit, and find the errors of the mean."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array, diags_array

from plackett.priors.normal import WEAK_SD
from plackett.raters.estimates import Scores
from plackett.raters.layout import Layout
from plackett.raters.panel import Panel
from plackett.raters.respondents.population import TOLERANCE, Population, Study
from plackett.raters.respondents.tastes import Tastes
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats

_MOST_ALWAYS_FULL = 15  # dimensions
_FACTORS = (0, 1, 2, 3, 4, 6, 8, 12)
_HELD_OUT, _PATIENCE = 0.2, 2
_LEAST_MET_AGAIN = 0.15
_ROUGH_SIZE = 0.2  # the error of the log of the overall variance


@dataclass(frozen=True, eq=False)
class RespondentsFound:
    board: Scores
    tastes: Tastes
    converged: bool
    rounds: int
    notes: list[Note]


def find_respondents(panel: Panel, pooled: Floats, seed: int) -> RespondentsFound:
    """`pooled` are the parameters of one fit to everyone."""
    study, layout, notes = Study.of(panel), Layout(panel.dataset), []
    factors = None
    if study.dimension > _MOST_ALWAYS_FULL:
        factors = _best_factors(study, pooled, seed)
        notes.append(_factors_note(factors))
    population = Population(study, pooled, study.repeats)
    population.settle(factors)
    shape, sheets = study.round_shape, study.sheets
    covariance = np.linalg.inv(population.information)
    if panel.is_survey:
        pulls = csr_array((population.pulls, sheets.items, sheets.starts), (len(panel), len(shape)))
        scatter = (pulls.T @ diags_array(panel.squares) @ pulls).toarray()
        covariance = covariance @ (scatter + shape / WEAK_SD**2) @ covariance
    covariance, centred = shape @ covariance @ shape, layout.partition.centred
    parameters = np.append(population.mean, population.log_ties)
    board = Scores(
        parameters,
        layout.reported(layout.unknowns(parameters)),
        (block_diag(centred(centred(covariance).T), np.diag(1 / population.tie_information)),),
        panel.part.arrays.weights,
        np.zeros(sheets.n_items, bool),
    )
    notes += _spread_notes(study, population)
    tastes = Tastes(
        population.mean,
        population.covariance,
        covariance,
        sheets,
        population.pulls,
        population.gains,
    )
    return RespondentsFound(board, tastes, population.converged, population.rounds, notes)


def _spread_notes(study: Study, population: Population) -> list[Note]:
    if study.share_met_again < _LEAST_MET_AGAIN:
        reason = "Raters seldom meet an item twice, so a taste can hardly be told from chance"
    elif population.scale_information < _ROUGH_SIZE**-2:
        reason = "The answers barely show that raters differ, or by how much"
    else:
        return []
    message = (
        f"{reason}. The spreads are rough, and so is the scale of the scores; intervals may be too "
        "narrow. More rankings from each rater would tell."
    )
    return [Note("weak-spread", message, warning=True)]


def _best_factors(study: Study, pooled: Floats, seed: int) -> int | None:
    """By the chances of held-out tasks, with each fit starting from the last; None for a full Σ."""
    is_out = np.random.default_rng(seed).random(len(study.repeats)) < _HELD_OUT
    weights = is_out * study.repeats * study.panel.weights[study.owners]
    population = Population(study, pooled, study.repeats * ~is_out)
    choices, gains = [*_FACTORS, None], []
    for factors in choices:
        population.settle(factors, 5 * TOLERANCE)
        gains.append(weights @ population.log_chances)
        if len(gains) - 1 - np.argmax(gains) >= _PATIENCE:
            break
    return choices[int(np.argmax(gains))]


def _factors_note(factors: int | None) -> Note:
    form = "every pair of items may go together in its own way"
    if factors == 0:
        form = "tastes vary alike for every item, and a taste for one says nothing of another"
    elif factors is not None:
        form = f"tastes have {counted(factors, 'shared factor')}, and otherwise vary alike"
    return Note("factors", f"Going by held-out rankings, {form}.")
