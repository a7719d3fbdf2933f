import json

import numpy as np
import pytest

import plackett as pk
from benchmarks.rater_panels import centred, panel
from tests.examples import codes, message
from tests.raters.examples import TASTES, two_camps


@pytest.mark.parametrize(
    ("name", "file", "count"),
    [
        ("carconf", "raters/carconf.csv", 2),
        ("apa", "preflib/apa.soi", 3),
        ("dublin-north", "preflib/dublin-north.soi", 4),
    ],
)
def test_the_best_known_maxima_are_reached(shared, name, file, count):
    known = json.loads((shared / "reference/raters/mixtures.json").read_text())["sets"][name]
    (known,) = (fit for fit in known if fit["groups"] == count)
    data = pk.read(shared / "data" / file, unlisted="below")
    result = pk.segments(data, n_segments=count, prior="none")
    assert result.log_likelihood == pytest.approx(known["log_likelihood"], abs=0.01)
    assert result.candidates()["bic"][0] == pytest.approx(known["bic"], abs=0.02)
    assert result.shares == pytest.approx(known["shares"], abs=1e-3)
    for fit, scores in zip(result.fits.values(), known["scores"], strict=True):
        expected = dict(zip(known["items"], scores, strict=True))
        assert dict(zip(fit.items, fit.scores, strict=True)) == pytest.approx(expected, abs=2e-3)


def test_two_camps_are_found_with_their_members():
    result = pk.segments(pk.read(two_camps(300)), rater="rater")
    assert result.n_segments == 2
    assert result.candidates()["chosen"].to_list() == [False, True, False, False]
    assert result.shares == pytest.approx([2 / 3, 1 / 3], abs=0.03)
    assert result.share_errors[0] == pytest.approx(np.sqrt(2 / 9 / 300), rel=0.1)
    assert np.array([fit.scores for fit in result.fits.values()]) == pytest.approx(TASTES, abs=0.25)
    raters = result.raters()
    assert ((raters["segment"] == 2) == (raters["rater"] % 3 == 0)).mean() > 0.97
    assert (
        result.head_to_head(0, 2, rater=0).win < 0.2 < 0.7 < result.head_to_head(0, 2, rater=1).win
    )
    each = [fit.head_to_head(0, 2).win for fit in result.fits.values()]
    assert result.head_to_head(0, 2).win == pytest.approx(np.dot(each, result.shares))


def test_raters_who_are_alike_are_one_segment_with_the_plain_scores():
    data = panel(np.tile(TASTES[0], (200, 1)), 2, 4, np.random.default_rng(0))
    result = pk.segments(data, rater="rater")
    assert result.n_segments == 1
    assert result.fits[1].scores == pytest.approx(pk.fit(data, prior="normal:3").scores, abs=1e-4)


def test_one_ranking_of_three_items_cannot_settle_segments():
    data = panel(centred(TASTES[np.arange(600) % 2, :3]), 1, 3, np.random.default_rng(0))
    assert "only 2 of the 3" in message(pk.segments(data, n_segments=3), "weak-segments")
    data = panel(centred(TASTES[np.arange(600) % 2, :3]), 1, 3, np.random.default_rng(4))
    assert "barely identify" in message(pk.segments(data, n_segments=3), "weak-segments")
    assert "weak-segments" not in codes(
        pk.segments(pk.read(two_camps()), rater="rater", n_segments=2)
    )


@pytest.mark.parametrize("prior", ["auto", "none"])
def test_an_item_that_never_loses_in_a_segment_is_held(prior):
    scores = np.array([[40.0, 0.5, 0, -0.5], [-2, -1, 0, 1]])[np.arange(90) % 3 // 2]
    data = panel(scores, 6, 4, np.random.default_rng(0))
    result = pk.segments(data, rater="rater", n_segments=2, prior=prior)
    assert result.table().filter("held")["segment", "item"].rows() == [(1, 0)]
    assert "0 in segment 1" in message(result, "no-maximum")


def test_smooth_tastes_meet_the_cap_and_are_sent_to_respondents(monkeypatch):
    monkeypatch.setattr("plackett.raters.segments.MOST_SEARCHED", 3)
    rng = np.random.default_rng(0)
    result = pk.segments(panel(rng.normal(0, 2, (150, 5)), 6, 4, rng), rater="rater")
    assert "respondents" in message(result, "segments-capped")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_segments": 0}, "--n-segments"),
        ({"n_segments": 2.5}, "--n-segments"),
        ({"n_segments": 20}, "for 10 raters"),
        ({"prior": "gamma:2,1"}, "auto, none or normal:SD"),
        ({"seed": -1}, "--seed"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(pk.PlackettError, match=words):
        pk.segments(pk.read(two_camps(10)), rater="rater", **options)
