import html
import re
import shlex
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.reporting.commands import shell_command
from tests.api.with_covariates import pairs_frame
from tests.reporting.examples import ladder, pairs, report_of

VOTES = "one,other,who won\n" + "a,b,a\n" * 6 + "a,b,b\n" * 2 + "a,b,tie\nb,c,b\nb,c,c\n"


def text_of(page, name):
    return html.unescape(re.search(rf'id="{name}"[^>]*>([^<]*)<', page)[1])


def headline_of(page):
    return html.unescape(re.search("<h1>(.*)</h1>", page)[1])


@pytest.fixture
def votes(tmp_path):
    path = tmp_path / "private (old) as it was" / "Ann's votes (1).csv"
    path.parent.mkdir()
    path.write_text(VOTES)
    return path


def test_the_page_says_how_to_repeat_the_fit_but_not_where(cli, votes, tmp_path, monkeypatch):
    options = [
        "--left",
        "one",
        "--right",
        "other",
        "--winner",
        "who won",
        "--ties",
        "half",
        "--scale",
        "elo",
    ]
    first = cli("fit", votes, *options, "--report", tmp_path / "r.html", "--format", "csv")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "private" not in page
    assert "Read Ann's votes (1).csv (CSV) as pairs" in html.unescape(page)
    monkeypatch.chdir(votes.parent)
    program, *arguments = shlex.split(text_of(page, "command"))
    assert program == "plackett"
    assert cli(*arguments, "--format", "csv").stdout == first.stdout
    names = {}
    exec(text_of(page, "python"), names)
    expected = pl.read_csv(first.stdout.encode())["score"]
    np.testing.assert_allclose(names["fit"].table()["score"], expected)


def test_the_folder_of_features_is_not_told_either(votes, tmp_path):
    features = votes.with_name("features.csv")
    features.write_text("item,size\na,3\nb,1\nc,2\nspare,5\n")
    page = report_of(pk.fit(ladder("abc"), features=features), tmp_path)
    assert "private" not in page
    assert text_of(page, "command") == "plackett fit FILE --features features.csv"
    assert "<bdi>size</bdi>" in page


def test_a_loaded_fit_says_what_it_leaves_out(votes, tmp_path):
    fit = pk.fit(pk.read(votes, left=1, right=2, winner=3))
    whole = report_of(fit, tmp_path)
    fit.save(tmp_path / "fit")
    page = report_of(pk.load(tmp_path / "fit"), tmp_path)
    assert (whole.count("<svg"), page.count("<svg")) == (4, 2)
    assert "does not hold its rankings" in text_of(page, "left-out")
    assert headline_of(page) == headline_of(whole)
    assert "private" not in page


def test_a_fit_that_did_not_converge_gets_no_leader_and_no_intervals(tmp_path):
    page = report_of(pk.fit(ladder("abc", 300, 100), method="mm", max_iterations=1), tmp_path)
    assert headline_of(page) == "No answer: the fit did not converge"
    assert "95%" not in page
    assert "could be first" not in page
    assert page.index('id="answer"') < page.index('id="warnings"') < page.index('id="board"')


def test_a_warning_about_the_errors_reaches_the_headline(tmp_path):
    data = ladder("ab", 3000, 1000)
    assert headline_of(report_of(pk.fit(data), tmp_path)) == "a leads"
    assert "in doubt" in headline_of(report_of(pk.fit(data, bound=0.4), tmp_path))


def test_a_long_table_is_cut_but_keeps_the_leaders_of_other_components(tmp_path):
    star = np.column_stack([np.zeros(4500, int), np.arange(1, 4501)])
    rows = np.vstack([star, star[:, ::-1], [[9001, 9002], [9002, 9001]]])
    page = report_of(pk.fit(pk.Rankings.from_orderings(rows), errors="none"), tmp_path)
    assert page.count("data-meets=") == 2000
    assert "<bdi>9002</bdi>" in page
    assert "2,000 of the 4,503 items" in text_of(page, "cut")


def test_the_users_plot_settings_change_nothing_and_are_kept(tmp_path):
    fit = pk.fit(ladder("ab"))
    plain = report_of(fit, tmp_path)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert report_of(fit, tmp_path) == plain
        assert matplotlib.rcParams["font.size"] == 30


def test_reports_in_threads_are_the_same_and_leave_the_settings(tmp_path):
    fit = pk.fit(ladder("ab"))
    plain, paths = report_of(fit, tmp_path), [tmp_path / f"{name}.html" for name in "abc"]
    settings, filters = matplotlib.rcParams.copy(), list(warnings.filters)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fit.report, paths))
    assert {path.read_text(encoding="utf-8") for path in paths} == {plain}
    assert (matplotlib.rcParams.copy(), warnings.filters) == (settings, filters)


def test_the_command_suits_every_shell():
    options = {"ranking": ["day", "heat"], "item": "Ann's pick", "order_effect": True, "bound": 2.5}
    assert shell_command("my votes.csv", options) == (
        'plackett fit "my votes.csv" --ranking "day,heat" --item "Ann\'s pick" --order-effect '
        "--bound 2.5"
    )
    assert shell_command("-a.csv", {"score": "Ann's $"}).splitlines() == [
        "# bash or zsh",
        """plackett fit ./-a.csv --score 'Ann'"'"'s $'""",
        "# PowerShell",
        "plackett fit './-a.csv' --score 'Ann''s $'",
    ]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(pk.PlackettError, match="does not exist"):
        pk.fit(ladder("ab")).report(tmp_path / "nowhere" / "report.html")


def answer_of(page):
    return html.unescape(re.search('<header id="answer">.*?</header>', page, re.DOTALL)[0])


def test_an_unbeaten_item_without_a_score_is_not_passed_over(tmp_path):
    data = pairs({("top", "a"): 50, ("a", "b"): 90, ("b", "a"): 10})
    page = report_of(pk.fit(data, by_component=True), tmp_path)
    assert headline_of(page) == "a leads (among the items with a score)"
    assert "no place in this answer: top." in answer_of(page)


def test_a_lead_that_only_features_give_is_called_so(tmp_path):
    data = pairs({("a", "c"): 90, ("c", "a"): 10, ("b", "c"): 95, ("c", "b"): 5, ("b", "a"): 9})
    features = pl.DataFrame({"item": ["a", "b", "c"], "size": [10, 9, 1]})
    assert headline_of(report_of(pk.fit(data), tmp_path)).startswith("b ")
    page = report_of(pk.fit(data, features=features), tmp_path)
    assert headline_of(page) == "a leads (going by the features)"
    assert "explain the items exactly" in answer_of(page)


def test_the_answer_says_what_was_held_equal_and_what_may_be_dependent(tmp_path):
    data = pk.read(pairs_frame(0).rename({"panel": "judge"}))
    text = answer_of(report_of(pk.fit(data, covariates="length"), tmp_path))
    assert "with length held equal" in text
    assert "--cluster judge" in text


def test_a_coefficient_has_no_error_away_from_the_maximum(tmp_path):
    fit = pk.fit(pk.read(pairs_frame(0)), covariates="length", max_iterations=1)
    assert re.search("<bdi>length</bdi></th><td>[^<]*</td><td>–</td>", report_of(fit, tmp_path))


def test_odds_count_halved_ties(tmp_path):
    page = report_of(pk.fit(pk.read(pairs_frame(0, "davidson")), ties="half"), tmp_path)
    assert "ties aside" not in page
    assert page.count("with a tie as half a win") == 2  # Over the table, and under head to head.


def test_equal_scores_are_shown_as_zero(cli, shared):
    path = shared / "cases/first-slot.csv"
    for text in (
        cli("fit", path, "--order-effect").stdout,
        str(pk.fit(pk.read(path), order_effect=True)),
    ):
        assert re.search(r"Birch +(1 +)?0\.0+ ", text)


@pytest.mark.parametrize("unit", [1e-6, 1, 100, 1e6])
def test_a_coefficient_keeps_its_digits_in_any_units(cli, unit, tmp_path):
    path = tmp_path / "votes.csv"
    pairs_frame(0, "davidson").with_columns(pl.col("length_a", "length_b") * unit).write_csv(path)
    expected = list(pk.fit(pk.read(path), covariates="length").coefficients["length"].values())
    printed = cli("fit", path, "--covariates", "length", "--report", tmp_path / "r.html").stdout
    page = (tmp_path / "r.html").read_text(encoding="utf-8").replace("−", "-").replace(",", "")
    for shown in (
        re.search(r"\nlength +(\S+) +(\S+)", printed),
        re.search("<bdi>length</bdi></th><td>([^<]*)</td><td>([^<]*)<", page),
    ):
        np.testing.assert_allclose(list(map(float, shown.groups())), expected, rtol=0.05)


def test_a_title_heads_the_page_as_text(tmp_path):
    fit, path = pk.fit(ladder("ab", 300, 100)), tmp_path / "r.html"
    fit.report(path, title="Week <52>")
    page = path.read_text(encoding="utf-8")
    assert "<title>Week &lt;52&gt;</title>" in page
    assert "Week &lt;52&gt;</h1>\n<h2>a leads</h2>" in page
    with pytest.raises(pk.PlackettError, match="expected text"):
        fit.report(path, title=52)


def with_a_newcomer():
    return pairs({("a", "b"): 90, ("b", "a"): 10, ("new", "a"): 2, ("a", "new"): 1})


def board_of(page):
    return re.search('<table id="board">.*?</table>', page, re.DOTALL)[0]


def test_the_page_sets_thin_items_apart_as_min_rankings_does(tmp_path):
    own, asked, everyone = (
        report_of(pk.fit(with_a_newcomer(), min_rankings=n), tmp_path) for n in (None, 10, 1)
    )
    assert board_of(own) == board_of(asked)
    assert headline_of(own) == headline_of(asked) == "a leads (among those with enough results)"
    assert "new scores above the first in rank, from 3 rankings" in text_of(own, "apart")
    assert headline_of(everyone).startswith("No clear leader: new")


def test_a_trial_is_not_cut_down_to_its_checks(tmp_path):
    met = [(check, f"v{n}") for check in "xy" for n in range(12)]
    data = pairs(dict.fromkeys([*met, *(pair[::-1] for pair in met)], 1))
    assert 'id="apart"' not in report_of(pk.fit(data), tmp_path)


def test_an_item_without_a_share_has_too_few_results_and_is_not_unscored(tmp_path):
    page = report_of(pk.fit(with_a_newcomer(), scale="share", min_rankings=10), tmp_path)
    assert re.findall('class="score"[^>]*>([^<]*)</td>', page) == ["90.0", "10.0", "–"]
    assert "Too few results to rank" in page
    assert "No score" not in page
    assert "average" not in page


def test_one_ranked_item_leads_no_one(tmp_path):
    page = report_of(pk.fit(with_a_newcomer(), min_rankings=103, anchor="new"), tmp_path)
    assert headline_of(page).startswith("No clear leader: only a has a rank")
