import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import plackett as pk
from tests.dynamics.examples import matches
from tests.raters.examples import VERBS, two_camps
from tests.reporting.browser import Chromium, chromium, firefox
from tests.reporting.examples import AWKWARD_LABELS, ladder

_PROGRAMS = {
    "chromium": (chromium, ("chromium", "chromium-browser", "google-chrome")),
    "firefox": (firefox, ("firefox-esr", "firefox")),
}
OVERFLOW = """[document.documentElement, ...document.querySelectorAll(".scroll, .card, pre, tr")]
    .map((box) => box.scrollWidth - box.clientWidth)"""
# A word that lies on two lines has two boxes.
BROKEN_WORDS = """[...document.querySelectorAll("bdi")].flatMap(({ firstChild: text }) =>
    [...text.data.matchAll(/[^\\s-]+/g)].filter((word) => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
    }).map(String))"""
PEOPLE = [
    "v10",
    "Zoë",
    "v9",
    "Sean O’Hair",
    "J.T. Poston",
    "Søren Kjeldsen",
    "GPT 4",
    "C. T. Pan",
    "Christiaan Bezuidenhout",
    "stablelm_tuned_alpha_7b",
]


@pytest.fixture(scope="module", params=_PROGRAMS)
def browser(request, tmp_path_factory):
    start, names = _PROGRAMS[request.param]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None or os.name != "posix":
        reason = f"the report is tested in {request.param}, on Linux or macOS, and none is on PATH"
        if os.environ.get("PLACKETT_TEST_EVERYTHING"):
            pytest.fail(reason)
        pytest.skip(reason)
    with start(program, tmp_path_factory.mktemp("profile")) as running:
        yield running


@pytest.fixture(scope="module")
def page(shared, tmp_path_factory):
    """A fit and its report, by name. Each is made once, for both browsers."""

    def tied(model):
        orders = [["a", {"b", "c"}], ["b", "a", "c"], [{"c", "a"}, "b"], ["a", "b", "c"]]
        return pk.fit(pk.Rankings.from_orderings(orders), model=model)

    def people():
        orders = [PEOPLE, PEOPLE, PEOPLE[::-1]]
        return pk.fit(pk.Rankings.from_orderings(orders, items=[*PEOPLE, "idle"]))

    def genes():
        return pk.fit(replace(ladder("wxyz", 90, 10), notes=(pk.Note("lowest-count-first", ""),)))

    makers = {
        # Nothing has a maximum, so the labels stand in a warning too.
        "hostile": lambda: pk.fit(pk.Rankings.from_orderings([AWKWARD_LABELS])),
        "reverse": lambda: tied("geometric-reverse"),
        "people": people,
        "genes": genes,
        "anchored": lambda: pk.fit(ladder(PEOPLE, 30, 10), anchor="Zoë=1500", scale="elo"),
    }
    folder, made = tmp_path_factory.mktemp("pages"), {}

    def find(name):
        if name not in made:
            fit = (
                makers[name]()
                if name in makers
                else pk.fit(pk.read(next(shared.glob(f"*/{name}.csv"))))
            )
            fit.report(folder / f"{name}.html")
            made[name] = fit, folder / f"{name}.html"
        return made[name]

    return find


@pytest.fixture
def visit(browser, page):
    def open_page(name, **options):
        fit, path = page(name)
        browser.open(path, **options)
        return fit

    return open_page


def seen(browser, selector, what="e.textContent"):
    found = f"[...document.querySelectorAll({selector!r})]"
    return browser.run(f"{found}.filter((e) => e.checkVisibility()).map((e) => {what})")


def names(browser):
    return seen(browser, "#board bdi")


def press(browser, text):
    browser.run(
        f"""{{ const found = [...document.querySelectorAll("button, summary")]
            .find((each) => each.textContent == {text!r});
        found.focus(); found.click() }}"""
    )
    return names(browser)


def search(browser, text):
    browser.run("document.getElementById('search').focus(); document.activeElement.select()")
    browser.type(text)
    return names(browser)


def pick(browser, *labels):
    """The percentages of a win, a tie and a loss, and the words under them."""
    browser.run(
        f"""document.querySelectorAll("#picker select").forEach((menu, at) => {{
            const options = [...menu.options].map((option) => option.text.split(" · ")[0]);
            menu.selectedIndex = options.indexOf({list(labels)}[at]);
            menu.dispatchEvent(new Event("change", {{ bubbles: true }})) }})"""
    )
    return [int(text[:-1]) for text in seen(browser, "#chances b")], seen(browser, "#doubt")[0]


def test_golf_is_small_leads_with_the_regulars_and_marks_the_held(browser, page, visit):
    table, path = visit("golf-2021").table(), page("golf-2021")[1]
    assert path.stat().st_size < 2_000_000
    assert browser.run("performance.getEntriesByType('resource').length") == 0
    if isinstance(browser, Chromium):
        asked = {event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")}
        assert asked == {path.as_uri()}
        assert browser.heard("Log.entryAdded") == browser.heard("Runtime.exceptionThrown") == []
    regulars, rest = table.filter(pl.col("n") >= 10), table.filter(pl.col("n") < 10)
    assert seen(browser, "h1")[0].startswith("Jordan Spieth has the highest score")
    assert names(browser) == [*regulars["item"].head(25), *rest["item"].head(5)]
    assert seen(browser, ".part") == [
        "Enough results 235 items",
        "Too few results to rank 396 items",
    ]
    assert "235 items in at least 10 rankings" in seen(browser, "#apart")[0]
    assert "Grant Hirschman scores above the first" in seen(browser, "#apart")[0]
    assert "Grant Hirschman has few results" in pick(browser, "Jon Rahm", "Grant Hirschman")[1]
    marked = "[...document.querySelectorAll({!r})].map((e) => e.textContent)".format
    assert set(browser.run(marked("#board .first bdi"))) < set(regulars["item"])
    assert set(browser.run(marked("#board bdi:has(+ .held)"))) == set(table.filter("held")["item"])
    assert "an assumption holds it" in seen(browser, "#held")[0]
    assert not re.search("likelihood|prior", browser.run("document.body.innerText"))


@pytest.mark.parametrize(
    ("name", "places"),
    [("llmfao", (19, 29)), ("reverse", (0, 2)), ("people", (1, 8))],
)
def test_any_two_items_have_their_chances(browser, visit, name, places):
    fit = visit(name)
    pair = fit.table()["item"].gather(places).to_list()
    (shown, words), exact, gap = pick(browser, *pair), fit.head_to_head(*pair), fit.contrast(*pair)
    assert shown == [round(100 * share) for share in (exact.win, exact.tie, exact.loss) if share]
    low, high = map(int, re.search(r"about (\d+)% to (\d+)%", words).groups())
    least, most = np.round(100 * expit([gap.lower, gap.upper]))
    assert least - 2 <= low <= least < most <= high <= most + 2


def test_groups_stay_apart_and_are_called_groups(browser, visit):
    visit("two-groups")
    assert press(browser, "Score") == ["Ash", "Birch", "Cedar", "Dogwood"]
    assert press(browser, "Score") == ["Birch", "Ash", "Dogwood", "Cedar"]
    assert seen(browser, ".part") == ["Group 1 2 items", "Group 2 2 items"]
    assert pick(browser, "Ash", "Cedar") == (
        [],
        "These two are in different groups, which do not compare.",
    )
    assert not re.search(
        r"(?i)component|comp\.", browser.run("document.querySelector('main').textContent")
    )


def test_an_anchor_gives_each_row_its_chance(browser, visit):
    table = visit("anchored", width=390).table()
    chances = [f"{100 * p:.0f}" for p in table.select("^beats_anchor.*$").row(0)]
    assert seen(browser, "#board td.chance")[0] == "{}% ({}–{})".format(*chances)
    assert seen(browser, "#board td.interval")[table["item"].index_of("Zoë")] == "the anchor"


def test_labels_stay_as_typed(browser, visit):
    labels = visit("awkward-names").table()["item"].to_list()
    assert {"007", "7"} <= set(labels)
    assert seen(browser, ".rivals li") == labels[1:]
    assert names(browser) == labels
    assert "Item " not in seen(browser, "#answer")[0]


def test_hostile_labels_stay_text(browser, visit):
    visit("hostile")
    assert browser.run("document.scripts.length") == 1
    assert browser.spoken("#board .held")[1] == "held by an assumption"
    assert browser.run("document.querySelectorAll('img, [onload], [onerror], bdi *').length") == 0
    assert browser.run("document.querySelectorAll('svg').length") == 4
    assert browser.run("document.title") == "Leaderboard of 10 items from 1 ranking"
    assert names(browser)[:9] == [*AWKWARD_LABELS[:8], "bell\\x07 \\u202eesrever \\uffff"]
    assert {"$x^$", "#0072b2", "</text></svg><!--"} <= set(seen(browser, "svg text"))
    assert seen(browser, "#chances span") == [f"{label} wins" for label in AWKWARD_LABELS[:2]]
    assert search(browser, "<img") == AWKWARD_LABELS[:1]


def test_search_takes_names_as_people_type_them(browser, visit):
    visit("people")
    typed = {"zoe": 1, "o'hair": 3, "ohair": 3, "Poston, JT": 4, "soren": 5, "gpt4": 6, "CT Pan": 7}
    for text, place in typed.items():
        assert search(browser, text) == [PEOPLE[place]]
    assert search(browser, ".*") == []
    assert seen(browser, "#count") == ["Nothing matches"]


def test_a_search_reaches_every_row_and_outlasts_going_back(browser, visit, tmp_path):
    last = visit("llmfao").table()["item"][-1]
    assert search(browser, last) == [last]
    (tmp_path / "elsewhere.html").write_text("<p>Elsewhere")
    browser.leave_and_return(tmp_path / "elsewhere.html")
    browser.run("new Promise((done) => setTimeout(done, 50))")
    assert seen(browser, "#search", "e.value") == names(browser) == [last]


def test_headers_show_that_they_sort_and_stay_in_view(browser, visit):
    table = visit("llmfao").table()
    signs = seen(browser, "#board button", "getComputedStyle(e, '::after').content")
    assert [re.search("[↑↓↕]", sign)[0] for sign in signs] == list("↑↕↕↕↕↕")
    by_count = table.sort("n", descending=True, maintain_order=True)["item"].to_list()
    assert press(browser, "Comparisons") == by_count[:25]
    for width in (1280, 390):
        if width != 1280:
            visit("anchored", width=width)
        browser.run("document.querySelectorAll('#board bdi')[8].scrollIntoView()")
        assert seen(browser, "#board thead", "e.getBoundingClientRect().top") == [
            pytest.approx(0, abs=1)
        ]


def test_names_sort_naturally_and_unscored_items_stay_last(browser, visit):
    visit("people")
    assert press(browser, "Item")[-4:] == ["v9", "v10", "Zoë", "idle"]
    assert press(browser, "Score")[-1] == press(browser, "Score")[-1] == "idle"


def test_show_all_keeps_the_focus_and_can_be_undone(browser, visit):
    labels = visit("llmfao").table()["item"].to_list()
    in_view = "0 <= e.getBoundingClientRect().top && e.getBoundingClientRect().top < innerHeight"
    for button, rows in (("Show all", labels), ("Show fewer", labels[:25])):
        assert press(browser, button) == rows
        assert browser.run("document.activeElement.id") == "all"
        assert seen(browser, "#all", in_view) == [True]


def test_every_row_is_printed(browser, visit):
    visit("llmfao")
    assert len(names(browser)) == 25
    browser.as_printed()
    assert len(names(browser)) == len(seen(browser, "#board td.interval")) == 59


def test_a_screen_reader_gets_the_grid_as_a_table(browser, visit):
    fit = visit("people", width=390)
    first, _, third = fit.table()["item"].head(3)
    exact = fit.head_to_head(first, third)
    assert browser.spoken("#grid")[0] == "table"
    assert browser.spoken("#grid thead th:nth-of-type(3)") == ("columnheader", third)
    assert browser.spoken("#grid tbody th") == ("rowheader", first)
    share = str(round(100 * exact.win / (exact.win + exact.loss)))
    assert browser.spoken("#grid tbody td:nth-of-type(3)")[0] == "cell"
    assert seen(browser, "#grid tbody td")[2] == share


def test_a_phone_has_intervals_whole_words_and_legible_pictures(browser, visit):
    visit("people", width=390)
    press(browser, "Checks of the fit")
    assert sum(" to " in text for text in seen(browser, "#board td.interval")) == len(PEOPLE)
    assert len(seen(browser, "#board .bar i")) == len(PEOPLE)
    assert browser.run(BROKEN_WORDS) == []
    size = "parseFloat(getComputedStyle(e).fontSize) * e.ownerSVGElement.getScreenCTM().a"
    assert min(seen(browser, "svg text", size)) >= 11


@pytest.mark.parametrize("width", [320, 810, 1280])
def test_nothing_overflows_sideways(browser, visit, width):
    for name in ("anchored", "hostile"):
        visit(name, width=width)
        browser.run("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert max(browser.run(OVERFLOW)) <= 0
        assert browser.run("innerWidth") == width  # A phone would zoom out to fit a wide page.


def test_the_words_suit_the_data_and_the_checks_fold_away(browser, visit):
    visit("best-worst-issues")
    assert "more often picked as best" in browser.run("document.body.innerText")
    assert not re.search(
        "meeting|tied|weakest cut", browser.run("document.querySelector('main').textContent")
    )
    assert len(seen(browser, "svg")) == 2
    assert seen(browser, "dl") == []
    press(browser, "Checks of the fit")
    assert len(seen(browser, "svg")) == 4
    visit("genes")
    text = browser.run("document.body.innerText")
    assert seen(browser, "h1") == ["w is the least expressed"]
    assert "most expressed are z, y and x" in text
    assert not re.search("better|wins|beats|Leaderboard", text)


def test_the_page_is_whole_without_its_script(browser, visit):
    labels = visit("llmfao", scripts=False).table()["item"].to_list()
    assert names(browser) == labels
    assert seen(browser, "#grid bdi") == labels[:8]
    assert seen(browser, "button, input, select") == []


def test_pictures_follow_the_theme(browser, visit):
    colours = []
    for scheme in ("light", "dark"):
        visit("two-groups", scheme=scheme)
        colours += seen(browser, "body", "getComputedStyle(e).color")
        assert set(seen(browser, "svg text", "getComputedStyle(e).fill")) == {colours[-1]}
    assert colours[0] != colours[1]


def test_the_reader_picks_the_paths_of_a_history(browser, tmp_path):
    labels = dict(zip(("Ash", "Oak", "Elm", "Fir", "Yew"), AWKWARD_LABELS, strict=False))
    frame = matches(drift=2).with_columns(pl.col("left", "right").replace(labels))
    history = pk.track(pk.read(frame), time="date")
    history.report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html", width=360)
    assert seen(browser, ".paths li") == history.table()["item"].to_list()[:5]
    browser.run(f"""for (let left = 5; left--; ) document.querySelector(".paths li button").click();
        const input = document.querySelector(".paths input");
        input.value = {json.dumps(AWKWARD_LABELS[1])};
        input.dispatchEvent(new Event("change"));
        document.querySelector(".paths .card > svg").onpointermove({{ clientX: 9999 }});""")
    assert seen(browser, ".paths li") == AWKWARD_LABELS[1:2]
    assert browser.run('document.querySelectorAll(".paths .band").length') == 1
    last = history.paths(AWKWARD_LABELS[1]).row(-1, named=True)
    reading = seen(browser, ".paths [role=status]")[0]
    assert reading.startswith(f"{last['time']}: {AWKWARD_LABELS[1]} ")
    score, _, half = reading.replace("\N{MINUS SIGN}", "-").split()[-3:]
    assert (float(score), float(half)) == pytest.approx(
        (last["score"], 1.96 * last["se"]), abs=0.6 * 10 ** -len(half.split(".")[1])
    )
    assert seen(browser, "#movers tbody .item")[0] == history.changes()["item"][0]
    assert not any(browser.run(OVERFLOW)) and browser.run("document.title") != "broken"
    if isinstance(browser, Chromium):
        assert browser.heard("Log.entryAdded") == browser.heard("Runtime.exceptionThrown") == []


@pytest.mark.parametrize("name", VERBS)
def test_a_report_of_raters_fits_a_phone_and_raises_no_error(browser, tmp_path, name):
    if not isinstance(browser, Chromium):
        pytest.skip("only Chromium tells of a page's errors")
    VERBS[name](pk.read(two_camps()), rater="rater").report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html", width=375)
    assert not any(browser.run(OVERFLOW))
    assert browser.heard("Log.entryAdded") == browser.heard("Runtime.exceptionThrown") == []
    assert seen(browser, "#pictures svg")
    assert len(seen(browser, "tbody .item")) == (10 if name in ("segments", "tree") else 5)
