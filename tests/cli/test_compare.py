import json

import pytest


def test_json_has_the_references_likelihood(cli, shared):
    result = cli("compare", shared / "data" / "puddings.csv", "--format", "json")
    rows = {row["model"]: row for row in json.loads(result.stdout)["models"]}
    assert result.exit_code == 0
    assert rows["davidson"]["log_likelihood"] == pytest.approx(-809.709510090287)
    assert rows["davidson"]["observed_buckets"] == pytest.approx(2 - 202 / 745)
    assert rows["luce"]["log_likelihood"] is None


def test_the_table_fits_a_terminal_and_reasons_are_notes(cli, shared):
    result = cli("compare", shared / "cases" / "non-finishers.csv")
    assert result.exit_code == 0
    assert "geometric-reverse" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_model_that_cannot_take_the_data_is_a_note(cli, shared):
    result = cli("compare", shared / "data" / "fruit.csv", "--models", "luce,davidson")
    assert "Not fitted, luce" in result.stderr
    assert result.stdout.startswith("davidson is best")
