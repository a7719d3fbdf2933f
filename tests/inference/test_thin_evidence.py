"""Where the sandwich and the bootstrap would collapse, and the units that errors are taken over."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import plackett as pk
from benchmarks import pools
from benchmarks.coverage_study import false_differences
from plackett.inference.covariance import curvature, forms
from tests.examples import codes, column, message, simulated

KINDS = [
    {"errors": "robust"},
    {"errors": "bootstrap", "replicates": 50},
    {"method": "full-breaking"},
]


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize("links", [1, 3])
def test_a_thin_bridge_keeps_its_error(links, options, is_large, monkeypatch):
    for module in (curvature, forms) if is_large else ():
        monkeypatch.setattr(module, "MAX_DENSE", 5)
    for seed in range(4):
        data = pk.read(pools.thin_bridge(seed, links)[1])
        result = pk.fit(data, **options)
        assert result.contrast(0, 6).se > 0.8 * pk.fit(data).contrast(0, 6).se
        assert "model-errors-kept" in codes(result)


def test_a_coefficient_that_few_rankings_show_keeps_its_error():
    rng = np.random.default_rng(0)
    winners = rng.choice(["left", "right"], 400).tolist()
    rare = [1.0, 1.0, *[0.0] * 398]
    winners[:2] = "left", "right"
    frame = pl.DataFrame({"left": "a", "right": "b", "winner": winners, "x_a": rare, "x_b": 0.0})
    data = pk.read(frame.with_columns(rater=pl.max_horizontal(pl.int_range(400), 1)))
    robust, own = (
        pk.fit(data, covariates="x", **o) for o in ({"cluster": "rater", "errors": "robust"}, {})
    )
    assert robust.coefficients["x"]["se"] >= 0.999 * own.coefficients["x"]["se"]


def test_a_driver_of_one_race_is_no_surer_under_full_breaking(shared):
    races = pk.read(shared / "data/nascar-83.csv")
    broken, whole = pk.fit(races, method="full-breaking"), pk.fit(races)
    once = column(whole, "n") == 1
    assert (column(broken, "se")[once] > column(whole, "se")[once]).all()


def rated(n_rows=3000, seed=0):
    """Two items, with raters and prompts that each lean their own way."""
    rng = np.random.default_rng(seed)
    raters, prompts = rng.integers(60, size=n_rows), rng.integers(50, size=n_rows)
    won = rng.logistic(size=n_rows) < rng.normal(size=60)[raters] + rng.normal(size=50)[prompts]
    winners = np.where(won, "left", "right")
    return pl.DataFrame(
        {"left": "a", "right": "b", "winner": winners, "rater": raters, "prompt": prompts}
    )


def gap_variance(frame, *by, corrected=False):
    """The textbook sandwich of two items' gap."""
    won = pl.col("winner") == "left"
    sums = (
        frame.with_columns(residual=won - won.mean())
        .group_by(by)
        .agg(pl.col("residual").sum(), pl.len())
    )
    share = frame.select(won.mean()).item()
    residuals = sums["residual"] / (1 - corrected * sums["len"] / len(frame))
    return (residuals**2).sum() / (len(frame) * share * (1 - share)) ** 2


@pytest.mark.parametrize("cluster", ["rater,prompt", ["rater", "prompt"]])
def test_two_ways_add_up(cluster):
    frame = rated()
    each = [gap_variance(frame, *by) for by in (["rater"], ["prompt"], ["rater", "prompt"])]
    result = pk.fit(pk.read(frame), cluster=cluster, errors="robust")
    assert result.contrast("a", "b").se ** 2 == pytest.approx(each[0] + each[1] - each[2])
    assert "model-errors-kept" not in codes(result)


def test_what_cannot_take_two_ways_says_so():
    data = pk.read(rated().with_columns(half=pl.col("rater") % 2), cluster="rater,prompt")
    for refused in (lambda: pk.fit(data, errors="bootstrap"), lambda: pk.compare(data)):
        with pytest.raises(pk.PlackettError, match="one column"):
            refused()
    with pytest.raises(pk.PlackettError, match="one column, or two"):
        pk.fit(data, cluster="rater,prompt,half")
    assert "names two" in message(pk.fit_by(data, "half"), "test-withheld")


def test_a_column_with_a_comma_in_its_name_is_one_way():
    data = pk.read(rated().rename({"rater": "who, exactly"}))
    assert "60 clusters" in message(pk.fit(data, cluster="who, exactly"), "clusters")


def test_unequal_clusters_get_the_correction_and_students_t(tmp_path):
    frame = rated().with_columns(pl.col("rater").clip(20))
    shares = frame["rater"].value_counts()["count"] / len(frame)
    result = pk.fit(pk.read(frame), cluster="rater")
    result.save(tmp_path / "fit")
    for gap in (result.contrast("a", "b"), pk.load(tmp_path / "fit").contrast("a", "b")):
        assert gap.se**2 == pytest.approx(gap_variance(frame, "rater", corrected=True))
        quantile = stats.t.ppf(0.975, 1 / (shares**2).sum() - 1)
        assert gap.upper - gap.estimate == pytest.approx(quantile * gap.se)
    assert "so unequal" in message(result, "few-clusters")


def test_an_item_that_two_raters_saw_is_named():
    frame = rated().with_columns(
        right=pl.when(pl.col("rater") < 2).then(pl.lit("c")).otherwise("right")
    )
    result = pk.fit(pk.read(frame), cluster="rater")
    with pytest.warns(pk.PlackettWarning, match="too narrow: c"):
        result.table()


@pytest.mark.parametrize(("bridging", "is_thin"), [(1, True), (3, True), (40, False)])
def test_a_link_that_few_raters_made_is_named(bridging, is_thin):
    rng = np.random.default_rng(0)
    rows = [
        (*(3 * (rater % 2) + rng.permutation(3)[:2]), rater)
        for rater in range(200)
        for _ in range(30)
    ]
    rows += [
        (*rng.permutation(rng.integers([0, 3], [3, 6])), rater)
        for rater in range(bridging)
        for _ in range(100)
    ]
    frame = pl.DataFrame(np.array(rows), ["winner", "loser", "rater"], orient="row")
    result = pk.fit(pk.read(frame), cluster="rater")
    result.table()
    assert (
        any(note.warning and "very few clusters" in note.message for note in result.notes)
        == is_thin
    )


def test_a_newcomer_leaves_the_errors_of_halved_ties_alone(shared):
    votes = pl.read_csv(shared / "data/llmfao.csv").select("left", "right", "winner")
    more = pl.concat(
        [votes, votes.head(1).with_columns(right=pl.lit("new"), winner=pl.lit("left"))]
    )
    before, after = (pk.fit(pk.read(frame), ties="half") for frame in (votes, more))
    for pair in zip(before.items, before.items[1:], strict=False):
        assert after.contrast(*pair).se == pytest.approx(before.contrast(*pair).se, rel=0.03)


def test_the_scale_of_sampling_weights_means_nothing():
    tables = [
        pk.fit(pk.read(pools.weighted_survey(0, mean)[1], survey_weight="weight")).table()
        for mean in (1, 1000)
    ]
    np.testing.assert_allclose(*tables, rtol=1e-9)
    counted = pk.fit(pk.read(pools.weighted_survey(0)[1], weight="weight")).table()
    assert tables[0]["se"].mean() > 1.3 * counted["se"].mean()


def test_alike_groups_of_a_survey_seldom_differ():
    assert false_differences(60) < 0.15


@pytest.mark.parametrize(
    ("name", "weights", "is_doubtful"),
    [
        ("weight", [0.8, 1.2], True),
        ("weight", [600_000, 400_000], True),
        ("weight", [2, 1300], True),
        ("weight", [3, 12], False),
        ("count", [600_000, 400_000], False),
    ],
)
def test_recognised_weights_that_do_not_look_like_counts(name, weights, is_doubtful):
    frame = pl.DataFrame({"winner": ["a", "b"], "loser": ["b", "a"], name: weights})
    assert ("doubtful-weights" in codes(pk.read(frame))) == is_doubtful
    assert "doubtful-weights" not in codes(pk.read(frame, weight=name))


def test_what_cannot_honour_sampling_weights_refuses():
    frame = pools.weighted_survey(0)[1]
    data = pk.read(frame, survey_weight="weight")
    for refused in (
        lambda: pk.sample(data),
        lambda: pk.fit(data, errors="model"),
        lambda: pk.read(frame, survey_weight="weight", weight="rank"),
    ):
        with pytest.raises(pk.PlackettError, match="--survey-weight"):
            refused()


def test_ample_evidence_gets_the_plain_sandwich():
    result = pk.fit(simulated(10, 3, 1000), errors="robust")
    result.table()
    assert "model-errors-kept" not in codes(result)


def test_halved_ties_are_not_coin_tosses(shared):
    votes = pk.read(shared / "data/llmfao.csv")
    half, tossed, clustered = (
        column(pk.fit(votes, ties="half", **options), "se")
        for options in ({}, {"errors": "model"}, {"cluster": "worker"})
    )
    assert 0.7 < np.mean(half / tossed) < 0.85
    assert (clustered >= half * (1 - 1e-9)).all() and np.mean(clustered > 1.01 * half) > 0.5


def test_nothing_but_halved_ties_leaves_an_error():
    data = pk.Rankings.from_orderings([[{"a", "b"}]], weights=[10])
    assert pk.fit(data, ties="half").contrast("a", "b").se > 0.1
