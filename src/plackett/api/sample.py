"""`plackett.sample`."""

import numpy as np

from plackett.estimation.estimate import estimate
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.inference.covariance.plan import WIDE_ERRORS
from plackett.io.side_tables.cluster_hints import unused_cluster_notes
from plackett.rankings.container import Rankings, require_rankings
from plackett.results.fitting import scale_notes
from plackett.results.leaderboard import thin_leader_notes
from plackett.results.posterior import Posterior
from plackett.sampling.choices import prepared_for_sampling, sampling_prior
from plackett.sampling.diagnostics import LEAST_DRAWS, column_blocks, mixing_notes, mixing_of
from plackett.sampling.draws import FromDraws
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
        "links" is nearly flat, and doubts only the results that point one way. "auto" is
        "gamma:1,1", or "beta:1,B" with its mean at the fitted level of θ; but weaker, down to
        "links", where those would move a gap that the data measures.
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
    if ties == "unordered":
        raise PlackettError("--ties unordered has no sampler; use `plackett fit`, or leave it out")
    options = FitOptions(model=model, prior=prior, ties=ties, scale=scale, seed=seed)
    data = require_rankings(data)
    draws = whole_number("--draws", draws, least=LEAST_DRAWS, most=_MOST_DRAWS)
    chains = whole_number("--chains", chains, least=1, most=_MOST_CHAINS)
    warmup = max(draws // 4, _LEAST_WARMUP) if warmup is None else warmup
    warmup = whole_number("--warmup", warmup, most=_MOST_DRAWS)
    advice = "use fewer --draws or --chains, or `plackett fit`"
    refuse_above(_MOST_DRAWS, chains * draws, "draws in all chains", advice=advice)
    what = "values (chains times draws times items)"
    refuse_above(_MOST_VALUES, chains * draws * data.n_items, what, advice=advice)
    with thread_pool(threads):
        dataset = prepared_for_sampling(data, options)
        fit, family, roster = estimate(dataset, FitOptions()), dataset.family, dataset.roster
        used = sampling_prior(fit, options.prior_choice)
        values = run_chains(used, draws=draws, warmup=warmup, chains=chains, seed=seed)
        log_likelihood = float(dataset.likelihood.expand(values.mean(axis=(0, 1))).value)
        levels = _centre(values, dataset)
        mixing = mixing_of(values)
        poor = mixing_notes(roster, mixing, mixing_of(levels) if family.has_level else None)
    uncertainty = FromDraws(values.reshape(chains * draws, -1), roster.partition)
    notes = (
        *dataset.notes,
        *used.notes,
        *thin_leader_notes(dataset, uncertainty.scores),
        *[WIDE_ERRORS] * dataset.halves_ties,
        *scale_notes(scale, dataset),
        *unused_cluster_notes(data, None, " Only a fit has that option."),
    )
    result = Posterior(
        prior=str(used.choice),
        scale=scale,
        converged=not poor,
        n_rankings=dataset.n_rankings,
        log_likelihood=log_likelihood,
        _family=family,
        _roster=roster,
        _uncertainty=uncertainty,
        _counts=dataset.counts,
        _held=fit.held,
        _notes=(*notes, *poor),
        _levels=levels,
        _mixing=mixing,
    )
    warn(result.notes)
    return result


def _centre(parameters: Floats, dataset: Dataset) -> Floats:
    """Turn the draws into centred scores, in place, and return each component's level."""
    partition, family = dataset.roster.partition, dataset.family
    columns = parameters.reshape(-1, parameters.shape[2]).T
    levels = np.zeros((columns.shape[1], len(partition)))
    for block in column_blocks(*columns.shape):
        means = partition.means(columns[:, block])
        columns[:, block] = family.sign * (columns[:, block] - partition.spread(means))
        if family.has_level:
            levels[block] = means.T
    return levels.reshape(*parameters.shape[:2], -1)
