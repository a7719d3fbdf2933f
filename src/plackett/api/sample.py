"""`plackett.sample`."""

from dataclasses import replace

import numpy as np

from plackett.api.cluster_hints import unused_cluster_notes
from plackett.api.fit_options import FitOptions
from plackett.api.fitting import scale_notes
from plackett.estimation.estimate import estimate
from plackett.estimation.preparing.dataset import Evidence, evidence_of
from plackett.estimation.settings import Settings
from plackett.rankings.container import Rankings, require_rankings
from plackett.rankings.graphs import appearances
from plackett.results.posterior import Posterior
from plackett.results.roster import Roster
from plackett.sampling.choices import prepared_for_sampling, pull_notes, sampling_prior
from plackett.sampling.diagnostics import LEAST_DRAWS, column_blocks, mixing_notes, mixing_of
from plackett.sampling.gibbs import run_chains
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import warn
from plackett.support.options import whole_number
from plackett.support.threads import thread_pool
from plackett.support.types import Floats

_MOST_VALUES = 250_000_000  # 2 GB
_MOST_CHAINS, _MOST_DRAWS = 1000, 10_000_000  # the draws of all chains together
_LEAST_WARMUP = 250


def sample(
    data: Rankings,
    *,
    model: str = "auto",
    prior: str = "auto",
    ties: str = "model",
    draws: int = 1000,
    chains: int = 4,
    warmup: int | None = None,
    scale: str = "log",
    seed: int = 0,
    threads: int | None = None,
) -> Posterior:
    """Draw scores from their posterior by Gibbs sampling.

    Parameters
    ----------
    data : Rankings
    model : {"auto", "luce", "geometric", "geometric-reverse"}
        "auto" is luce without ties and geometric with them. For pairs with ties it is luce on the
        pairs that did not tie, with a note: a fit would take davidson, which has no sampler.
    prior : str
        "gamma:A,B" on each exp(score) for luce, and "beta:A,B" on each θ for the geometric models.
        "auto" is "gamma:1,1", or "beta:1,B" with its mean at the fitted level of θ.
    ties : {"model", "half", "drop"}
        For pairs, count a tie as half a win each, or leave it out, and sample luce.
    draws : int
        Kept from each chain.
    chains : int
    warmup : int, optional
        Sweeps that each chain discards first: by default a quarter of `draws`, and at least 250.
    scale : {"log", "elo"}
    seed : int
    threads : int, optional
        By default one for each core. The draws are the same for any number.
    """
    options = FitOptions(model=model, prior=prior, ties=ties, scale=scale, seed=seed)
    settings, data = options.settings(), require_rankings(data)
    if data._cluster is not None:
        raise PlackettError(
            "the sampler takes rankings as independent, so it cannot honour --cluster; use "
            "plackett.fit, or read the data without it"
        )
    draws = whole_number("--draws", draws, least=LEAST_DRAWS, most=_MOST_DRAWS)
    chains = whole_number("--chains", chains, least=1, most=_MOST_CHAINS)
    warmup = max(draws // 4, _LEAST_WARMUP) if warmup is None else warmup
    warmup = whole_number("--warmup", warmup, most=_MOST_DRAWS)
    advice = "use fewer --draws or --chains, or `plackett fit`"
    refuse_above(_MOST_DRAWS, chains * draws, "draws in all chains", advice=advice)
    what = "values (chains times draws times items)"
    refuse_above(_MOST_VALUES, chains * draws * data.n_items, what, advice=advice)
    with thread_pool(threads):
        prepared = prepared_for_sampling(data, settings)
        evidence = evidence_of(prepared, data.items)
        fit = estimate(evidence, Settings())
        used_prior, prior_notes = sampling_prior(fit, settings.prior)
        values = run_chains(
            evidence, used_prior, draws=draws, warmup=warmup, chains=chains, seed=seed
        )
        log_likelihood = float(evidence.likelihood.expand(values.mean(axis=(0, 1))).value)
        levels = _centre(values, evidence)
        mixing = mixing_of(values)
        poor = mixing_notes(
            evidence.labels, mixing, mixing_of(levels) if evidence.model.has_level else None
        )
    if not poor:
        scores = values.reshape(chains * draws, -1)
        deviations = [scores[:, block].std(axis=0) for block in column_blocks(*scores.shape)]
        prior_notes += pull_notes(fit, used_prior, scores.mean(axis=0), np.concatenate(deviations))
    notes = (*data.notes, *prepared.notes, *prior_notes, *scale_notes(scale, evidence))
    dependence = [
        replace(note, message=f"{note.message} Only a fit has that option.")
        for note in unused_cluster_notes(data, None)
    ]
    result = Posterior(
        model=evidence.model.name,
        prior=str(used_prior),
        scale=scale,
        converged=not poor,
        n_rankings=float(prepared.used.weights.sum()),
        log_likelihood=log_likelihood,
        notes=(*notes, *dependence, *poor),
        _roster=Roster(data.items, prepared.active, evidence.partition),
        _log_draws=values,
        _levels=levels,
        _mixing=mixing,
        _counts=appearances(prepared.used),
    )
    warn(result.notes)
    return result


def _centre(parameters: Floats, evidence: Evidence) -> Floats:
    """Turn the draws into centred scores, in place, and return each component's level."""
    partition, model = evidence.partition, evidence.model
    columns = parameters.reshape(-1, parameters.shape[2]).T
    levels = np.zeros((columns.shape[1], len(partition)))
    for block in column_blocks(*columns.shape):
        means = partition.means(columns[:, block])
        columns[:, block] = model.sign * (columns[:, block] - partition.spread(means))
        if model.has_level:
            levels[block] = means.T
    return levels.reshape(*parameters.shape[:2], -1)
