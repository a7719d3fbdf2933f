import io
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import plackett as pk
from plackett.results.pages.graph_tables import graph_of
from tests.reporting.examples import AWKWARD_LABELS, ladder, pairs, two_leagues

pytestmark = pytest.mark.filterwarnings("error:constrained_layout", "ignore:Glyph")


@pytest.fixture(autouse=True)
def no_window():
    matplotlib.use("agg")
    pyplot.close("all")  # Other files' tests leave theirs.


@pytest.fixture(scope="module")
def fit():
    return pk.fit(ladder("abcdef", 30, 10))


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def segments(ax):
    found = np.array([line for lines in ax.collections for line in lines.get_segments()])
    return found[np.argsort(found[:, 0, 1]), :, 0]


@pytest.mark.parametrize(
    ("plot", "ends"),
    [("leaderboard", ["lower", "upper"]), ("rank_intervals", ["rank_lower", "rank_upper"])],
)
def test_intervals_are_the_tables_on_the_axes_given(fit, plot, ends):
    ax = Figure().add_subplot()
    assert getattr(pk.plot, plot)(fit, ax) is ax
    assert names(ax) == list("abcdef")
    assert ax.yaxis_inverted()
    np.testing.assert_allclose(segments(ax), fit.table()[ends].to_numpy())
    assert not pyplot.get_fignums()


def test_a_plot_says_what_it_leaves_out(fit):
    assert "top 2 of 6" in pk.plot.leaderboard(fit, top=2).get_xlabel()
    assert names(pk.plot.leaderboard(fit, items=["e", "b"])) == ["b", "e"]
    ax = pk.plot.leaderboard(pk.fit(two_leagues()), component=2)
    assert names(ax) == ["x", "y"]
    assert "group 2 of 2" in ax.get_xlabel()
    stopped = pk.fit(ladder("abc"), method="mm", max_iterations=1)
    assert "NOT CONVERGED" in pk.plot.leaderboard(stopped).get_xlabel()


def test_head_to_head_reads_from_row_to_column():
    data = pk.Rankings.from_orderings([["a", "b"], ["b", "a"], [{"a", "b"}]], weights=[60, 20, 20])
    ax = pk.plot.head_to_head(pk.fit(data))
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (1, 0): "75",
        (0, 1): "25",
    }
    assert "tie, which has a chance of 20%" in ax.get_xlabel()


def test_the_graph_finds_the_bridge_and_the_components():
    data = pk.Rankings.from_orderings(
        [[*pair] for pair in ["ab", "bc", "ca", "cd", "de", "ef", "fd", "xy"]]
    )
    graph = graph_of(data)
    assert graph.nodes.filter("cut_off")["label"].to_list() == list("abc")
    assert graph.nodes["component"].to_list() == [0] * 6 + [1] * 2
    ax = pk.plot.comparison_graph(data)
    assert [len(lines.get_segments()) for lines in ax.collections[:2]] == [7, 1]
    assert ax.get_legend().get_texts()[0].get_text() == "least linked: 3 items, by a weight of 1"


def test_a_large_graph_is_drawn_as_groups():
    ring = np.column_stack([np.arange(800), np.roll(np.arange(800), 1)])
    ax = pk.plot.comparison_graph(pk.Rankings.from_orderings(np.vstack([ring, [[800, 801]]])))
    assert [text.get_text() for text in ax.texts] == ["400 items", "400 items", "2 items"]


def test_traces_follow_the_draws_of_their_item():
    posterior = pk.sample(pairs({("b", "a"): 30, ("a", "b"): 10}), draws=200, chains=2)
    ax = pk.plot.traces(posterior, top=1)
    assert names(ax)[0].startswith("b\n")
    for chain, line in enumerate(ax.lines):
        draws = posterior.draws[chain, :, posterior.items.index("b")]
        assert np.corrcoef(draws, line.get_ydata())[0, 1] == pytest.approx(
            -1
        )  # The axis points down.
    assert len(ax.lines) == 2
    assert names(pk.plot.leaderboard(posterior)) == ["b", "a"]
    assert len(pk.plot.head_to_head(posterior).texts) == 2


def test_the_budget_has_a_line_for_each_size_and_the_target():
    ax = pk.plot.budget(pk.budget(8, target_error=0.5, sizes=[2, 4]))
    assert len(ax.lines) == 3
    assert ax.lines[-1].get_ydata()[0] == 0.5


@pytest.mark.parametrize(
    "plot", ["leaderboard", "rank_intervals", "head_to_head", "comparison_graph", "traces"]
)
def test_labels_stay_text_and_leave_room_for_the_plot(plot):
    data = ladder(AWKWARD_LABELS)
    source = {
        "comparison_graph": lambda data: data,
        "traces": lambda data: pk.sample(data, draws=100),
    }
    ax = getattr(pk.plot, plot)(source.get(plot, pk.fit)(data))
    ax.figure.savefig(io.BytesIO())  # As mathematics, $x^$ would raise.
    assert any("$x^$" in text.get_text() for text in [*ax.get_yticklabels(), *ax.texts])
    assert ax.get_position().width > 0.45


def test_the_names_of_631_items_do_not_overlap(shared):
    ax = pk.plot.leaderboard(pk.fit(pk.read(shared / "data/golf-2021.csv")), top=None)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(segments(ax)) == 631
    assert len(boxes) > 30
    assert not any(upper.overlaps(lower) for upper, lower in pairwise(boxes))


def test_bad_requests_say_what_to_do(fit, tmp_path):
    fit.save(tmp_path / "fit")
    refusals = {
        "given a Rankings; expected a Fit": lambda: pk.plot.leaderboard(ladder("ab")),
        "expected a Posterior": lambda: pk.plot.traces(fit),
        "ax is a str": lambda: pk.plot.leaderboard(fit, "left"),
        'top is "0"': lambda: pk.plot.leaderboard(fit, top=0),
        'component is "2"': lambda: pk.plot.leaderboard(fit, component=2),
        'no item "z"': lambda: pk.plot.leaderboard(fit, items=["z"]),
        "a list of one or more": lambda: pk.plot.leaderboard(fit, items="ab"),
        "different components": lambda: pk.plot.leaderboard(
            pk.fit(two_leagues()), items=["a", "x"]
        ),
        "2 to 40 items, not 1": lambda: pk.plot.head_to_head(fit, top=1),
        "--errors auto": lambda: pk.plot.rank_intervals(pk.fit(ladder("ab"), errors="none")),
        "does not hold its rankings": lambda: pk.plot.calibration(pk.load(tmp_path / "fit")),
    }
    for message, request in refusals.items():
        with pytest.raises(pk.PlackettError, match=message):
            request()
    assert not pyplot.get_fignums()


def test_plots_show_the_anchor_and_only_those_with_a_rank():
    data = pairs({("a", "$x^$"): 90, ("$x^$", "a"): 10, ("new", "a"): 2, ("a", "new"): 1})
    fit = pk.fit(data, anchor="$x^$=5", min_rankings=10)
    ax = pk.plot.leaderboard(fit)
    ax.figure.savefig(io.BytesIO())
    assert list(ax.lines[0].get_xdata()) == [5, 5]
    assert "anchor, $x^$\nthe 2 with enough results" in ax.get_xlabel()
    assert names(ax) == names(pk.plot.rank_intervals(fit)) == ["a", "$x^$"]
    assert names(pk.plot.leaderboard(fit, items=["new"])) == ["new"]
    assert pk.plot.leaderboard(pk.fit(data, scale="share")).get_xlabel().startswith("share in %")
