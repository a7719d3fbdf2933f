"""Small files that would cost gigabytes give a result or a refusal before the memory is spent."""

import gzip
import json

import polars as pl
import pytest

from plackett.io.formats.json_outline import Outline, outline_of
from tests.io.helpers import refusal, tally, typed

GAME = {"winner": "a", "loser": "b"}


@pytest.fixture(autouse=True)
def without_polars_readers(monkeypatch):
    for name in ("read_csv", "read_json", "read_ndjson"):
        monkeypatch.setattr(pl, name, lambda *_, **__: pytest.fail("Polars was given the file"))


def nested(depth):
    return '[{"winner": "a", "loser": "b", "x": ' + '{"x":' * depth + "1" + "}" * depth + "}]"


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def test_deep_json():
    assert "902 levels of nesting is past the limit of 200" in refusal(nested(900))
    assert tally(typed(nested(190))) == {"a > b": 1}


def test_a_new_key_in_every_row():
    assert "share so few keys" in refusal(lines(GAME | {f"k{n}": 1} for n in range(20_000)))
    inner = lines(GAME | {"about": {f"k{n}": 1}} for n in range(20_000))
    assert tally(typed(inner)) == {"a > b": 20_000}


@pytest.mark.parametrize("blank", [b"\n", b"\r", b" ,\r\n"])
def test_millions_of_blank_lines(blank):
    packed = gzip.compress(b"winner,loser\na,b\n" + blank * 2_100_000 + b"b,a\n")
    assert "blank lines is past the limit of 2,000,000" in refusal(packed)


def test_the_outline_counts_paths_and_ignores_the_insides_of_text():
    rows = [
        {"a": {"b": 1, "a key longer than one word": '{"c": [['}, "b": "\\"},
        {"a": {"A key longer than one word": [{"b": 2}, {"b": 3}, {"b": 4}]}, 'b":': 0},
    ]
    assert outline_of(lines(rows), "x") == Outline(depth=4, n_fields=7, n_values=10, n_objects=3)
