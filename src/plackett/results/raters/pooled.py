"""One fit to everyone. Each model of raters starts from it, and its leaderboards take its form."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare
from plackett.inference.covariance.forms import Dense
from plackett.inference.covariance.plan import ErrorPlan
from plackett.inference.covariance.standard_errors import Errors
from plackett.inference.covariance.uncertainty import FromCovariance
from plackett.io.side_tables.raters import other_clusters, raters_of
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.graphs import appearances
from plackett.raters.estimates import Scores
from plackett.raters.panel import Panel
from plackett.results.fit import Fit
from plackett.results.fitting import fit_of
from plackett.results.predictor import predictor_of
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted, listing, quoted, shortened
from plackett.support.types import Floats

USUAL_SD = 3.0
# What the pooled fit says of the data, as against its own scores.
_OF_THE_DATA = frozenset({"components", "no-ties", "elo-with-ties"})


def prior_sd(prior: object) -> float | None:
    """Of the normal prior on each score that `--prior` asks for."""
    choice = FitOptions(prior=str(prior)).prior_choice
    if choice.name not in ("auto", "none", "normal"):
        raise PlackettError(f"--prior is {quoted(prior)}; expected auto, none or normal:SD here")
    return choice.values[0] if choice.values else USUAL_SD if choice.name == "auto" else None


@dataclass(frozen=True, eq=False)
class Pooled:
    fit: Fit
    panel: Panel
    parameters: Floats
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, data: Rankings, rater: object, sd: float | None, **options: Any) -> "Pooled":
        settled = FitOptions(prior="none" if sd is None else f"normal:{sd!r}", **options)
        raters = raters_of(require_rankings(data), rater)
        dataset = prepare(data, settled)
        panel, fit = Panel.of(dataset, raters), fit_of(dataset, settled, ErrorPlan("model"))
        notes = [*dataset.notes, *(note for note in fit.notes if note.code in _OF_THE_DATA)]
        notes += [*raters.notes, *_unit_notes(data, panel)]
        assert fit._estimate is not None
        return cls(fit, panel, fit._estimate.parameters, tuple(dict.fromkeys(notes)))

    def held_notes(self) -> list[Note]:
        if self.fit._held is None or not self.fit._held.any():
            return []
        message = (
            f"The results of {self.fit._roster.names(self.fit._held)} point one way only, such as "
            "never having lost. They are marked held: a prior sets how far out they lie."
        )
        return [Note("no-maximum", message, warning=True)]

    def board(self, scores: Scores, whose: str, notes: Iterable[Note], **facts: Any) -> Fit:
        """`facts` are the attributes in which it differs from the pooled fit."""
        fit, estimate, covariances = self.fit, self.fit._estimate, scores.covariances
        assert estimate is not None and fit._held is not None
        errors, kind = Errors(None), "none"
        if covariances:
            variances = np.max(list(map(np.diag, covariances)), axis=0).clip(min=0)
            errors = Errors(Dense(variances, covariances))
            kind = "larger" if covariances[1:] else "robust" if self.panel.is_survey else "model"
        solution = replace(estimate.solution, unknowns=scores.parameters)
        return replace(
            fit,
            errors=kind,
            _uncertainty=FromCovariance(scores.values, fit._roster.partition, lambda: errors),
            _predictor=predictor_of(replace(estimate, solution=solution), self.panel.dataset.data),
            _held=fit._held | scores.held,
            _notes=(*notes, Note("raters", f"These are the scores of {whose}.")),
            _estimate=None,
            **facts,
        )

    def counts(self, ranking_weights: Floats) -> dict[str, Any]:
        """The facts of a leaderboard that rests on a share of each ranking, to the nearest one."""
        panel = self.panel
        weights = ranking_weights * self.fit.n_rankings / panel.part.arrays.weights.sum()
        counts = appearances(panel.part.item_arrays.reweighted(weights))
        return {
            "_counts": self.fit._roster.filled(counts.round(), 0.0),
            "n_rankings": float(weights.sum().round()),
        }

    def common(self, notes: Iterable[Note], options: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that every result of raters has."""
        raters = self.panel.raters
        return {
            "rater": raters.column,
            "n_raters": self.panel.n_raters,
            "notes": (*self.notes, *notes),
            "_labels": raters.labels,
            "_weights": self.panel.rater_weights,
            "_options": dict(options),
            "_origin": self.panel.dataset.data._origin,
        }


def departures(verb: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults and bear on the result, as plain values."""
    plain = {}
    for name, parameter in inspect.signature(verb).parameters.items():
        value = given[name].item() if isinstance(given[name], np.generic) else given[name]
        value = list(value) if isinstance(value, tuple) else value
        is_plain = isinstance(value, str | int | float | list)
        if is_plain and name not in ("data", "threads") and value != parameter.default:
            plain[name] = value
    return plain


def convergence_notes(converged: bool, iterations: int, cure: str) -> list[Note]:
    message = (
        f"The fit did not converge in {counted(iterations, 'iteration')}, so do not rely on these "
        f"scores. {cure}"
    )
    return [] if converged else [Note("not-converged", message, warning=True)]


def _unit_notes(data: Rankings, panel: Panel) -> list[Note]:
    column, notes = panel.raters.column, []
    who = f"told apart by {shortened(column)}" if column else "one for each ranking"
    message = f"There are {counted(panel.n_raters, 'rater')}, {who}."
    if idle := int((panel.units < 0).sum()):
        message += f" Another {idle:,} gave no ranking that is used."
    if panel.is_survey:
        message += f" Under the sampling weights they count as about {panel.weights.sum():,.0f}."
    notes.append(Note("raters", message))
    if data._cluster not in (None, column, [column], (column,)):
        message = (
            "The rankings were read with a cluster, which is not used: raters are taken as "
            "independent. If the cluster is the rater, name it with --rater."
        )
        notes.append(Note("unused-cluster", message, warning=True))
    elif column and (others := other_clusters(data, panel.raters)):
        message = (
            f"The errors take no account of the column {listing(list(map(quoted, others)))}. If "
            "rankings that share a value there are dependent, the intervals are too narrow."
        )
        notes.append(Note("unused-cluster", message))
    return notes
