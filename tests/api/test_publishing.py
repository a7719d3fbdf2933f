"""The weekly round: a pattern of files, the diff from last week, and what to ask next."""

import html
import json
import re

import numpy as np
import polars as pl
import pytest

import plackett as pk
from benchmarks import pools
from plackett.planning.batches import next_batch
from tests.results.test_saved_fit import SAVED, within


@pytest.fixture(scope="module")
def votes():
    frame = pools.categories(0, n_items=10, n_categories=3, votes=900)[1]
    names = pl.format("m{}", "winner").alias("winner"), pl.format("m{}", "loser").alias("loser")
    return frame.with_columns(
        *names, judge=pl.int_range(pl.len()) % 30, sampled=1 + pl.col("category")
    )


@pytest.fixture
def weeks(votes, tmp_path):
    votes.write_csv(tmp_path / "all.csv")
    votes[:300].write_csv(tmp_path / "week1.csv")
    votes[300:600, ::-1].rename(str.upper).write_csv(tmp_path / "week2.csv", separator=";")
    votes[:0].write_csv(tmp_path / "week3.csv")
    votes[600:].write_parquet(tmp_path / "week4.parquet")
    return tmp_path / "week*", tmp_path / "all.csv"


@pytest.mark.parametrize(
    "use",
    [
        lambda source: pk.fit(pk.read(source), cluster="judge", anchor="m1"),
        lambda source: pk.fit(pk.read(source, cluster="judge", survey_weight="sampled")),
        lambda source: pk.fit(pk.read(source), effects="item:category"),
        lambda source: pk.fit(pk.read(source), method="spectral", replicates=20),
        lambda source: pk.fit_by(pk.read(source), "category"),
        lambda source: pk.reliability(pk.read(source), rater="judge"),
        lambda source: pk.check(pk.read(source)),
        lambda source: pk.design(given=pk.read(source), n_rankings=3),
    ],
)
def test_small_files_take_what_one_file_does(weeks, use):
    assert use(weeks[0]).table().cast({"item": pl.String}).equals(use(weeks[1]).table())


def test_files_of_teams_are_joined(tmp_path):
    games = pools.five_a_side(0, 20, 60)[1]
    for number in (0, 1):
        games[30 * number :][:30].write_csv(tmp_path / f"{number}.csv")
    found, wanted = (pk.fit(pk.read(source)) for source in (tmp_path / "*.csv", games))
    np.testing.assert_allclose(found.table()["score"], wanted.table()["score"], atol=1e-8)


def test_a_fault_names_its_file_and_line_and_rankings_of_one_name_are_not_run_together(tmp_path):
    (tmp_path / "a.csv").write_text("race,item,rank\n1,A,1\n1,B,2\n")
    (tmp_path / "b.csv").write_text("race,item,rank\n1,C,1\n1,D,2\n")
    with pytest.raises(
        pk.PlackettError, match=r"a.csv and .*b.csv hold a ranking of the same name"
    ):
        pk.check(pk.read(tmp_path / "*.csv"))
    (tmp_path / "b.csv").write_text("race,item,rank\n2,C,1\n2,D,maybe\n")
    with pytest.raises(pk.PlackettError, match=r"b.csv, line 3"):
        pk.check(pk.read(tmp_path / "*.csv"))


def pairs(*results):
    """Each is a winner, a loser and their wins."""
    orders = [order for a, b, _, _ in results for order in ([a, b], [b, a])]
    weights = [wins for result in results for wins in result[2:]]
    return pk.Rankings.from_orderings(orders, weights=weights)


OLD = pairs(("a", "b", 4, 1), ("b", "c", 2, 1), ("c", "retired", 3, 1))
NEW = pairs(("a", "b", 4, 1), ("b", "c", 1, 4), ("star", "a", 50, 1))


def test_a_diff_is_aligned_on_the_shared_items_or_the_anchor(tmp_path):
    table = pk.diff(pk.fit(OLD), pk.fit(NEW)).table().sort("item")
    assert table["status"].to_list() == ["kept"] * 3 + ["gone", "new"]
    np.testing.assert_allclose(table["change"][:3], np.log(8) * (np.array([0, 0, 1]) - 1 / 3))
    assert table["old_score"][2] - table["old_score"][3] == pytest.approx(np.log(3))
    assert table["old_rank"].to_list() == [1, 2, 3, 4, None]
    pk.fit(OLD, scale="share").save(tmp_path / "old")
    table = pk.diff(tmp_path / "old", pk.fit(NEW, anchor="b=1100", scale="elo")).table()
    assert table["item"][[0, -1]].to_list() == ["star", "retired"]
    changes = table.sort("item")["change"][:3]
    np.testing.assert_allclose(changes, [0, 0, 400 * np.log10(8)], atol=1e-6)


def test_components_that_join_are_each_aligned_and_unlike_fits_are_warned_of():
    apart = [("a", "b", 3, 1), ("x", "y", 1, 2)]
    old, new = pk.fit(pairs(*apart)), pk.fit(pairs(*apart, ("a", "x", 30, 1)))
    np.testing.assert_allclose(pk.diff(old, new).table()["change"], 0, atol=1e-8)
    with pytest.warns(pk.PlackettWarning, match="differ in --prior"):
        pk.diff(old, pk.fit(pairs(*apart), prior="normal:1"))
    with pytest.raises(pk.PlackettError, match="share no item"):
        pk.diff(pk.fit(pairs(apart[0])), pk.fit(pairs(apart[1])))


def test_the_command_prints_and_draws_a_diff(cli, tmp_path):
    for name, data in (("old", OLD), ("new", NEW)):
        pk.fit(data).save(tmp_path / name)
    result = cli("diff", tmp_path / "old", tmp_path / "new", "--plot", tmp_path / "moves.svg")
    assert "3 kept, 1 new, 1 gone" in result.stdout
    assert "retired" in (tmp_path / "moves.svg").read_text()


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("top", [None, 2])
def test_a_design_draws_only_from_those_named(votes, top, is_large, monkeypatch):
    monkeypatch.setattr(next_batch, "_MOST_DENSE_WORK", 0 if is_large else 1e9)
    retired = pl.DataFrame({"winner": ["x", "y"], "loser": ["y", "x"]})
    data, only = pk.read(pl.concat([votes[:, :2], retired])), ["m1", "m4", "m7", "fresh"]
    plan = pk.design(given=data, size=2, n_rankings=40, only=only, top=top)
    drawn = [item for members in plan.sets for item in members]
    assert set(drawn) <= set(only) and max(only, key=drawn.count) == "fresh"
    assert 0 < plan.predicted_rmse < 0.5


def test_a_sheet_of_pairs_is_read_back_as_votes(cli, votes, tmp_path):
    (tmp_path / "live.txt").write_text("m1\nm2\nm3\n")
    votes[:, :2].write_csv(tmp_path / "votes.csv")
    given = "--given", tmp_path / "votes.csv", "--only", tmp_path / "live.txt"
    result = cli("design", *given, "--as-pairs", "--n-rankings", 9, "-o", tmp_path / "next.csv")
    assert result.exit_code == 0, result.stderr
    sheet = pl.read_csv(tmp_path / "next.csv")
    assert sheet.columns == ["left", "right", "winner"] and sheet["winner"].null_count() == 9
    assert pk.read(sheet.with_columns(winner=pl.lit("left"))).items == ("m1", "m2", "m3")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"as_pairs": True, "size": 3}, "--size 2"),
        ({"only": ["m1", "m2"], "size": 3}, "--size"),
        ({"only": ["m1"], "size": 2}, "--only names only"),
        ({"only": ["m1", "m1"], "size": 2}, "--only: .* twice"),
        ({"only": ["p", "q"], "size": 2}, "names no item"),
        ({"only": ["m1", "m2"], "items": ["z"], "size": 2}, "--only lacks"),
        ({"only": ["m1", "m2"], "given": None, "items": 5}, "needs --given"),
    ],
)
def test_a_design_that_cannot_be_made_is_named(votes, options, cause):
    with pytest.raises(pk.PlackettError, match=cause):
        pk.design(**{"given": pk.read(votes[:, :2])} | options)


def test_groups_are_saved_whole_and_reported_side_by_side(cli, votes, tmp_path):
    named = pl.col("category").replace_strict({0: "chat", 1: "<b>code", 2: "maths"})
    votes.with_columns(named).write_csv(tmp_path / "votes.csv")
    files = "--save", tmp_path / "groups", "--report", tmp_path / "page.html"
    options = "--by", "category", "--anchor", "m1", "--title", "<i>Week 3", "--format", "json"
    result = cli("fit", tmp_path / "votes.csv", *options, *files)
    assert pk.load(tmp_path / "groups").to_dict() == json.loads(result.stdout)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "No clear difference by category" in page and "fit votes.csv --by category" in page
    assert "&lt;i&gt;Week 3" in page and "&lt;b&gt;code" in page and "<b>code" not in page
    assert "use --fixtures" in cli("predict", tmp_path / "groups", "--items", "m1,m2").stderr


def test_a_report_says_when_groups_differ(votes, tmp_path):
    upturned = votes.with_columns(winner="loser", loser="winner", category=pl.col("category") + 3)
    pk.fit_by(pk.read(pl.concat([votes, upturned])), "category").report(tmp_path / "page.html")
    assert "The scores differ by category" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", sorted(SAVED.glob("groups-*.groups")), ids=lambda path: path.stem)
def test_released_groups_give_their_stored_values_and_save_again(path, tmp_path):
    stored = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    pk.load(path).save(tmp_path / "again")
    for groups in (pk.load(path), pk.load(tmp_path / "again")):
        found = {"summary": groups.to_dict(), "keys": list(map(repr, groups.fits))}
        assert stored == within(stored, found)


def test_a_history_takes_an_anchor_and_small_files(tmp_path):
    league = pl.read_csv(SAVED.parents[1] / "examples" / "simulated-league.csv").head(200)
    for number in (0, 1):
        league[100 * number :][:100].write_csv(tmp_path / f"{number}.csv")
    data = pk.read(tmp_path / "*.csv")
    pk.track(data, time="date", drift=0.5, initial_sd=1, anchor="Owls=2").save(tmp_path / "saved")
    history = pk.load(tmp_path / "saved")
    for at in (None, "2017-09-01"):
        row, gap = history.table(at).filter(item="Foxes"), history.contrast("Foxes", "Owls", at)
        assert (row["score"][0] - 2, row["se"][0]) == pytest.approx((gap.estimate, gap.se), 1e-5)
    history.report(tmp_path / "page.html", title="The league")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "The league" in page and "fixed at 2" in page


def test_a_group_too_thin_to_show_is_still_tested(votes):
    data = pk.read(votes.filter((pl.col("category") > 0) | (pl.col("judge") < 3)))
    whole = pk.fit_by(data, "category")
    shown = pk.fit_by(data, "category", min_rankings=whole.fits[0].table()["n"].max() + 1)
    assert (len(whole.fits), len(shown.fits), shown.table()["group"].n_unique()) == (3, 2, 2)
    assert shown.test == whole.test


def test_a_warning_of_one_group_is_not_folded_into_the_notes_of_others():
    games = [(g, *pair) for g in range(9) for pair in ("ab", "bc", "cb", "ba" if g < 8 else "ac")]
    frame = pl.DataFrame(games, ["week", "winner", "loser"], orient="row")
    notes = pk.fit_by(pk.read(frame), "week", anchor="a").notes
    (warning,) = (note.message for note in notes if note.code == "anchor" and note.warning)
    assert warning.startswith('Where week is "8"') and "choose another anchor" in warning


def test_a_report_leaves_out_the_categories_and_items_with_too_few_rankings(votes, tmp_path):
    data = pk.read(votes.filter((pl.col("category") > 0) | (pl.col("judge") < 3)))
    least = int(pk.fit(data, effects="item:category").table(within={"category": 1})["n"].max())
    pk.fit(data, effects="item:category", min_rankings=least).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    board = page.split("category: 1")[1].split("</table>")[0]
    assert "category: 0" not in page and f"at least {least} of a category" in page
    assert set(re.findall(r"<td>(\d+)</td></tr>", board)) == {str(least)}


@pytest.mark.parametrize("view", ["--anchor m1", "--scale share", "--min-rankings 5"])
def test_an_effects_board_refuses_what_it_would_ignore(cli, weeks, view):
    options = "--effects", "item:category", "--show", "item:category", *view.split()
    result = cli("fit", weeks[1], *options)
    assert result.exit_code == 2 and "is for the items' leaderboard" in result.stderr


def test_an_unranked_item_moves_no_other_in_a_diff():
    firm = ("a", "b", 400, 100), ("b", "c", 200, 100)
    old, new = (pk.fit(pairs(*firm, ("s", "a", 1, lost)), min_rankings=50) for lost in (1, 20))
    found = pk.diff(old, new)
    np.testing.assert_allclose(found.table()["change"], [0, 0, 0, -np.log(20)], atol=1e-6)
    assert "the mean of 3 shared items" in found.notes[0].message


@pytest.mark.parametrize(
    ("data", "options", "warning"),
    [
        (NEW, {"max_iterations": 1}, "The new one did not converge"),
        (NEW, {"method": "spectral", "errors": "none"}, "differ in --method"),
        (pairs(("a", "b", 4, 0), ("b", "c", 2, 1)), {}, "size of their changes: a.$"),
        (pairs(("a", "b", 4, 0), ("b", "c", 2, 1)), {"anchor": "a"}, "every change from it"),
    ],
)
def test_a_diff_warns_of_changes_that_the_data_did_not_make(data, options, warning):
    (found,) = (n for n in pk.diff(pk.fit(OLD), pk.fit(data, **options)).notes if n.warning)
    assert re.search(warning, found.message)


def test_the_report_of_a_pattern_has_the_command_that_repeats_it(weeks, tmp_path):
    pk.fit(pk.read(weeks[0], weight="sampled"), anchor="m1").report(tmp_path / "page.html")
    page = html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert 'plackett fit "week*" --weight sampled --anchor m1' in page and "FILE stands" not in page


def test_a_sheet_of_pairs_says_how_it_joins_votes_of_other_headings(tmp_path):
    given = pl.DataFrame({"model_a": [*"abc"], "model_b": [*"bca"], "winner": "model_a"})
    plan = pk.design(given=pk.read(given), size=2, n_rankings=4, as_pairs=True)
    headings = dict(re.findall(r'its (\w+) "(\w+)"', plan.notes[-1].message))
    given.write_csv(tmp_path / "1.csv")
    plan.table().rename(headings).with_columns(winner=pl.lit("left")).write_csv(tmp_path / "2.csv")
    assert pk.fit(pk.read(tmp_path / "*.csv")).n_rankings == 7
    alike = pk.read(pl.read_csv(tmp_path / "2.csv", new_columns=["Left", "Right", "winner"]))
    notes = pk.design(given=alike, size=2, as_pairs=True).notes
    assert "sheet-headings" not in [note.code for note in notes]


def test_a_report_of_groups_says_what_its_numbers_are(votes, tmp_path):
    def page(by, **view):
        groups = pk.fit_by(pk.read(votes.with_columns(week=pl.col("judge") % 10)), by, **view)
        groups.report(tmp_path / "page.html")
        return groups, html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))

    groups, text = page("category", anchor="m1", min_rankings=2)
    chances = groups.table().filter(pl.col("item") != "m1")["beats_anchor"]
    assert re.findall(r"beats anchor (\d+)%", text) == [f"{100 * c:.0f}" for c in chances]
    assert "each leaderboard's own average" in text and "fewer than 2 of a leaderboard" in text
    _, text = page("week", scale="share")
    assert text.count(">Share in %</th>") == 10 and "Scores are shares, in percent" in text
    assert "These are the 9 with the most results" in text


@pytest.mark.parametrize(("cluster", "hints"), [(None, 1), ("id", 0)])
def test_a_rater_of_every_group_is_pointed_out_for_the_test(cluster, hints):
    rows = [
        (farm, trait, item, (farm + place) % 3)
        for farm in range(30)
        for trait in ("yield", "taste")
        for place, item in enumerate("abc")
    ]
    frame = pl.DataFrame(rows, ["id", "trait", "item", "rank"], orient="row")
    notes = pk.fit_by(pk.read(frame, ranking="id,trait"), "trait", cluster=cluster).notes
    assert sum('test takes no account of the column "id"' in n.message for n in notes) == hints
