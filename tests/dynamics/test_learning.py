from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import plackett as pk
from benchmarks.dated_pools import pool
from plackett.dynamics import filter as filtering
from plackett.dynamics.events import events_of
from plackett.dynamics.filter_kernels import _expand_field, _observe_field
from plackett.models.registry import FAMILIES
from plackett.priors.chains import Motion
from plackett.rankings.arrays import OPENS, TAIL, TIED, RankingArrays
from tests.dynamics.examples import given, matches, races
from tests.examples import codes


def learnt(frame, time="date", **options):
    return pk.track(pk.read(frame), time=time, **options)


def plain_filter(timeline, periods, motion, first_scored, *, is_joint):
    """The slow twin for pairs: every skill and form in one dense normal, aged all together."""
    events, size = events_of(timeline, periods), timeline.kinds[0].size
    rows = np.tile(events.matrices[0].toarray(), 2)
    mask = np.ones((2 * size,) * 2) if is_joint else np.tile(np.eye(size), (2, 2))
    firsts = np.array([events.times[np.flatnonzero(column)[0]] for column in rows.T[:size]])
    nodes = np.linspace(-8, 8, 801)
    masses = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()

    def aged(mean, covariance, since, until):
        kept = np.repeat([1, np.exp((since - until) / motion.form_time)], size)
        lapse = np.maximum(until, firsts) - np.maximum(since, firsts)
        added = np.append(motion.drift**2 * lapse, motion.form_sd**2 * (1 - kept[size:] ** 2))
        return kept * mean, np.outer(kept, kept) * covariance + np.diag(added)

    def tilted(mean, covariance, row):
        margins = row @ mean + np.sqrt(row @ covariance @ row) * nodes
        return margins, masses * expit(margins)

    variances = np.repeat([motion.initial_sd**2, motion.form_sd**2], size)
    state, losses = (np.zeros(2 * size), np.diag(variances), events.times[0]), np.zeros(len(rows))
    for period, span in enumerate(map(range, events.periods, events.periods[1:])):
        for event in span if period >= first_scored else ():
            losses[event] = -np.log(
                tilted(*aged(*state, events.times[event]), rows[event])[1].sum()
            )
        for event in span:
            (mean, covariance), row = aged(*state, events.times[event]), rows[event]
            margins, chances = tilted(mean, covariance, row)
            after = np.average(margins, weights=chances)
            spread, reach = row @ covariance @ row, covariance @ row
            lost = spread - np.average((margins - after) ** 2, weights=chances)
            covariance = covariance - mask * np.outer(reach, reach) * lost / spread**2
            state = mean + reach * (after - row @ mean) / spread, covariance, events.times[event]
    return losses


@pytest.mark.parametrize("is_joint", [True, False])
def test_the_filter_agrees_with_its_slow_twin(is_joint, monkeypatch):
    fitted = given(matches(12, 8).sample(90, seed=0))._fitted
    timeline, periods = fitted.timeline, replace(fitted.settings.periods, count=3)
    motion, events = Motion(0.7, 0.5, form_sd=0.3, form_time=0.4), events_of(timeline, periods)
    monkeypatch.setattr(filtering, "_MOST_WORK", 1e9 * is_joint)
    settings = replace(fitted.settings, motions=(motion,))
    found = filtering.Filter.of(timeline, events, [motion]).losses(settings, -40)
    wanted = plain_filter(timeline, periods, motion, events.first_scored, is_joint=is_joint)
    assert np.count_nonzero(wanted) > 50
    # Nine points of quadrature against 801; and a newcomer is forecast from its first event.
    np.testing.assert_allclose(found, wanted, atol=2e-3)


def test_a_field_in_the_filter_is_the_geometric_likelihood_under_laplaces_method():
    rng, marks = np.random.default_rng(0), np.array([OPENS, OPENS, TIED, OPENS, TAIL], np.uint8)
    arrays = RankingArrays(5, np.array([0, 5]), np.arange(5), marks, np.zeros(1), np.ones(1))
    likelihood = FAMILIES["geometric"].likelihood(arrays, ())
    means, root = rng.normal(size=5), rng.normal(size=(5, 5)) / 2
    spread, alpha, beta = root @ root.T, np.empty(5), np.empty((5, 5))
    value = _observe_field(means, spread, marks, 1.0, alpha, beta)
    mode = likelihood.expand(means + spread @ alpha)
    information = np.array([mode.product(unit) for unit in np.eye(5)])
    slopes, found = np.empty(5), np.empty((5, 5))
    assert _expand_field(means + spread @ alpha, marks, 1.0, slopes, found) == pytest.approx(
        mode.value
    )
    np.testing.assert_allclose(found, information, atol=1e-12)
    np.testing.assert_allclose(alpha, mode.gradient, atol=1e-6)
    system = np.eye(5) + information @ spread
    np.testing.assert_allclose(beta, np.linalg.solve(system, information), atol=1e-3)
    wanted = mode.value - alpha @ spread @ alpha / 2 - np.linalg.slogdet(system)[1] / 2
    assert value == pytest.approx(wanted, abs=1e-3)


def test_a_drift_is_recovered():
    history = learnt(pool(drift=0.5, n_items=300, n_matches=10_000).matches, "year")
    assert history.settings["changes"] and "change" in codes(history)
    assert history.settings["drift"] == pytest.approx(0.5, abs=0.1)
    assert history.settings["initial_sd"] == pytest.approx(1, abs=0.3)
    assert "how far a score usually wanders in one unit" in repr(history.settings)


def test_change_is_seldom_claimed_where_there_is_none():
    runs = [learnt(matches(drift=0, seed=seed)) for seed in range(30)]
    still = [history for history in runs if not history.settings["changes"]]
    assert len(still) >= 27
    assert all("no-change" in codes(history) for history in still)
    assert still[0].contrast("Ash", "Oak", "2018-09-01") == still[0].contrast("Ash", "Oak")


def test_luck_that_a_car_shares_for_a_day_does_not_pass_for_drift():
    settings = learnt(races(30, 6, drift=0, luck=1.5), effects="car", covariates="grid").settings
    assert not settings["changes"]
    assert settings["effects"]["car"]["day_sd"] == pytest.approx(1.5, abs=0.4)


def test_weak_newcomers_are_found_and_a_stranger_is_forecast_as_one():
    rng = np.random.default_rng(0)
    scores, rows = rng.normal(0, 0.5, 80) - 2 * (np.arange(80) >= 20), []
    for year in np.repeat(range(20), 150):
        pair = rng.choice(20 + 3 * year, 2, replace=False)
        rows.append((int(year), *pair[np.argsort(-scores[pair] - rng.gumbel(size=2))].tolist()))
    history = learnt(pl.DataFrame(rows, ["year", "winner", "loser"], orient="row"), "year")
    assert history.settings["newcomer"] < -1
    with pytest.warns(pk.PlackettWarning, match="Took 1 newcomer to start as newcomers do"):
        chances = history.forecast(pl.DataFrame({"left": [999], "right": [0], "year": [20]}))
    assert chances["win"][0] == pytest.approx(expit(-2 - scores[0]), abs=0.1)


def test_ties_that_stand_for_an_unknown_order_leave_the_settings_alone():
    whole, coarse = (
        learnt(races(30, 5, coarse=coarse), ties="unordered").settings for coarse in (0, 0.3)
    )
    for name in ("drift", "initial_sd"):
        assert coarse[name] == pytest.approx(whole[name], rel=0.25)


def test_a_weight_counts_as_copies():
    frame = matches(drift=2)
    copies, weighted = learnt(pl.concat([frame] * 3)), learnt(frame.with_columns(weight=3))
    assert weighted.settings["drift"] == pytest.approx(copies.settings["drift"], rel=0.1)


@pytest.mark.parametrize(
    ("step", "horizon"), [("1h", "1 hour"), ("1d", "1 day"), ("1w", "1 week"), ("4y", "1 year")]
)
def test_the_horizon_suits_the_span(step, horizon):
    count, unit = int(step[0]), step[1]
    numbers = (pl.col("date").rank("dense") * count).cast(pl.String) + unit
    frame = matches(drift=3).with_columns(date=pl.datetime(1920, 1, 5).dt.offset_by(numbers))
    settings = learnt(frame).settings
    assert (settings["horizon"], settings["changes"]) == (horizon, True)


def test_a_horizon_of_the_next_match_still_finds_the_drift():
    # Matches are 30 days apart, so both horizons make the same forecasts.
    short, usual = (learnt(matches(drift=2), horizon=span).settings for span in ("1s", "30d"))
    assert short["drift"] == pytest.approx(usual["drift"], rel=0.3)


def test_what_is_given_is_kept_and_nothing_is_added():
    frame = matches(drift=2)
    assert learnt(frame, horizon="2mo").settings["horizon"] == "2 months"
    assert learnt(frame, initial_sd=0.4).settings["initial_sd"] == 0.4
    settings = learnt(frame, drift=0.2).settings
    assert {name for name, value in settings.items() if value} == {"changes", "drift", "initial_sd"}


def test_threads_change_no_bit():
    one, two = (learnt(races(), effects="car", threads=count).to_dict() for count in (1, 2))
    assert one == two


def weekly_votes(seed, votes=60):
    """Scores stand still. Every other week a model arrives, and tends to be better."""
    rng, rows = np.random.default_rng(seed), []
    scores = list(rng.normal(0, 0.5, 4))
    for week in range(20):
        scores += [rng.normal(0.1 * week, 0.5)] if week and week % 2 else []
        for one, other in combinations(range(len(scores))[-8:], 2):
            wins = int(rng.binomial(votes, expit(scores[one] - scores[other])))
            rows += [(week, one, other, wins), (week, other, one, votes - wins)]
    return pl.DataFrame(rows, ["week", "winner", "loser", "weight"], orient="row")


def test_many_votes_on_a_newcomer_count_as_one_guess_at_its_score():
    rows = [(0, "a", "b", 10), (1, "a", "b", 30), (2, "a", "c", 200), (3, "b", "c", 120)]
    fitted = given(pl.DataFrame(rows, ["date", "winner", "loser", "weight"], orient="row"))._fitted
    events = events_of(fitted.timeline, fitted.settings.periods)
    assert np.add.reduceat(events.shares, events.periods[:-1]) == pytest.approx([10, 30, 20, 60])
    settings = learnt(weekly_votes(0), "week").settings
    assert settings["initial_sd"] < 3 and settings["evidence"] < 3
