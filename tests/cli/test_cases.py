"""The small inputs that break other tools."""

import json
from math import log

import pytest


@pytest.fixture
def run(shared, cli):
    return lambda name, *options: cli("fit", shared / "cases" / name, "--format", "json", *options)


@pytest.fixture
def fitted(run):
    def parse(name, *options):
        result = run(name, *options)
        assert result.exit_code == 0, result.stderr
        document = json.loads(result.stdout)
        document["by_item"] = {row["item"]: row for row in document["items"]}
        document["by_code"] = {note["code"]: note["message"] for note in document["notes"]}
        return document

    return parse


def gap(document, one, other):
    return document["by_item"][one]["score"] - document["by_item"][other]["score"]


def test_two_groups(fitted, cli, tmp_path):
    fit = fitted("two-groups.csv", "--save", tmp_path / "fit")
    assert fit["prior"] == "none"
    assert gap(fit, "Ash", "Birch") == pytest.approx(log(2))
    assert gap(fit, "Cedar", "Dogwood") == pytest.approx(log(3))
    assert all(item in fit["by_code"]["components"] for item in fit["by_item"])
    places = [(row["component"], row["rank"], row["rank_upper"]) for row in fit["items"]]
    assert places == [(1, 1, 2), (1, 2, 2), (2, 1, 2), (2, 2, 2)]
    across = cli("predict", tmp_path / "fit", "--items", "Ash,Cedar")
    assert across.exit_code == 2 and "different components" in across.stderr


def test_unbeaten(fitted, run):
    fit = fitted("unbeaten.csv")
    first = fit["items"][0]
    assert fit["prior"] == "links" and "Ash never lost" in fit["by_code"]["no-maximum"]
    assert first["item"] == "Ash" and first["lower"] < 0 < first["score"] < 3 < first["upper"]
    refused = run("unbeaten.csv", "--prior", "none")
    assert refused.exit_code == 2 and "Ash never lost" in refused.stderr


def test_two_items(fitted):
    fit = fitted("two-items.csv")
    assert gap(fit, "Ash", "Birch") == pytest.approx(log(3))
    assert [row["se"] for row in fit["items"]] == pytest.approx([(1 / 6) ** 0.5] * 2)


def test_close_pair(fitted):
    items = fitted("close-pair.csv")["items"]
    assert [(row["rank_lower"], row["rank_upper"]) for row in items] == [(1, 2), (1, 2)]


def test_unknown_winner(run):
    result = run("unknown-winner.csv")
    assert result.exit_code == 2 and not result.stdout
    assert all(part in result.stderr for part in ("line 5", "maybe", "model_a", "tie"))


def test_chain(fitted):
    fit = fitted("chain.csv")
    assert fit["converged"] and gap(fit, "t01", "t30") == pytest.approx(29 * log(2), abs=1e-8)


def test_fractional_weights(fitted):
    assert gap(fitted("fractional-weights.csv"), "Ash", "Birch") == pytest.approx(log(4))


def test_non_finishers(fitted):
    assert fitted("non-finishers.csv")["model"] == "luce"


def test_repeated_item(fitted, run):
    result = run("repeated-item.csv")
    assert result.exit_code == 2 and "Birch" in result.stderr and "ranking" in result.stderr
    assert any(
        "best" in note["message"]
        for note in fitted("repeated-item.csv", "--duplicates", "best")["notes"]
    )


def test_awkward_names(fitted):
    names = {"007", "7", "NA", "=1+1", "<b>bold</b>", "Zoë, Jr."}
    assert set(fitted("awkward-names.csv")["by_item"]) == names


def test_old_format(fitted):
    fit = fitted("old-format.toi")
    assert fit["n_rankings"] == 7 and set(fit["by_item"]) == {"Oak, red", "Elm", "Ash"}
