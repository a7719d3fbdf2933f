"""`forecast`: the chances in a table of fixtures, for any result."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy.sparse import hstack

from plackett.inference.covariance.images import moments_of
from plackett.inference.prediction import forecasts
from plackett.io.fixtures import Roles, read_fixtures
from plackett.io.options import Options
from plackett.io.side_tables.covariates import covariate_values, slot_notes
from plackett.models.family import Family, LogTie
from plackett.rankings.container import Rankings
from plackett.results import entries
from plackett.results.forecasting import caution, cautions_of
from plackett.support.errors import PlackettError
from plackett.support.forks import require_polars
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import choice, whole_number
from plackett.support.progress import progress
from plackett.support.text import quoted
from plackett.support.threads import thread_pool
from plackett.support.types import Floats
from plackett.terms.effects import ITEM

if TYPE_CHECKING:
    from plackett.results.fit import Fit
    from plackett.results.groups import GroupFits
    from plackett.results.posterior import Posterior

_MOST_TOPS, _BLOCK_VALUES = 100, 2_000_000
_USUAL_TOPS = (3, 10)
_NO_MEAN = 1e-5  # in spreads: what the solver leaves of an exact 0


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What a result knows of the entries of some fixtures."""

    family: Family
    log_tie: LogTie
    pairs: Callable[[], Floats]  # the three chances of each, if all are pairs
    draws: Callable[[slice], Floats]  # of the parameters of these entries
    notes: list[Note]


@dataclass(frozen=True)
class Request:
    are_pairs: bool
    tops: tuple[int, ...]
    new_items: str


Columns = tuple[dict[str, Floats], list[Note]]


def forecast(
    chances: Callable[[Rankings, Request], Columns],
    known: Roles,
    source: Any,
    top: int | Iterable[int],
    new_items: str,
    options: Mapping[str, Any],
) -> pl.DataFrame:
    require_polars()
    wanted = top if isinstance(top, Iterable) and not isinstance(top, str) else [top]
    tops = tuple(dict.fromkeys(whole_number("--top", each, least=1) for each in wanted))
    refuse_above(_MOST_TOPS, len(tops), "values of --top")
    for name in options.keys() - vars(Options()).keys():
        raise TypeError(f"forecast() got an unexpected keyword argument {name!r}")
    choice("--new-items", new_items, ("error", "average"))
    with thread_pool(None):
        fixtures = read_fixtures(source, Options(**options), known)
        if fixtures.are_pairs and tops not in ((), _USUAL_TOPS):
            raise PlackettError("--top is for fields, and these fixtures are pairs; leave it out")
        columns, notes = chances(fixtures.data, Request(fixtures.are_pairs, tops, new_items))
    caution(dict.fromkeys([*fixtures.notes, *notes]))
    labels = fixtures.entry_labels()
    if fixtures.are_pairs:
        return pl.DataFrame({"left": labels[::2], "right": labels[1::2], **columns})
    return pl.DataFrame({"ranking": fixtures.ranking_labels(), "item": labels, **columns})


def columns_of(beliefs: Beliefs, data: Rankings, request: Request) -> Columns:
    if request.are_pairs:
        return dict(zip(("win", "tie", "loss"), beliefs.pairs(), strict=True)), beliefs.notes
    arrays, fields = data._arrays, []
    refuse_above(forecasts.MAX_FIELD, arrays.longest, "entries in one fixture")
    with progress("Forecasts", len(arrays)) as advance:
        for field in map(slice, arrays.offsets[:-1], arrays.offsets[1:]):
            draws = beliefs.draws(field)
            fields.append(
                forecasts.field_chances(beliefs.family, beliefs.log_tie, draws, request.tops)
            )
            advance()
    return {name: np.concatenate([f[name] for f in fields]) for name in fields[0]}, beliefs.notes


def of_fit(fit: "Fit", data: Rankings, request: Request) -> Columns:
    sums, family, log_tie = fit._predictor.sums, fit._family, fit._predictor.log_tie
    if sums and sums.team_score and data._teams is None and not request.are_pairs:
        raise PlackettError(
            "this fit is of teams, and the fixtures name none; give their column with --team, in "
            "which a blank is a player alone"
        )
    parts = [entries.item_part(fit, data, request.new_items)]
    whole = entries.total(parts + [part(data) for part in entries.other_parts(fit).values()])
    covariance, used = fit._uncertainty.errors.covariance, np.unique(whole.known.indices)
    centring = None if sums else fit._roster.partition
    moments = moments_of(covariance, used, centring, np.ones(whole.unseen.shape[1]))
    rows = hstack([whole.known[:, used], whole.unseen], format="csr")
    notes = [*cautions_of(fit.notes), *whole.notes, *_size_notes(fit, data)]
    if fit._predictor.order_slope is not None:
        notes += slot_notes(data, fit._options.get("neutral"))
    if covariance is None:
        message = "This fit has no errors, so its scores were taken as exact."
        notes.append(Note("held-equal", message))

    def pairs() -> Floats:
        means, variances = (x.reshape(-1, 2).T for x in (whole.means, moments.variances(rows)))
        gaps = moments.variances(rows[::2] - rows[1::2])
        return forecasts.normal_pair_chances(family, log_tie, means, variances, gaps)

    def draws(field: slice) -> Floats:
        return forecasts.normal_draws(whole.means[field], moments.covariance(rows[field]))

    return columns_of(Beliefs(family, log_tie, pairs, draws, notes), data, request)


def _size_notes(fit: "Fit", data: Rankings) -> list[Note]:
    """Only unequal teams, with no covariate for their size, move the players' mean from 0."""
    predictor, teams, arrays = fit._predictor, data._teams, data._arrays
    if teams is None or predictor.sums is None or predictor.sums.team_score != "sum":
        return []
    sizes, mean = teams.sizes, predictor.parameters.mean() - predictor.sums.level
    covariates = covariate_values(data, list(predictor.covariates))[0].values()
    if (
        (sizes == sizes[arrays.offsets[arrays.owners()]]).all()
        or abs(mean) > _NO_MEAN * predictor.spreads[ITEM]
        or any(np.allclose(values, sizes) for values in covariates)
    ):
        return []
    message = (
        "Some sides differ in size, and the fit has not learnt what an extra player is worth, so "
        "an empty seat counts as an average player."
    )
    return [Note("team-sizes", message)]


def of_posterior(posterior: "Posterior", data: Rankings, request: Request) -> Columns:
    if data._teams is not None:
        raise PlackettError("these sides are teams, and a posterior's are not; name single items")
    roster, family, arrays = posterior._roster, posterior._family, data._arrays
    places, notes = entries.places_in(roster, data, request.new_items)
    places, scores = places[arrays.entries], posterior._uncertainty.draws
    hosts = entries.hosts_of(np.append(roster.partition.labels, -1)[places], arrays.offsets)
    levels, spread = posterior._levels.reshape(len(scores), -1), float(scores.std())

    def draws(field: slice) -> Floats:
        own, is_new = scores[:, places[field]], places[field] < 0
        noise = np.random.default_rng(0).normal(0, spread, (len(own), is_new.sum()))
        own[:, is_new] = noise - noise.mean(axis=0)
        return family.sign * own + levels[:, hosts[field]]

    def pairs() -> Floats:
        step = 2 * max(_BLOCK_VALUES // len(scores), 1)
        blocks = (draws(slice(start, start + step)) for start in range(0, len(places), step))
        found = (forecasts.pair_chances(family, {}, b[:, ::2], b[:, 1::2]) for b in blocks)
        return np.hstack([chances.mean(axis=1) for chances in found])

    beliefs = Beliefs(family, {}, pairs, draws, [*cautions_of(posterior.notes), *notes])
    return columns_of(beliefs, data, request)


def of_groups(groups: "GroupFits", data: Rankings, request: Request) -> Columns:
    from plackett.io.table.coding import as_text

    cells = data._columns_for("--by").ranking_values(groups.by, "--by", data._arrays)
    values, columns, notes = as_text(cells).to_numpy(), dict[str, Floats](), list[Note]()
    fits = dict(zip(as_text(groups._values), groups.fits.values(), strict=True))
    for value in dict.fromkeys(values):
        if value not in fits:
            raise PlackettError(f"no group was fitted where {groups.by} is {quoted(value)}")
        rankings = np.flatnonzero(values == value)
        found, more = of_fit(fits[value], data._take(rankings), request)
        rows = rankings if request.are_pairs else data._arrays.positions(rankings)
        size = len(data) if request.are_pairs else len(data._arrays.entries)
        for name, chances in found.items():
            columns.setdefault(name, np.empty(size))[rows] = chances
        notes += more
    return columns, notes
