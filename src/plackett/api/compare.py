"""`plackett.compare`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from plackett.estimation.estimate import Estimate, estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.in_memory import prepare, terms_of
from plackett.estimation.preparing.omissions import omitted
from plackett.inference.checks import validation
from plackett.inference.checks.candidates import Candidate, Fitter
from plackett.inference.checks.validation import HeldOut
from plackett.io.side_tables.cluster_hints import unused_cluster_notes
from plackett.models.registry import FAMILIES
from plackett.priors.registry import NONE
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.merging import merged
from plackett.results.comparison import Comparison, ModelRow
from plackett.support.errors import PlackettError
from plackett.support.notes import Note, warn
from plackett.support.options import choice, whole_number
from plackett.support.progress import progress
from plackett.support.text import counted, listing, quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Floats, Ints

MAX_FOLDS = 1000


def compare(
    data: Rankings,
    *,
    models: str | Iterable[str] | None = None,
    prior: str = "auto",
    folds: int = 5,
    cluster: str | None = None,
    covariates: str | Sequence[str] | None = None,
    order_effect: bool = False,
    neutral: str | None = None,
    effects: str | Sequence[str] | None = None,
    team_score: str = "sum",
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """The models side by side: log-likelihood, AIC, cross-validation and the number of buckets.

    Keywords that are not listed here are as for `plackett.fit`. Every model gets them, and learns
    any spreads anew in each fold.

    Parameters
    ----------
    data : Rankings
    models : names, optional
        By default all. One that cannot take the data is listed with the reason.
    prior : str
        As for `plackett.fit`. Under `none`, a fold without a maximum still gets the automatic one.
    folds : int
        Every model gets the same folds. The copies of a weighted ranking are dealt separately.
    cluster : str, optional
        A column. Rankings that share its value go into one fold, and count as one in the errors.
    seed : int
        For the folds and the simulated buckets.
    threads : int, optional
        By default one for each core. The result does not depend on it.

    Returns
    -------
    Comparison
    """
    data, names = require_rankings(data, teams=True), _checked_models(models)
    options = FitOptions(
        prior=prior,
        cluster=data._cluster_or(cluster),
        covariates=covariates,
        order_effect=order_effect,
        neutral=neutral,
        effects=effects,
        team_score=team_score,
        seed=seed,
    )
    folds = whole_number("--folds", folds, least=2, most=MAX_FOLDS)
    terms = terms_of(data, options)
    notes = [*terms.notes, *unused_cluster_notes(data, options.cluster)]
    arrays, clusters = _rankings_to_score(data, terms.rankings(data._arrays), options, notes)
    terms = replace(terms, entry_variants=arrays.entries)
    folds = _possible_folds(folds, arrays, clusters, notes)

    def fit_with(model: str, weights: Floats, tie_sizes: tuple[int, ...] | None = None) -> Estimate:
        """Part of the data keeps every size of tie, and gets a prior if it has no maximum."""
        needs_prior = tie_sizes is not None and options.prior_choice == NONE
        own = replace(options, model=model, prior="auto" if needs_prior else prior)
        part = Rankings(data.items, arrays.reweighted(weights))
        return estimate(prepare(part, own, terms=terms, tie_sizes=tie_sizes), own)

    rows, held_out, remarks = [], {}, dict[Note, list[str]]()
    with thread_pool(threads), progress("Models", len(names)) as advance:
        for name in names:
            try:
                candidate = Candidate(arrays, fit_with(name, arrays.weights))
                row = _row_of(candidate, seed)
                if folds:
                    held_out[name], converged = _held_out(
                        candidate, partial(fit_with, name), clusters, folds, seed
                    )
                    row = replace(row, converged=row.converged and converged)
                for note in candidate.estimate.notes:
                    remarks.setdefault(note, []).append(name)
            except PlackettError as error:
                row = ModelRow(name, reason=str(error))
            rows.append(row)
            advance()
    if all(row.reason for row in rows):
        raise PlackettError("\n".join(f"{row.model}: {row.reason}" for row in rows))
    rows = _ranked(rows, held_out)
    notes += [replace(n, message=f"For {listing(who)}: {n.message}") for n, who in remarks.items()]
    notes += _unequal_priors(rows, remarks)
    notes += _verdicts(rows)
    warn(notes)
    total = float(arrays.weights.sum())
    return Comparison(rows[0].model, folds, total, (*data.notes, *notes), tuple(rows))


def _checked_models(models: str | Iterable[str] | None) -> list[str]:
    names = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
    if names is None:
        return list(FAMILIES)
    if isinstance(names, Iterable) and (chosen := {choice("--models", n, FAMILIES) for n in names}):
        return [name for name in FAMILIES if name in chosen]
    raise PlackettError(f"--models is {quoted(models)}; expected some of {listing(list(FAMILIES))}")


def _rankings_to_score(
    data: Rankings, arrays: RankingArrays, options: FitOptions, notes: list[Note]
) -> tuple[RankingArrays, Ints | None]:
    # A survey's weights are no copies, so each of its rankings goes into one fold whole.
    clusters, *more = data._clusters(options.cluster).values() or [
        np.arange(len(data)) if data._is_survey else None
    ]
    if more:
        raise PlackettError(
            "folds keep the clusters of one column apart, and --cluster names two; give one"
        )
    dropped, omissions = omitted(arrays, options)
    notes += omissions.notes(options)
    telling = np.flatnonzero(~dropped)
    if dropped.any():
        arrays = arrays.take(telling)
    if clusters is not None:
        return arrays, clusters[telling]
    # Merging would join fractions of different rankings into one copy.
    return (arrays if (arrays.weights % 1).any() else merged(arrays)[0]), None


def _possible_folds(
    wanted: int, arrays: RankingArrays, clusters: Ints | None, notes: list[Note]
) -> int:
    units = validation.count_units(arrays.weights, clusters)
    if units >= wanted:
        return wanted
    few = counted(units, "ranking" if clusters is None else "cluster")
    outcome = f"there are {units} folds" if units > 1 else "there is no cross-validation"
    notes.append(Note("few-folds", f"With only {few}, {outcome}.", warning=units == 1))
    return units if units > 1 else 0


def _row_of(candidate: Candidate, seed: int) -> ModelRow:
    found, arrays = candidate.estimate, candidate.arrays
    family, value = found.dataset.family, found.log_likelihood()
    assert value is not None
    row = ModelRow(
        family.name,
        log_likelihood=value,
        n_parameters=candidate.n_parameters,
        aic=2 * (candidate.n_parameters - value),
        converged=bool(found.solution.converged),
    )
    if found.dataset.terms.kinds:  # AIC would count each shrunk effect as a free parameter.
        row = replace(row, aic=None)
    if arrays.has_middles:
        return row
    row = replace(row, observed_buckets=validation.observed_buckets(arrays))
    if arrays.full_sizes().sum() > validation.MAX_SIMULATED_ENTRIES:
        return row
    mean, lower, upper = validation.simulated_buckets(
        family, candidate.values, found.log_tie, arrays, seed
    )
    return replace(
        row, simulated_buckets=mean, simulated_buckets_lower=lower, simulated_buckets_upper=upper
    )


def _held_out(
    candidate: Candidate, fit: Fitter, clusters: Ints | None, folds: int, seed: int
) -> tuple[HeldOut, bool]:
    converged = []

    def refit(weights: Floats, rankings: Ints) -> Floats:
        trained = Candidate(candidate.arrays, fit(weights, candidate.estimate.dataset.tie_sizes))
        converged.append(trained.estimate.solution.converged)
        return trained.log_probabilities(rankings)

    weights = candidate.arrays.weights
    held = validation.cross_validate(refit, weights, clusters=clusters, folds=folds, seed=seed)
    return held, all(converged)


def _ranked(rows: list[ModelRow], held_out: dict[str, HeldOut]) -> list[ModelRow]:
    """Best first. Models that differ only by rounding keep their order, with the simplest first."""
    totals = {name: held.total() for name, held in held_out.items()}

    def loss(row: ModelRow) -> float:
        value = -totals[row.model][0] if row.model in totals else row.aic
        return np.inf if value is None else float(f"{value:.9g}")

    rows = sorted(rows, key=loss)
    for place, row in enumerate(rows):
        if row.model in totals:
            total, error = totals[row.model]
            lead, lead_error = held_out[row.model].total(less=held_out[rows[0].model])
            rows[place] = replace(
                row,
                cv_log_likelihood=total,
                cv_se=error,
                cv_difference=lead,
                cv_difference_se=lead_error,
            )
    return rows


def _unequal_priors(rows: list[ModelRow], remarks: dict[Note, list[str]]) -> Iterator[Note]:
    """Shrinking the scores changes the held-out likelihood, whatever the model."""
    shrunk = {name for note, who in remarks.items() if note.code == "no-maximum" for name in who}
    free = [row.model for row in rows if not row.reason and row.model not in shrunk]
    if shrunk and free:
        text = (
            f"The scores of {listing(free)} have no prior and the others' do, so a lead may be "
            "the prior's doing. To compare like with like, use --prior normal:2."
        )
        yield Note("unequal-priors", text, warning=True)


def _verdicts(rows: list[ModelRow]) -> Iterator[Note]:
    close = []
    for row in rows:
        if row.reason:
            yield Note("model-refused", f"Not fitted, {row.model}: {row.reason}.")
            continue
        if not row.converged:
            text = f"A fit of {row.model} did not converge, so do not rely on its row."
            yield Note("not-converged", text, warning=True)
        lead, error = row.cv_difference, row.cv_difference_se
        if row is not rows[0] and lead is not None and (error is None or -lead <= 2 * error + 1e-6):
            close.append(row.model)
    if close:
        text = f"The data does not tell {rows[0].model} from {listing(close, joiner='or')}"
        yield Note("too-close", f"{text}: its lead is within two standard errors.")
    if rows[0].observed_buckets is not None and rows[0].simulated_buckets is None:
        most = counted(validation.MAX_SIMULATED_ENTRIES, "entry", "entries")
        yield Note("buckets-not-simulated", f"Buckets are not simulated for more than {most}.")
