import datetime
import json
import math
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.optimize import minimize

import plackett as pk
from tests.api.with_covariates import MODELS, assert_same_fit, long_frame, names, pairs_frame
from tests.models import plain

SCORES = np.linspace(-0.6, 0.6, 4)
FEATURES = pl.DataFrame({"item": names(4), "size": [0, 10, 20, 30], "odd": [0, 1, 0, 1]})


def grouped(*frames):
    return pl.concat(
        frame.with_columns(pl.col("^ranking$") + 100_000 * group, season=group)
        for group, frame in enumerate(frames)
    )


def group(seed, model="luce", **options):
    return long_frame(seed, model, **({"scores": SCORES, "slopes": {}} | options))


def fit_by(frame, **options):
    return pk.fit_by(pk.read(frame), "season", **options)


def messages(result, code):
    return " ".join(note.message for note in result.notes if note.code == code)


def duels(*rows):
    """Rows of a season, two items, and each one's wins."""
    results = [(s, a, b, w) for s, a, b, w, _ in rows] + [(s, b, a, w) for s, a, b, _, w in rows]
    return pl.DataFrame(results, ["season", "winner", "loser", "count"], orient="row")


def test_each_group_is_fitted_as_if_alone():
    frames = [group(0), group(1, scores=SCORES[:3])]
    found = fit_by(grouped(*frames), covariates="length", cluster="panel")
    assert list(found.fits) == [0, 1]
    assert found.converged
    for fit, frame in zip(found.fits.values(), frames, strict=True):
        assert_same_fit(fit, pk.fit(pk.read(frame), covariates="length", cluster="panel"))
    assert found.table().columns == ["group", *found.fits[0].table().columns]
    assert found.table()["group"].to_list() == [0, 0, 0, 0, 1, 1, 1]


def test_two_items_give_the_g_test_of_a_table():
    test = fit_by(duels((1, "a", "b", 30, 10), (2, "a", "b", 20, 25), (3, "a", "b", 9, 9))).test
    peer = stats.chi2_contingency([[30, 10], [20, 25], [9, 9]], lambda_="log-likelihood")
    assert (test.kind, test.df, test.denominator_df) == ("likelihood-ratio", 2, None)
    assert (test.statistic, test.p_value) == pytest.approx((peer.statistic, peer.pvalue))


@pytest.mark.parametrize("options", [{}, {"method": "mm"}, {"features": FEATURES}])
def test_without_ties_the_null_is_the_pooled_fit(options):
    frame = grouped(group(0), group(1, scores=SCORES[:3] * 2), group(2))
    found = fit_by(frame, **options)
    apart = sum(fit.log_likelihood for fit in found.fits.values())
    pooled = pk.fit(pk.read(frame), **options).log_likelihood
    assert found.test.statistic == pytest.approx(2 * (apart - pooled), rel=1e-6)
    assert found.test.df == (4 if "features" in options else 5)


def test_the_null_keeps_each_group_its_level_and_slopes():
    frames = [group(seed, "geometric", count=30, ties=-1 + seed) for seed in (0, 1)]
    found = fit_by(grouped(*frames), covariates="bold")
    parts = [pk.read(frame) for frame in frames]

    def loss(point):
        total = 0.0
        for part, (level, slope) in zip(parts, point[3:].reshape(2, 2), strict=True):
            arrays, bold = part._arrays, part._columns.values("bold", "").to_numpy()
            eta = np.append(0, point[:3])[arrays.entries] + level + slope * bold
            own = type(arrays)(
                len(eta),
                arrays.offsets,
                np.arange(len(eta)),
                arrays.marks,
                arrays.unlisted,
                arrays.weights,
            )
            total -= plain.geometric_terms(own, eta).sum()
        return total

    apart = sum(fit.log_likelihood for fit in found.fits.values())
    assert found.test.statistic == pytest.approx(
        2 * (apart + minimize(loss, np.zeros(7)).fun), 1e-5
    )
    assert found.test.df == 3


@pytest.mark.parametrize(
    ("rows", "df"),
    [
        ([(1, "a", "b"), (1, "c", "d"), (2, "a", "b"), (2, "c", "d")], 2),
        ([(1, "a", "b"), (1, "c", "d"), (2, "a", "b"), (2, "b", "c"), (2, "c", "d")], 2),
        ([(1, "a", "b"), (1, "c", "d"), (2, "a", "c"), (2, "b", "d")], 1),
        ([(1, "a", "b"), (2, "b", "c"), (3, "c", "a")], 1),
        ([(1, "a", "b"), (1, "b", "x"), (2, "a", "b"), (2, "b", "y")], 1),
        ([(1, "a", "b"), (2, "b", "c")], None),
        ([(1, "a", "b"), (2, "c", "d")], None),
    ],
)
def test_degrees_of_freedom_count_the_gaps_seen_twice(rows, df):
    frame = duels(*((*row, 20 + 7 * at, 30) for at, row in enumerate(rows)))
    found = fit_by(frame)
    assert (found.test and found.test.df) == df
    if df:
        apart = sum(fit.log_likelihood for fit in found.fits.values())
        pooled = pk.fit(pk.read(frame)).log_likelihood
        assert found.test.statistic == pytest.approx(2 * (apart - pooled), abs=1e-8)


@pytest.mark.parametrize("options", [{}, {"cluster": "panel"}, {"features": FEATURES}])
@pytest.mark.parametrize("model", MODELS[1:])
def test_groups_that_differ_only_in_ties_and_slopes_do_not_rank_differently(model, options):
    def p_value(scores):
        one = group(0, model, count=3000, ties=-2.5, slopes={"bold": 1})
        other = group(1, model, count=3000, ties=0, slopes={"bold": -1}, scores=scores)
        return fit_by(grouped(one, other), model=model, covariates="bold", **options).test.p_value

    assert p_value(SCORES) > 0.01
    assert p_value(SCORES * 2) < 1e-4


def dependent(seed, season, *, clusters, crossed, count=480, spread=0.5):
    """Each cluster has tastes of its own; crossed clusters have the same tastes in every group."""
    tastes = np.random.default_rng([seed, 0 if crossed else season]).normal(
        0, spread, (clusters, 4)
    )
    panel = np.arange(count) % clusters
    frame = group([seed, season, 1], scores=SCORES + tastes[panel], count=count)
    return frame.with_columns(
        panel=pl.col("ranking") % clusters + (0 if crossed else 1000 * season)
    )


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda seed, g: group([seed, g], "davidson", ties=-g, size=2), {}),
        (lambda seed, g: group([seed, g], count=150, size=4), {"method": "full-breaking"}),
        (lambda seed, g: dependent(seed, g, clusters=12, crossed=True), {"cluster": "panel"}),
        (
            lambda seed, g: dependent(seed, g, clusters=12 + 28 * g, crossed=False),
            {"cluster": "panel"},
        ),
    ],
    ids=["ties", "breaking", "crossed", "nested"],
)
def test_p_values_are_uniform_when_the_scores_are_equal(make, options):
    runs = 60
    found = [fit_by(grouped(make(s, 0), make(s, 1)), **options).test.p_value for s in range(runs)]
    assert stats.kstest(found, "uniform").pvalue > 0.01
    assert np.mean(np.array(found) < 0.05) < 0.05 + 3 * math.sqrt(0.05 * 0.95 / runs)


def test_with_equal_crossed_clusters_the_wald_test_is_the_paired_t_test():
    rng = np.random.default_rng(0)
    wins = rng.integers(2, 18, (2, 15))
    frame = pl.concat(
        duels((season, "a", "b", int(count), 20 - int(count))).with_columns(panel=panel)
        for (season, panel), count in np.ndenumerate(wins)
    )
    test, shares = fit_by(frame, cluster="panel").test, wins.mean(axis=1, keepdims=True) / 20
    linear = np.log(shares / (1 - shares)) + (wins / 20 - shares) / (shares * (1 - shares))
    peer = stats.ttest_rel(*linear)
    assert (test.kind, test.df) == ("wald", 1)
    assert (test.statistic, test.denominator_df, test.p_value) == pytest.approx(
        (peer.statistic**2, 14, peer.pvalue)
    )


def test_clusters_are_matched_across_groups_when_rows_are_left_out():
    frame = grouped(*(dependent(0, season, clusters=20, crossed=True) for season in (0, 1)))
    gone = (pl.col("season") == 0) & (pl.col("panel") < 3)
    zeroed = fit_by(frame.with_columns(weight=1 - gone), cluster="panel").test
    assert zeroed.statistic == pytest.approx(
        fit_by(frame.filter(~gone), cluster="panel").test.statistic
    )


def test_unlisted_tails_give_the_test_of_listed_ones():
    frame = grouped(*(group(seed, size=4, top=2) for seed in (0, 1)))
    short = pk.read(frame.filter(pl.col("rank") != "DNF"), unlisted="below")
    for options in ({}, {"cluster": "panel"}):
        found, expected = pk.fit_by(short, "season", **options), fit_by(frame, **options)
        assert found.test.p_value == pytest.approx(expected.test.p_value)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"prior": "normal:2"}, "a prior pulls the estimates of every group"),
        ({"bound": 2}, "--bound"),
        ({"features": FEATURES, "residual": 1}, "--residual"),
        ({"method": "spectral", "errors": "none"}, "spectral"),
        ({"cluster": "few"}, "too few clusters"),
        ({"cluster": "uneven"}, "too few clusters"),
        ({"max_iterations": 1}, "did not converge"),
    ],
)
def test_the_test_is_withheld_with_a_reason(options, reason):
    frame = grouped(group(0), group(1)).with_columns(
        few=pl.col("panel") % 5, uneven=pl.col("panel").clip(0, 25)
    )
    found = fit_by(frame, **options)
    assert found.test is None
    assert reason in messages(found, "test-withheld")
    assert found.converged == ("max_iterations" not in options)


def test_an_automatic_prior_withholds_the_test_and_names_the_group():
    with pytest.warns(pk.PlackettWarning) as caught:
        found = fit_by(duels(("dry", "a", "b", 5, 3), ("wet", "a", "b", 4, 0)))
    assert found.test is None
    assert 'Where season is "wet"' in messages(found, "no-maximum")
    assert 'estimates of "wet"' in str(caught[-1].message)


def test_thin_data_gets_a_warning():
    thin = [group(seed, scores=np.zeros(40), count=120, size=4) for seed in range(4)]
    assert messages(fit_by(grouped(*thin), by_component=True), "rough-test")
    assert not messages(fit_by(grouped(group(0), group(1))), "rough-test")


def test_the_model_is_chosen_once():
    found = fit_by(grouped(pairs_frame(0), pairs_frame(1, "davidson")))
    assert [fit.model for fit in found.fits.values()] == ["davidson"] * 2
    assert messages(found, "model").count("Took") == 1
    assert found.test.df == 5


def test_a_group_on_neutral_ground_has_no_order_effect():
    frame = grouped(pairs_frame(0), pairs_frame(1)).with_columns(neutral=pl.col("season") == 1)
    found = fit_by(frame, order_effect=True, neutral="neutral")
    assert [list(fit.coefficients) for fit in found.fits.values()] == [["order_effect"], []]
    assert 'season is "1"' in messages(found, "all-neutral")
    assert found.test.df == 5


def test_a_group_too_small_to_fit_is_named_and_the_rest_go_on():
    found = fit_by(grouped(group(0), group(1, count=1), group(2)), covariates="length")
    assert list(found.fits) == [0, 2]
    assert 'season is "1"' in messages(found, "group-not-fitted")
    assert found.test.df == 3
    assert found.table()["group"].unique().sort().to_list() == [0, 2]


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        ({"season": pl.col("bold")}, {}, "unlike the rest of its ranking"),
        ({"length": pl.when(season=0).then("length")}, {"covariates": "length"}, "has no value"),
        ({"panel": pl.when(season=0).then("panel")}, {"cluster": "panel"}, "has no value"),
        ({}, {"features": FEATURES.head(3)}, "no row for"),
        ({}, {"cluster": "season"}, "no group can be fitted.*one cluster"),
        ({}, {"model": "probit"}, "--model"),
    ],
)
def test_a_fault_of_the_input_is_not_blamed_on_a_group(change, options, expected):
    frame = grouped(group(0), group(1, scores=SCORES[:3] if "features" in options else SCORES))
    with pytest.raises(pk.PlackettError, match=expected):
        fit_by(frame.with_columns(**change), **options)


def test_blanks_are_a_group_of_their_own():
    frame = grouped(group(0), group(1), group(2))
    found = fit_by(frame.with_columns(pl.col("season").replace({0: 10, 1: None})))
    assert list(found.fits) == ["2", "10", "(blank)"]
    assert_same_fit(found.fits["(blank)"], fit_by(frame).fits[1])
    assert "no season" in messages(found, "blank-group")


@pytest.mark.parametrize(
    ("step", "labels"),
    [("Y", ["2020", "2021"]), ("Q", ["2020Q1", "2021Q1"]), ("M", ["2020-01", "2021-01"])],
)
def test_pandas_periods_are_labelled_as_pandas_prints_them(tmp_path, step, labels):
    frame = grouped(group(0), group(1)).with_columns(season=pl.date(2020 + pl.col("season"), 1, 1))
    frame = frame.to_pandas()
    frame["season"] = frame["season"].dt.to_period(step)
    frame.to_parquet(tmp_path / "games.parquet")
    assert list(fit_by(frame).fits) == list(fit_by(tmp_path / "games.parquet").fits) == labels


def test_an_unknown_option_is_an_error():
    with pytest.raises(TypeError, match="modle"):
        fit_by(grouped(group(0)), modle="luce")


def test_dates_stay_dates_in_the_table_and_become_text_in_json():
    frame = grouped(group(0), group(1)).with_columns(season=pl.date(2020 + pl.col("season"), 1, 1))
    found = fit_by(frame)
    assert found.table()["group"][0] == next(iter(found.fits)) == datetime.date(2020, 1, 1)
    assert pickle.loads(pickle.dumps(found)).table().equals(found.table())
    assert json.loads(json.dumps(found.to_dict()))["groups"][1]["group"] == "2021-01-01"


def test_the_command_line(cli, tmp_path):
    path = tmp_path / "votes.csv"
    frame = grouped(pairs_frame(0), pairs_frame(1)).with_columns(pl.col("season") + 9)
    frame.write_csv(path)
    found = json.loads(
        cli("fit", path, "--by", "Season", "--order-effect", "--format", "json").stdout
    )
    assert [one["group"] for one in found["groups"]] == ["9", "10"]
    assert found["test"]["p_value"] == pytest.approx(fit_by(frame, order_effect=True).test.p_value)
    shown = cli("fit", path, "--by", "season", "--order-effect")
    assert shown.stdout.count("order_effect") == 2
    assert "likelihood ratio" in shown.stderr


def test_one_group_spelt_two_ways_is_named():
    topics = pl.col("panel").mod(3).replace_strict({0: "Math", 1: "math", 2: "code"})
    found = pk.fit_by(pk.read(long_frame(0).with_columns(topic=topics)), "topic")
    (note,) = [note for note in found.notes if note.code == "similar-groups"]
    assert '"Math" and "math".' in note.message
