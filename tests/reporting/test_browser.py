import json
import os
import shutil

import polars as pl
import pytest

import plackett as pk
from tests.dynamics.examples import matches
from tests.raters.examples import VERBS, two_camps
from tests.reporting.browser import started
from tests.reporting.examples import AWKWARD_LABELS, ladder, two_leagues

NAMES = """[...document.querySelectorAll("#board tbody .item")]
    .filter((cell) => cell.offsetParent).map((cell) => cell.textContent)"""
OVERFLOW = """[document.documentElement, ...document.querySelectorAll(".scroll, pre")]
    .map((box) => box.scrollWidth - box.clientWidth)"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None or os.name != "posix":
        reason = "the report is tested in Chromium, on Linux or macOS, and none is on PATH"
        if os.environ.get("PLACKETT_TEST_EVERYTHING"):
            pytest.fail(reason)
        pytest.skip(reason)
    with started(program, tmp_path_factory.mktemp("profile")) as running:
        yield running


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    def write(fit):
        path = tmp_path_factory.mktemp("page") / "report.html"
        fit.report(path)
        return path

    return write


@pytest.fixture(scope="module")
def golf(shared, written):
    fit = pk.fit(pk.read(shared / "data/golf-2021.csv"))
    return fit.table(), written(fit)


@pytest.fixture(scope="module")
def awkward(written):
    """Nothing has a maximum, so the labels stand in a warning too."""
    return written(pk.fit(pk.Rankings.from_orderings([AWKWARD_LABELS])))


def press(browser, text):
    browser.run(
        f"[...document.querySelectorAll('button')].find((b) => b.textContent == {text!r}).click()"
    )
    return browser.run(NAMES)


def search(browser, text):
    browser.run("document.getElementById('search').select()")
    browser.call("Input.insertText", text=text)
    return browser.run(NAMES)


def test_golf_is_small_and_loads_nothing_else(browser, golf):
    browser.open(golf[1])
    assert golf[1].stat().st_size < 2_000_000
    asked = {event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")}
    assert asked == {golf[1].as_uri()}
    assert browser.heard("Log.entryAdded") == browser.heard("Runtime.exceptionThrown") == []


def test_sorting_is_by_value_over_all_rows(browser, golf):
    table, path = golf
    browser.open(path)
    assert browser.run(NAMES) == table["item"].head(25).to_list()
    by_count = table.sort("n", descending=True, maintain_order=True)["item"]
    assert press(browser, "Rankings") == by_count.head(25).to_list()
    assert press(browser, "Show all") == by_count.to_list()
    press(browser, "Score")
    assert press(browser, "Score") == table.sort("score", maintain_order=True)["item"].to_list()


def test_searching_reaches_the_rows_not_yet_shown(browser, golf):
    browser.open(golf[1])
    assert search(browser, "PIKE aar") == ["Aaron Pike"]
    assert search(browser, ".*") == []
    assert browser.run("document.getElementById('count').textContent") == "No item matches"


def test_names_sort_naturally_and_unscored_items_stay_last(browser, written):
    labels = ["v10", "Zoë", "v9"]
    data = pk.Rankings.from_orderings([labels, labels, labels[::-1]], items=[*labels, "idle"])
    browser.open(written(pk.fit(data)))
    assert press(browser, "Item") == ["idle", "v9", "v10", "Zoë"]
    assert press(browser, "Score")[-1] == press(browser, "Score")[-1] == "idle"
    assert search(browser, "zoe") == ["Zoë"]


def test_hostile_labels_stay_text(browser, awkward, written):
    tags = "[...new Set([...document.querySelectorAll('*')].map((e) => e.localName))].sort()"
    browser.open(written(pk.fit(pk.Rankings.from_orderings([list("abcdefghij")]))))
    harmless = browser.run(tags)
    browser.open(awkward)
    assert browser.run(tags) == harmless
    assert browser.run("[document.scripts.length, document.querySelectorAll('svg').length]") == [
        1,
        5,
    ]
    assert browser.run("document.querySelectorAll('[onload], [onerror]').length") == 0
    assert browser.run("document.title") == "Leaderboard of 10 items from 1 ranking"
    assert browser.run(NAMES)[:9] == [*AWKWARD_LABELS[:8], "bell\\x07 \\u202eesrever \\uffff"]
    drawn = browser.run("[...document.querySelectorAll('svg text')].map((e) => e.textContent)")
    assert {"$x^$", "#0072b2", "</text></svg><!--"} <= set(drawn)
    assert search(browser, "<img") == AWKWARD_LABELS[:1]


@pytest.mark.parametrize("width", [320, 390, 760, 1280])
def test_nothing_overflows_sideways(browser, golf, awkward, leagues, width):
    for path in (golf[1], awkward, leagues):
        browser.open(path, width=width)
        assert max(browser.run(OVERFLOW)) <= 0
        assert browser.run("innerWidth") == width  # A phone would zoom out to fit a wide page.


@pytest.fixture(scope="module")
def leagues(written):
    return written(pk.fit(two_leagues()))


def test_pictures_follow_the_theme(browser, written):
    colours = """[getComputedStyle(document.body).color,
        getComputedStyle(document.querySelector("svg text")).fill]"""
    path, seen = written(pk.fit(ladder("ab"))), []
    for scheme in ("light", "dark"):
        browser.open(path, scheme=scheme)
        seen.append(browser.run(colours))
    assert all(page == picture for page, picture in seen)
    assert seen[0] != seen[1]


@pytest.mark.parametrize("name", VERBS)
def test_a_report_of_raters_fits_a_phone_and_raises_no_error(browser, written, name):
    browser.open(written(VERBS[name](pk.read(two_camps()), rater="rater")), width=375)
    assert not any(browser.run(OVERFLOW))
    assert browser.heard("Log.entryAdded") == browser.heard("Runtime.exceptionThrown") == []
    assert browser.run("document.querySelectorAll('#pictures svg').length") >= 1
    items = "[...document.querySelectorAll('tbody .item')].filter((x) => x.offsetParent).length"
    assert browser.run(items) == (10 if name in ("segments", "tree") else 5)


def test_the_reader_picks_the_paths_of_a_history(browser, written):
    labels = dict(zip(("Ash", "Oak", "Elm", "Fir", "Yew"), AWKWARD_LABELS, strict=False))
    frame = matches(drift=2).with_columns(pl.col("left", "right").replace(labels))
    history = pk.track(pk.read(frame), time="date")
    ranked, shown = history.table()["item"].to_list(), '[...document.querySelectorAll(".paths li")]'
    browser.open(written(history), width=360)
    assert browser.run(f"{shown}.map((chip) => chip.textContent)") == ranked[:5]
    browser.run(f"""for (let left = 5; left--; ) {shown}[0].firstChild.click();
        const input = document.querySelector(".paths input");
        input.value = {json.dumps(AWKWARD_LABELS[1])};
        input.dispatchEvent(new Event("change"));
        document.querySelector(".paths .card > svg").onpointermove({{ clientX: 9999 }});""")
    assert browser.run(f"{shown}.map((chip) => chip.textContent)") == AWKWARD_LABELS[1:2]
    assert browser.run('document.querySelectorAll(".paths .band").length') == 1
    last = history.paths(AWKWARD_LABELS[1]).row(-1, named=True)
    reading = browser.run('document.querySelector(".paths [role=status]").textContent')
    assert reading.startswith(f"{last['time']}: {AWKWARD_LABELS[1]} ")
    score, _, half = reading.replace("\N{MINUS SIGN}", "-").split()[-3:]
    assert (float(score), float(half)) == pytest.approx(
        (last["score"], 1.96 * last["se"]), abs=0.6 * 10 ** -len(half.split(".")[1])
    )
    riser = browser.run('document.querySelector("#movers tbody .item").textContent')
    assert riser == history.changes()["item"][0]
    assert not any(browser.run(OVERFLOW)) and browser.run("document.title") != "broken"
    assert not browser.heard("Runtime.exceptionThrown") and not browser.heard("Log.entryAdded")
