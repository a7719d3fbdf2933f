"""Teams and effects against a dense fit that shares no code with the product's."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import plackett as pk
from plackett.estimation import spreads
from plackett.inference.covariance import curvature, forms, reported

MODELS = ["luce", "geometric", "geometric-reverse", "davidson"]


def races(seed=0, count=60, ties=False):
    """Three or four teams of one to three players, each team with a car, on two surfaces."""
    rng, rows = np.random.default_rng(seed), []
    skill, cars = rng.normal(0, 0.6, 12), rng.normal(0, 0.8, 5)
    for race in range(count):
        players, surface = iter(rng.permutation(12)), "wet" if rng.random() < 0.5 else "dry"
        for team, car in enumerate(rng.permutation(5)[: rng.integers(3, 5)]):
            members, grid = [next(players) for _ in range(rng.integers(1, 4))], rng.normal()
            result = skill[members].sum() + cars[car] + 0.4 * grid + rng.gumbel()
            result = round(result) if ties else result
            rows += [
                (race, team, f"p{m:02}", f"c{car}", surface, grid, result, race % 15)
                for m in members
            ]
    names = ["race", "team", "player", "car", "surface", "grid", "score", "venue"]
    return pl.DataFrame(rows, schema=names, orient="row")


def read(frame, **options):
    return pk.read(frame, team="team", **options)


def design(frame, mean=False):
    """For each race, a row for each team, best first: players, cars, then players by surface."""
    blocks = []
    for race in frame.sort("race", "score", descending=[False, True]).partition_by("race"):
        rows = []
        for team in race.partition_by("team"):
            row, players = np.zeros(41), np.array([int(name[1:]) for name in team["player"]])
            share = 1 / len(players) if mean else 1
            row[players], row[12 + int(team["car"][0][1])] = share, 1
            row[17 + 2 * players + (team["surface"][0] == "wet")] = share
            rows.append(row)
        blocks.append(np.array(rows))
    return blocks


def dense_fit(blocks, sds):
    """The mode, its covariance and Laplace's log marginal likelihood."""
    precision, mode = np.asarray(sds, float) ** -2, np.zeros(blocks[0].shape[1])
    for _ in range(12):
        value, gradient, matrix = -precision @ mode**2 / 2, -precision * mode, np.diag(precision)
        for rest in (block[start:] for block in blocks for start in range(len(block) - 1)):
            chances = np.exp(rest @ mode) / np.exp(rest @ mode).sum()
            centred = rest - chances @ rest
            value, gradient = value + np.log(chances[0]), gradient + centred[0]
            matrix = matrix + centred.T * chances @ centred
        mode = mode + np.linalg.solve(matrix, gradient)
    marginal = value + (np.log(precision).sum() - np.linalg.slogdet(matrix)[1]) / 2
    return mode, np.linalg.inv(matrix), marginal


def assert_board(table, rows, mode, covariance):
    rows, table = rows - rows.mean(axis=0), table.sort("item")
    np.testing.assert_allclose(table["score"], rows @ mode, atol=1e-7)
    np.testing.assert_allclose(table["se"], np.sqrt(np.diag(rows @ covariance @ rows.T)), atol=1e-7)


@pytest.mark.parametrize("team_score", ["sum", "mean"])
def test_every_board_equals_a_dense_fit_and_its_inverse(team_score):
    frame, unit = races(), np.eye(41)
    fit = pk.fit(read(frame), effects="car,item:surface", prior="normal:0.7", team_score=team_score)
    mode, covariance, _ = dense_fit(design(frame, team_score == "mean"), np.full(41, 0.7))
    assert_board(fit.table(), unit[:12], mode, covariance)
    assert_board(fit.effects("car").table(), unit[12:17], mode, covariance)
    assert_board(fit.table(within={"Surface": "WET"}), unit[:12] + unit[18::2], mode, covariance)
    dry = fit.effects("surface:item").table().filter(pl.col("item").str.ends_with(":dry"))
    assert_board(dry, unit[17::2], mode, covariance)
    gap = unit[12] - unit[15]
    found = fit.effects("car").contrast("c0", "c3")
    assert (found.estimate, found.se**2) == pytest.approx((gap @ mode, gap @ covariance @ gap))


def test_the_spreads_maximise_the_dense_marginal_likelihood():
    frame = races(count=50)
    blocks = [block[:, :17] for block in design(frame)]
    best = minimize(
        lambda logs: -dense_fit(blocks, np.repeat(np.exp(logs), [12, 5]))[2], [-0.5, -0.5], tol=1e-6
    )
    fit = pk.fit(read(frame), effects="car")
    assert fit.prior == "learn"
    assert list(fit.spreads.values()) == pytest.approx(np.exp(best.x), rel=1e-4)


def games(seed, n_items=60, count=240, sd=1.0):
    rng = np.random.default_rng(seed)
    truth, pairs = rng.normal(0, sd, n_items), rng.random((count, n_items)).argsort()[:, :2]
    won = rng.random(count) < expit(truth[pairs] @ [1, -1])
    return truth, np.where(won[:, None], pairs, pairs[:, ::-1])


def test_a_plain_fit_learns_the_same_spread_and_is_then_the_fit_under_it():
    _, pairs = games(1, n_items=20, count=400)
    data, blocks = pk.Rankings.from_orderings(pairs), list(np.eye(20)[pairs])
    best = minimize(lambda log: -dense_fit(blocks, np.full(20, np.exp(log[0])))[2], [0], tol=1e-6)
    fit = pk.fit(data, prior="learn")
    assert fit.spreads == {"item": pytest.approx(np.exp(best.x[0]), rel=1e-4)}
    given = pk.fit(data, prior=f"normal:{fit.spreads['item']}")
    np.testing.assert_allclose(fit.table()["se"], given.table()["se"], atol=1e-8)
    assert given.spreads == {}


def test_probes_learn_what_exact_traces_do(monkeypatch):
    data = pk.Rankings.from_orderings(games(2, n_items=400, count=3000)[1])
    exact = pk.fit(data, prior="learn").spreads["item"]
    monkeypatch.setattr(spreads, "_MOST_EXACT", 0)
    assert pk.fit(data, prior="learn").spreads["item"] == pytest.approx(exact, rel=0.02)


def test_items_that_do_not_differ_keep_an_interval_that_covers():
    fit = pk.fit(pk.Rankings.from_orderings(games(3, sd=0)[1]), prior="learn")
    assert 0.05 < fit.spreads["item"] < 0.5 and fit.converged
    assert "unsure-spread" in [note.code for note in fit.notes]
    assert fit.table().select((pl.col("lower") < 0) & (pl.col("upper") > 0)).to_series().all()


def test_a_true_prior_is_not_said_to_pull_and_a_matched_pool_is():
    for seed in range(4):
        fit = pk.fit(pk.Rankings.from_orderings(games(seed, count=900, sd=0.5)[1]), prior="learn")
        assert "prior-pull" not in [note.code for note in fit.notes]
    rng, truth = np.random.default_rng(0), np.linspace(-3, 3, 300)
    first = rng.integers(290, size=9000)
    pairs = np.column_stack([first, first + rng.integers(1, 11, size=9000)])
    won = rng.random(9000) < expit(truth[pairs] @ [1, -1])
    with pytest.warns(pk.PlackettWarning, match="The prior learn moves the gap"):
        pk.fit(
            pk.Rankings.from_orderings(np.where(won[:, None], pairs, pairs[:, ::-1])), prior="learn"
        )


def test_partners_who_never_part_are_named_and_their_gap_is_the_priors():
    frame = pl.DataFrame(
        [("A", "B", "C", "D"), ("C", "E", "A", "B"), ("D", "E", "A", "B"), ("A", "B", "E", "C")]
        * 9,
        schema=["winner1", "winner2", "loser1", "loser2"],
        orient="row",
    )
    with pytest.warns(pk.PlackettWarning, match="never appear apart.*: A and B"):
        fit = pk.fit(pk.read(frame), prior="normal:1.5")
    assert fit.contrast("A", "B").se == pytest.approx(1.5 * 2**0.5)
    assert fit.table().filter("held")["item"].sort().to_list() == ["A", "B"]


def test_an_effect_that_its_items_never_leave_is_named():
    _, pairs = games(0, n_items=12)
    frame = pl.DataFrame({"winner": pairs[:, 0], "loser": pairs[:, 1]})
    frame = frame.with_columns(winner_club=pl.col("winner") % 3, loser_club=pl.col("loser") % 3)
    with pytest.warns(pk.PlackettWarning, match='3 of the 3 values of "club"'):
        pk.fit(pk.read(frame), effects="club")


def test_an_advantage_of_numbers_is_pointed_out_and_a_covariate_takes_it():
    frame = races(count=150).with_columns(size=pl.len().over("race", "team"))
    data = read(frame.with_columns(pl.col("score") + 3 * pl.col("size")))
    with pytest.warns(pk.PlackettWarning, match="Larger teams do better"):
        pk.fit(data)
    assert "team-sizes" not in [note.code for note in pk.fit(data, covariates="size").notes]


@pytest.mark.parametrize("model", MODELS)
def test_singles_under_a_given_prior_are_the_plain_fit(model):
    frame = races(ties=model != "luce").unique(["race", "team"], keep="first", maintain_order=True)
    options = {"model": model, "prior": "normal:0.8", "covariates": "grid"}
    summed, plain = pk.fit(read(frame), **options), pk.fit(pk.read(frame), **options)
    for column in ("score", "se", *["theta"] * model.startswith("geo")):
        np.testing.assert_allclose(summed.table()[column], plain.table()[column], atol=1e-7)
    assert summed.coefficients["grid"] == pytest.approx(plain.coefficients["grid"])


def test_weights_are_copies():
    frame = races(count=30).with_columns(weight=pl.col("race") % 3)
    copies = [
        frame.filter(pl.col("weight") > k).with_columns(pl.col("race") + 99 * k) for k in (0, 1)
    ]
    one, other = (pk.fit(read(f), effects="car") for f in (frame, pl.concat(copies).drop("weight")))
    assert one.spreads == pytest.approx(other.spreads, rel=1e-4)
    np.testing.assert_allclose(one.table()["se"], other.table()["se"], rtol=1e-4)


def test_ballots_take_an_effect_as_if_their_tails_were_listed():
    rng = np.random.default_rng(0)
    rows = [
        (b, "NS"[b % 2], "ABCD"[i], r)
        for b in range(40)
        for r, i in enumerate(rng.permutation(4), 1)
    ]
    frame = pl.DataFrame(rows, schema=["ranking", "region", "item", "rank"], orient="row")
    short = pk.read(frame.filter(pl.col("rank") < 3), unlisted="below")
    whole = pk.read(
        frame.with_columns(pl.when(pl.col("rank") < 3).then("rank")), non_finishers="below"
    )
    one, other = (pk.fit(d, effects="item:region", prior="normal:1") for d in (short, whole))
    for column in ("score", "se"):
        found = (fit.table(within={"region": "N"})[column] for fit in (one, other))
        np.testing.assert_allclose(*found, atol=1e-8)


@pytest.mark.parametrize(
    "date", ["{}-03-01", "1/3/{}", "{}0301", "1 March {}", "{}-03-01T10:00:00Z"]
)
def test_the_year_comes_from_a_date(date):
    frame = races(count=20).with_columns(date=pl.format(date, 2001 + pl.col("race") % 2))
    board = pk.fit(read(frame), effects="car:year", prior="normal:1").effects("car:year")
    assert board.items == tuple(f"c{car}:{year}" for car in range(5) for year in (2001, 2002))
    assert "2 components that never meet" in board.notes[0].message


def test_a_blank_adds_nothing_and_an_unseen_cell_has_its_prior():
    frame = races().with_columns(pl.when(pl.col("player") != "p03").then("surface"))
    fit = pk.fit(read(frame), effects="item:surface", prior="normal:0.5")
    assert "blank-effects" in [note.code for note in fit.notes]
    row = fit.table(within={"surface": "wet"}).row(by_predicate=pl.col("item") == "p03", named=True)
    assert row["n"] == 0 and row["se"] > 0.5 * 11 / 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effects": "surface"}, 'use "item:surface"'),
        ({"effects": "tyre"}, 'no column "tyre"'),
        ({"effects": "car,Car"}, "twice"),
        ({"effects": "car:"}, "joined by colons"),
        ({"effects": "car:year"}, 'nor one "date"'),
        ({"covariates": "car"}, "name it in --effects"),
        ({"prior": "links"}, "only a normal prior"),
        ({"bound": 3}, "--bound cannot be combined with teams"),
        ({"method": "mm"}, "--method cannot be combined with teams"),
    ],
)
def test_what_cannot_be_fitted_is_named(options, cause):
    with pytest.raises(pk.PlackettError, match=cause):
        pk.fit(read(races(count=5)), **options)


def test_what_needs_teams_or_cannot_take_them_says_so():
    with pytest.raises(pk.PlackettError, match="--team-score is for teams"):
        pk.fit(pk.Rankings.from_orderings([[1, 2]]), team_score="mean")
    with pytest.raises(pk.PlackettError, match="item:surface"):
        pk.fit_by(read(races(count=5)), "surface")


@pytest.fixture
def as_if_large(monkeypatch):
    for module in (curvature, forms, reported):
        monkeypatch.setattr(module, "MAX_DENSE", 5)


def answers(fit):
    boards = fit.table(), fit.effects("car").table(), fit.table(within={"surface": "dry"})
    chances = fit.forecast(races(1, 2).drop("score"), top=2).select("win", "top_2")
    return [
        *(board.sort("item").select("score", "se").to_numpy() for board in boards),
        chances.to_numpy(),
    ]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("cluster", [None, "venue"])
def test_small_large_and_saved_fits_agree(model, cluster, request, tmp_path):
    data = read(races(ties=model != "luce"))
    options = {
        "model": model,
        "effects": "car,item:surface",
        "covariates": "grid",
        "cluster": cluster,
    }
    small = pk.fit(data, **options)
    expected = answers(small)
    assert pickle.loads(pickle.dumps(small)).to_dict() == small.to_dict()
    request.getfixturevalue("as_if_large")
    pk.fit(data, **options).save(tmp_path / "large")
    for found, wanted in zip(answers(pk.load(tmp_path / "large")), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=0.01)


def test_the_bootstrap_check_and_compare_take_teams():
    data = read(races(ties=True))
    model, drawn = (
        pk.fit(data, effects="car", errors=e).effects("car") for e in ("model", "bootstrap")
    )
    np.testing.assert_allclose(drawn.table()["se"], model.table()["se"], rtol=0.3)
    assert set(pk.check(data).sizes) == {3, 4} and pk.check(data).n_items == 12
    bare, full = (pk.compare(data, models="geometric", effects=e, folds=3) for e in (None, "car"))
    assert full.table()["cv_log_likelihood"][0] > bare.table()["cv_log_likelihood"][0] + 5


def test_a_simulation_honours_teams_effects_and_covariates(tmp_path):
    options = {"effects": "car", "covariates": "grid"}
    fit = pk.fit(read(races()), **options)
    pk.write(pk.simulate(fit, read(races(5, 1500))), tmp_path / "drawn.csv")
    again = pk.fit(pk.read(tmp_path / "drawn.csv"), **options)
    for one, other in ((fit, again), (fit.effects("car"), again.effects("car"))):
        truth, found = (board.table().sort("item") for board in (one, other))
        assert ((found["score"] - truth["score"]).abs() < 4 * found["se"]).all()
        assert truth["score"].abs().max() > 6 * found["se"].max()  # Else zeros would pass.
    found = again.coefficients["grid"]
    assert found["estimate"] == pytest.approx(
        fit.coefficients["grid"]["estimate"], abs=3 * found["se"]
    )


def test_a_simulation_of_pairs_keeps_each_sides_covariate_and_home_ground():
    rng, (_, pairs) = np.random.default_rng(0), games(0, n_items=5, count=4000)
    pairs, rest = rng.permuted(pairs, axis=1), rng.normal(size=(2, 4000))
    won = rng.random(4000) < expit(0.6 + rest[0] - rest[1])
    frame = pl.DataFrame(
        {"home": pairs[:, 0], "away": pairs[:, 1], "home_rest": rest[0], "away_rest": rest[1]}
    )
    data = pk.read(frame.with_columns(winner=np.where(won, "home", "away")))
    options = {"covariates": "rest", "order_effect": True}
    again = pk.fit(pk.simulate(pk.fit(data, **options), data), **options)
    assert [each["estimate"] for each in again.coefficients.values()] == pytest.approx(
        [1, 0.6], abs=0.15
    )


def test_the_report_lists_each_effect_as_text(tmp_path):
    frame = races().with_columns(pl.col("car").replace("c1", "<b>c1"))
    pk.fit(read(frame), effects="car,item:surface").report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;c1" in page and "<b>c1" not in page and "surface: wet" in page


def test_one_slip_that_makes_an_effect_each_players_is_named():
    frame = races()
    row = frame.select(pl.struct("race", "team").is_duplicated()).to_series().arg_true()[0]
    assert "teams" not in [note.code for note in pk.fit(read(frame), effects="car").notes]
    slipped = frame.with_columns(frame["car"].clone().scatter(row, "other"))
    with pytest.warns(pk.PlackettWarning, match='"car" differs within 1 team, first in ranking 1'):
        pk.fit(read(slipped), effects="car")


def test_a_simulation_says_when_a_teams_players_play_alone():
    data = read(races())
    fit = pk.fit(data)
    with pytest.warns(pk.PlackettWarning, match="each item played alone"):
        pk.simulate(fit, [["p01", "p02"]])
    assert "held-equal" not in [note.code for note in pk.simulate(fit, data).notes]


def test_an_effect_has_its_own_rank_intervals_drawn():
    from matplotlib.figure import Figure

    cars = pk.fit(read(races()), effects="car").effects("car")
    ax = pk.plot.rank_intervals(cars, Figure().add_subplot())
    assert {label.get_text() for label in ax.get_yticklabels()} == set(cars.items)


def test_an_effect_of_each_side_is_not_dealt_to_unlisted_items():
    pairs = {"winner": list("ABC"), "loser": list("BCA")}
    frame = pl.DataFrame({**pairs, "winner_hand": list("LLR"), "loser_hand": list("LRL")})
    with pytest.raises(pk.PlackettError, match='neither side has no "hand"'):
        pk.fit(pk.read(frame, unlisted="below"), effects="hand")
