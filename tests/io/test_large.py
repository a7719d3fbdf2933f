"""The paths that only large input takes, against plain twins."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import plackett as pk
from plackett.io.assembly.sorting import best_first, stable_order
from plackett.io.table import coding, grouping
from plackett.io.table.numbering import MOST_VALUES, by_address, by_short_text
from plackett.io.table.objects import by_text


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("prefix", ["", "race "])
@pytest.mark.parametrize("kernel_rows", [1000, coding.KERNEL_ROWS])
def test_a_large_long_table(shuffled, prefix, kernel_rows, monkeypatch):
    for module in (coding, grouping):
        monkeypatch.setattr(module, "KERNEL_ROWS", kernel_rows)
    rng, count, size = np.random.default_rng(0), 60_000, 5
    items = rng.integers(50_000, size=(count, 1)) + np.arange(size)
    frame = pl.DataFrame(
        {
            "ranking": prefix + pl.Series(np.repeat(rng.permutation(count), size)).cast(pl.String),
            "item": pl.Series(items.ravel()).cast(pl.String),
            "rank": pl.Series(["1", "2", "3", "DNF"]).gather(rng.integers(4, size=count * size)),
        }
    ).with_columns(rank=pl.when(pl.row_index() % size == 2).then(pl.lit("2")).otherwise("rank"))
    frame = frame[rng.permutation(len(frame))] if shuffled else frame
    twin = (
        frame.with_row_index()
        .with_columns(
            first=pl.col("index").min().over("ranking"), slot=pl.row_index().over("ranking") + 1
        )
        .sort("first", "rank", maintain_order=True)
    )
    found = pk.read(frame).to_frame()
    assert found["item"].equals(twin["item"])
    assert (found["slot"] == twin["slot"]).all()
    assert (found["rank"].is_null() == (twin["rank"] == "DNF")).all()
    with pytest.raises(pk.PlackettError, match=f"row {len(frame)} .* appears twice"):
        pk.read(pl.concat([frame, frame.tail(1)]))


def test_keys_too_wide_to_pack():
    assert stable_order(np.array([2**62, 5, 2**62, 0])).tolist() == [3, 1, 0, 2]
    owners, levels = np.int32([2**31 - 1, 0, 0, 0]), np.int32([0, 2**30, 5, 5])
    assert best_first(owners, levels, [slice(0, 4)]).tolist() == [2, 3, 1, 0]


def test_addresses_are_numbered_in_order_of_first_appearance():
    pool = np.array([f"model {number}" for number in range(5000)], object)
    objects = pool[np.random.default_rng(0).integers(5000, size=40_000)][::2]
    twin = {}
    expected = [twin.setdefault(id(cell), len(twin)) for cell in objects]
    codes, firsts = by_address(objects)
    assert codes.tolist() == expected
    assert firsts.tolist() == np.unique(expected, return_index=True)[1].tolist()
    assert by_address(np.arange(MOST_VALUES + 1.0).astype(object)) is None


def test_ascii_strings_are_numbered_by_their_text_and_other_objects_by_address():
    class Name(str):
        __slots__ = ()

    texts = [stem + end for stem in ("", "seven c", "x" * 15, "x" * 16) for end in ("", "a", "b\0")]
    texts += [f"model {number}" for number in range(3000)]
    others = ["é", "Жx", "model 1é", None, np.nan, 7, b"model 1", Name("model 1"), ()]
    picks = np.random.default_rng(0).integers(len(texts), size=20_000)
    cells = [text.encode().decode() for text in [*texts, *(texts[at] for at in picks)]] + others * 2
    objects, twin = np.fromiter(cells, object)[::-1], {}
    keys = (cell if type(cell) is str else (id(cell),) for cell in objects)
    expected = [twin.setdefault(key, len(twin)) for key in keys]
    codes, firsts = by_text(objects)
    assert codes.tolist() == expected
    assert firsts.tolist() == np.unique(expected, return_index=True)[1].tolist()
    assert by_text(np.array([f"n{number}" for number in range(MOST_VALUES + 1)], object)) is None


@pytest.mark.parametrize(
    "cells",
    [["b", None, "", "b", " é"], [3, None, 3, -1], [0.5, np.nan, None, 2.0, 0.5], [2**63, 1], []],
)
def test_a_short_column_is_coded_as_a_long_one(cells, monkeypatch):
    column = pl.Series(cells, dtype=None if cells else pl.String)
    short = coding.coded(column)
    monkeypatch.setattr(coding, "_FEW_ROWS", -1)
    long = coding.coded(column)
    assert short.values.dtype == long.values.dtype and len(short.values) == len(long.values)
    assert short.values.gather(short.codes).equals(long.values.gather(long.codes))


def test_short_text_is_numbered_in_order_of_first_appearance():
    pool = pl.Series(["", "\0", "a", "a\0", "Ж", *(f"twelve {n:05}" for n in range(3000))])
    cells = pool.gather(np.random.default_rng(0).integers(len(pool), size=30_000))
    column = pl.concat(
        [cells[7:9000], cells[:0], cells[9001:].str.strip_prefix("tw")], rechunk=False
    )
    twin = {}
    expected = [twin.setdefault(cell, len(twin)) for cell in column]
    codes, firsts = by_short_text(column)
    assert codes.tolist() == expected
    assert column.gather(firsts).to_list() == list(twin)
    assert by_short_text(pl.Series(["a", "thirteen char"])) is None


@pytest.mark.parametrize("stem", ["a", "é"])
@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]"])
def test_unshared_strings_in_pandas(dtype, stem):
    left = np.random.default_rng(0).integers(7, size=100_000)
    cells = {"winner": [f"a\0{n}" for n in left], "loser": [f"{stem}\0{(n + 1) % 7}" for n in left]}
    frame = pd.DataFrame(cells, dtype=dtype)
    frame = pd.concat([frame[:500], frame[500:]])
    assert pk.read(frame).to_frame().equals(pk.read(pl.DataFrame(cells)).to_frame())
    frame.loc[77, "loser"] = None
    with pytest.raises(pk.PlackettError, match=r"row 77 .*loser is blank"):
        pk.read(frame)


def test_equal_strings_at_two_addresses_are_one_item():
    rng = np.random.default_rng(0)
    models = np.array([f"model {number % 3}" for number in range(6)], object)
    left = rng.integers(6, size=100_000)
    winner = np.array(["model_a", "model_b", "tie"], object)[rng.integers(3, size=len(left))]
    frame = pd.DataFrame(
        {"model_a": models[left], "model_b": models[(left + 1) % 6], "winner": winner}
    )
    assert pk.read(frame).to_frame().equals(pk.read(pl.from_pandas(frame)).to_frame())
    frame.loc[77, "model_b"] = np.nan
    with pytest.raises(pk.PlackettError, match=r"row 77 .*model_b is blank"):
        pk.read(frame)
