"""The leaderboard with each rater's reliability integrated out, never maximised over.

Scores are reported on the scale of the panel's own mean |a|, among raters who are not careless. A
few judges say little about the median of a population, and much about their own mean.
"""

from dataclasses import dataclass

import numpy as np

from plackett.inference.covariance.forms import MAX_DENSE
from plackett.raters.estimates import Scores
from plackett.raters.information import Information
from plackett.raters.layout import Layout
from plackett.raters.mixture import Climb, Mixture, Point
from plackett.raters.panel import Panel
from plackett.raters.reliability import ties
from plackett.raters.reliability.kinds import CAREFUL, CARELESS, CONTRARY, Kinds
from plackett.support.notes import Note
from plackett.support.types import Floats
from plackett.terms.requested import ORDER_EFFECT

_CLOSE_SHARES = 2 / 3  # contrary raters for each careful one
_PILED_UP = 0.1  # of the answers, from raters at the top of the grid
_MOSTLY_CARELESS = 0.5


@dataclass(frozen=True, eq=False)
class ReliabilityFound:
    board: Scores
    climb: Climb
    log_likelihood: float
    stretches: Floats  # of each kind, on the leaderboard's scale
    sides: Floats
    chances: Floats  # (raters, kinds)
    crowd: Floats  # the kinds' chances for a rater who has not answered
    log_ties: Floats | None  # each rater's own weight of a tie, where these differ
    notes: list[Note]


def reliability_mixture(panel: Panel, sd: float | None) -> tuple[Mixture, Kinds]:
    layout, dataset = Layout(panel.dataset), panel.dataset
    has_order_effect = ORDER_EFFECT in dataset.terms.names
    kinds = Kinds.suiting(panel.decisions.max(), len(panel), has_order_effect=has_order_effect)
    shifts = np.zeros((len(kinds.blend), dataset.likelihood.n_parameters))
    if has_order_effect:  # It is the last coefficient.
        shifts[:, -1] = dataset.family.sign * kinds.node_sides * dataset.terms.scales[-1]
    maps = tuple(map(layout.to_parameters, kinds.node_stretches))
    centred = np.arange(layout.n_items)
    prior = layout.prior(sd)
    return Mixture(
        panel, maps, shifts, kinds.blend, kinds, *prior, centred, layout.partition
    ), kinds


def find_reliability(panel: Panel, pooled: Floats, sd: float | None) -> ReliabilityFound:
    """`pooled` are the parameters of a fit that counts every rater alike."""
    used, notes = panel, []
    if ties.tie_habits_differ(panel, pooled):
        if ties.can_set_ties_aside(panel):
            used, pooled = ties.decided_only(panel), np.delete(pooled, panel.part.n_items)
        notes.append(_habit_note(is_cured=used is not panel))
    layout, (mixture, kinds) = Layout(used.dataset), reliability_mixture(used, sd)
    climb = mixture.climb(np.append(layout.unknowns(pooled), kinds.start()))
    own, of_shares = np.split(climb.unknowns, [layout.size])
    if of_shares[1] > 0:  # The sign is a convention: the larger camp is called careful.
        own[: layout.n_items] *= -1
        climb = mixture.climb(np.append(own, kinds.mirrored(of_shares)))
    point = mixture.at(climb.unknowns)
    board, scale = _board(mixture, kinds, point)
    stretches, log_ties = kinds.stretches / scale, None
    if used is not panel:
        board, log_ties = ties.with_tie_weights(panel, used, board, stretches @ point.chances)
        log_ties = panel.by_rater(log_ties, board.parameters[layout.n_items])
    of_shares = point.unknowns[layout.size :]
    crowd = np.exp(kinds.logs(of_shares)[0])
    notes += _doubts(used, kinds, point)
    if not board.covariances:
        message = f"There are no errors, which are worked out for up to {MAX_DENSE:,} items."
        notes.append(Note("no-errors", message, warning=True))
    chances = panel.by_rater(point.chances.T, crowd)
    return ReliabilityFound(
        board, climb, point.log_likelihood, stretches, kinds.sides, chances, crowd, log_ties, notes
    )


def _board(mixture: Mixture, kinds: Kinds, point: Point) -> tuple[Scores, float]:
    """The scores c θ, and c."""
    panel, layout = mixture.panel, Layout(mixture.panel.dataset)
    sizes, weights = np.abs(kinds.stretches), point.chances * panel.weights
    engaged = weights[sizes > 0].sum()
    scale = float(sizes @ weights.sum(axis=1) / engaged)
    is_score = np.arange(layout.size) < layout.n_items
    own, factors = point.unknowns[: layout.size], np.where(is_score, scale, 1)
    covariances: tuple[Floats, ...] = ()
    if layout.size <= MAX_DENSE:
        # c moves with the unknowns through the posteriors, and is unsure even given them.
        excess = (sizes - scale * (sizes > 0)) / engaged
        away = excess[:, None] - excess @ point.chances
        slopes = np.outer(own * is_score, mixture.slopes(point, weights * away))
        slopes[np.diag_indices(layout.size)] += factors
        unsure = (point.chances * away**2).sum(axis=0) @ panel.squares
        of_scale = unsure * np.outer(own * is_score, own * is_score)
        covariances = tuple(
            layout.reported_covariance(slopes @ matrix @ slopes.T + of_scale)
            for matrix in Information.at(mixture, point).covariances()
        )
    values, parameters = layout.reported(own * factors), layout.to_parameters(scale) @ own
    unmet = mixture.curvatures(point)[: layout.n_items] <= 0
    return Scores(parameters, values, covariances, panel.part.arrays.weights, unmet), scale


def _habit_note(*, is_cured: bool) -> Note:
    message = "Raters differ in how readily they call a tie. "
    if is_cured:
        message += (
            "So that this does not pass for carelessness, scores and reliabilities come from the "
            "decided pairs, and each rater has a weight of ties of their own."
        )
    else:
        message += (
            "This model has one rate for all, so those who tie often may be marked careless for "
            "that alone."
        )
    return Note("tie-habits", message, warning=not is_cured)


def _doubts(panel: Panel, kinds: Kinds, point: Point) -> list[Note]:
    shares = np.bincount(kinds.groups, point.chances @ panel.weights) / panel.weights.sum()
    notes = []
    if shares[CONTRARY] > _CLOSE_SHARES * shares[CAREFUL]:
        message = (
            f"The raters form two opposed camps of like size, {shares[CAREFUL]:.0%} and "
            f"{shares[CONTRARY]:.0%}. The larger is called careful, but the data cannot say which "
            "is right, so the leaderboard may be upside down. Check it on a pair that you know."
        )
        notes.append(Note("opposed-camps", message, warning=True))
    if shares[CARELESS] > _MOSTLY_CARELESS:
        message = (
            f"About {shares[CARELESS]:.0%} of the raters answer as if by chance, so the scores are "
            "those of a minority. If the question is one of taste, use segments or respondents."
        )
        notes.append(Note("mostly-careless", message, warning=True))
    at_top = point.chances[np.abs(kinds.stretches) == kinds.stretches.max()].sum(axis=0)
    if at_top @ (answers := panel.weights * panel.decisions) > _PILED_UP * answers.sum():
        message = (
            "Some raters are sharper than the model's limit of five times the typical rater, so "
            "their reliability and the scores' scale are rough. A tight --prior can cause this."
        )
        notes.append(Note("reliability-limit", message, warning=True))
    return notes
