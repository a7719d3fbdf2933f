"""Segments: each rater answers by one of a few sets of scores."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import eye_array, kron

from plackett.inference.covariance.forms import MAX_DENSE
from plackett.rankings.graphs import Partition
from plackett.raters.estimates import Scores
from plackett.raters.information import Information
from plackett.raters.layout import Layout
from plackett.raters.mixture import Climb, Mixture, Point
from plackett.raters.panel import Panel
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.text import counted, listing
from plackett.support.types import Bools, Floats

MAX_SEGMENTS = 50
MOST_SEARCHED = 8
STARTS, _FINISHED, _OPENING = 10, 3, 15
_PATIENCE = 2  # how many larger numbers must fail to beat the best
_SAME_MAXIMUM = 0.01
_LEAST_SURVIVING = 0.01
_FEW_RATERS, _EMPTY = 20, 0.5
_CLOSE_BIC = 6  # about odds of 20 to 1


@dataclass(frozen=True)
class Logits:
    size: int

    def logs(self, values: Floats) -> tuple[Floats, Floats]:
        logs = values - np.logaddexp.reduce(values)
        return logs, np.eye(self.size) - np.exp(logs)[:, None]

    def prior(self, values: Floats) -> tuple[float, Floats]:
        return 0.0, np.zeros(self.size)


@dataclass(frozen=True, eq=False)
class Candidate:
    """The best that was found with one number of segments."""

    mixture: Mixture
    climb: Climb
    log_likelihood: float
    bic: float
    agreeing: int  # of the finished starts

    @property
    def count(self) -> int:
        return self.mixture.shares.size


@dataclass(frozen=True, eq=False)
class SegmentsFound:
    chosen: Candidate
    candidates: list[Candidate]
    boards: list[Scores]  # largest segment first
    shares: Floats
    share_errors: Floats
    chances: Floats  # (raters, segments)
    notes: list[Note]


def segment_mixture(panel: Panel, count: int, sd: float | None) -> Mixture:
    layout = Layout(panel.dataset)
    one, partition = layout.to_parameters(), layout.partition
    picks = eye_array(count, format="csr")
    precision, centres = layout.prior(sd)
    firsts = np.arange(count)[:, None]
    places = np.append(
        layout.size * firsts + np.arange(layout.n_items), layout.size * count + firsts
    )
    groups = np.append(len(partition) * firsts + partition.labels, [len(partition) * count] * count)
    return Mixture(
        panel,
        tuple(kron(picks[[segment]], one, format="csr") for segment in range(count)),
        np.zeros((count, one.shape[0])),
        np.eye(count),
        Logits(count),
        np.tile(precision, count),
        np.tile(centres, count),
        places,
        Partition(groups),
    )


def find_segments(
    panel: Panel, pooled: Floats, count: int | None, sd: float | None, seed: int
) -> SegmentsFound:
    """`pooled` are the parameters of one fit to everyone; `count` is None to choose it."""
    layout = Layout(panel.dataset)
    what, advice = "scores in all segments together", "use fewer segments or items"
    refuse_above(MAX_DENSE, layout.size * (count or 2), what, advice=advice)
    most = min(MOST_SEARCHED, MAX_DENSE // layout.size, int(panel.n_raters))
    candidates: list[Candidate] = []
    with progress("Finding segments") as advance:
        for number in [count] if count else range(1, most + 1):
            candidates.append(_best_of_starts(panel, pooled, number, sd, seed))
            chosen = min(candidates, key=lambda candidate: candidate.bic)
            advance()
            if number - chosen.count >= _PATIENCE:
                break
    mixture = chosen.mixture
    sets, logits = np.split(chosen.climb.unknowns, [mixture.n_own])
    order = np.argsort(-logits, kind="stable")
    point = mixture.at(np.append(sets.reshape(chosen.count, -1)[order], logits[order]))
    information = Information.at(mixture, point)
    covariances, boards = information.covariances(), []
    held, weights = _held(mixture, point), mixture.ranking_weights(point.chances * panel.weights)
    for segment in range(chosen.count):
        own = slice(segment * layout.size, (segment + 1) * layout.size)
        boards.append(
            Scores(
                point.parameters[segment],
                layout.reported(point.unknowns[own]),
                tuple(layout.reported_covariance(matrix[own, own]) for matrix in covariances),
                weights[segment],
                held[own][: layout.n_items],
            )
        )
    shares = np.exp(mixture.shares.logs(logits[order])[0])
    slopes, last = point.share_slopes * shares, slice(mixture.n_own, None)
    variances = np.max([np.diag(slopes.T @ x[last, last] @ slopes) for x in covariances], axis=0)
    notes = [] if count else _choice_notes(chosen, candidates, most)
    if chosen.count > 1:
        notes += _doubts(chosen, information, point.chances @ panel.heads)
    notes += _held_notes(panel, boards, sd)
    chances = panel.by_rater(point.chances.T, shares)
    errors = np.sqrt(variances.clip(min=0))
    return SegmentsFound(chosen, candidates, boards, shares, errors, chances, notes)


def _best_of_starts(
    panel: Panel, pooled: Floats, count: int, sd: float | None, seed: int
) -> Candidate:
    layout, mixture = Layout(panel.dataset), segment_mixture(panel, count, sd)
    rng = np.random.default_rng([seed, count])
    # The noise follows the labels, so that the order in which the items come changes nothing.
    places = np.argsort(np.argsort(list(map(str, panel.dataset.roster.scored))))

    def start() -> Floats:
        sets = np.tile(layout.unknowns(pooled), (count, 1))
        sets[:, : layout.n_items] += rng.normal(size=(count, layout.n_items))[:, places] * (
            count > 1
        )
        return np.append(sets, np.zeros(count))

    opened = [mixture.climb(start(), _OPENING) for _ in range(STARTS if count > 1 else 1)]
    opened.sort(key=lambda climb: -climb.value)
    finished = [mixture.climb(climb.unknowns) for climb in opened[:_FINISHED]]
    best = max(finished, key=lambda climb: climb.value)
    agreeing = sum(climb.value > best.value - _SAME_MAXIMUM for climb in finished)
    log_likelihood = mixture.at(best.unknowns).log_likelihood
    bic = (count * (layout.n_free + 1) - 1) * np.log(panel.weights.sum()) - 2 * log_likelihood
    return Candidate(mixture, best, log_likelihood, float(bic), agreeing)


def _held(mixture: Mixture, point: Point) -> Bools:
    """Where an item never loses, or never wins, its slope is as large as its curvature."""
    slopes = mixture.slopes(point, point.chances * mixture.panel.weights)
    curvatures = mixture.curvatures(point)
    return (np.abs(slopes) > 0.7 * curvatures) | (curvatures < 0.05)


def _choice_notes(chosen: Candidate, candidates: list[Candidate], most: int) -> list[Note]:
    found = counted(chosen.count, "segment")
    if chosen.count == most:
        message = (
            f"The search stopped at its limit of {found}, and more might fit better still. Tastes "
            "that vary smoothly do this: the segments are then a summary, and not natural groups. "
            "Choose a number with --n-segments, or use respondents."
        )
        return [Note("segments-capped", message, warning=True)]
    message = f"Chose {found}, by the least BIC among 1 to {len(candidates)}."
    close = [c.count for c in candidates if c is not chosen and c.bic < chosen.bic + _CLOSE_BIC]
    if close:
        message += f" It is a close call: {listing(close, joiner='or')} cannot be ruled out."
    return [Note("segments-chosen", message, warning=bool(close))]


def _doubts(chosen: Candidate, information: Information, sizes: Floats) -> list[Note]:
    message = (
        f"Of {STARTS} starts the best {_FINISHED} were finished, and {chosen.agreeing} reached "
        "this maximum."
    )
    if chosen.agreeing == 1:
        message += " A better one may exist; see whether another --seed gives the same segments."
    notes = [Note("starts", message, warning=chosen.agreeing == 1)]
    if empty := int((sizes < _EMPTY).sum()):
        message = (
            f"The answers support only {chosen.count - empty} of the {chosen.count} segments. The "
            "rest are empty, and their scores mean nothing; use fewer segments."
        )
        notes.append(Note("weak-segments", message, warning=True))
    elif information.surviving_share() < _LEAST_SURVIVING:
        message = (
            f"The answers barely identify {chosen.count} segments: quite different ones fit almost "
            "as well, so do not rely on the scores, the shares or their intervals. Use fewer "
            "segments, or collect more answers from each rater."
        )
        notes.append(Note("weak-segments", message, warning=True))
    if len(small := np.flatnonzero((sizes >= _EMPTY) & (sizes < _FEW_RATERS)) + 1):
        message = (
            f"Under {_FEW_RATERS} raters make up segment{'s' * (len(small) > 1)} "
            f"{listing(small.tolist())}. So few may be alike by chance, and the intervals there "
            "are rough."
        )
        notes.append(Note("small-segments", message, warning=True))
    return notes


def _held_notes(panel: Panel, boards: list[Scores], sd: float | None) -> list[Note]:
    cases = [
        f"{panel.dataset.roster.names(board.held, most=4)} in segment {number}"
        for number, board in enumerate(boards, 1)
        if board.held.any() and board.ranking_weights.sum() >= _EMPTY
    ]
    if not cases:
        return []
    cause = "the prior sets how far out they lie"
    if sd is None:
        cause = "they have no finite maximum and lie where the solver stopped; use --prior auto"
    message = (
        f"Within a segment some items hardly ever lose, or win, or are met: {'; '.join(cases)}. "
        f"They are marked held, as {cause}."
    )
    return [Note("no-maximum", message, warning=True)]
