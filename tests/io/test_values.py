import polars as pl
import pytest

import plackett as pk
from plackett.io.table.values import to_flags, to_numbers


def numbers(cells, **options):
    return to_numbers(pl.Series(cells), "size", "row {}".format, **options).tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "−3", "1e2", "１２"], [1.5, 2, -3, 100, 12]),
        (["1,5", "1,234", "1.234,5"], [1.5, 1.234, 1234.5]),
        (["0,125", "1.234"], [0.125, 1234]),
        (["1.5", "1,234", "1,234,567"], [1.5, 1234, 1234567]),
        (["1 234,5", "12"], [1234.5, 12]),
        (["93%", "7.5 %"], [93, 7.5]),
        (["1:02.5", "1:00:00"], [62.5, 3600]),
        ([1, 2], [1, 2]),
    ],
)
def test_numbers(cells, expected):
    assert numbers(cells) == expected


def test_semicolons_make_the_comma_a_point():
    assert numbers(["1,234", "7"], semicolons=True) == [1.234, 7]
    with pytest.raises(pk.PlackettError, match="decimals or group thousands"):
        numbers(["1.234", "7"], semicolons=True)


@pytest.mark.parametrize("cell", ["1,234", "big", "", None, "NA", "inf", "5%", "1,2,3"])
def test_what_is_not_plainly_a_number_names_its_row(cell):
    with pytest.raises(pk.PlackettError, match="row 1: size is"):
        numbers(["7", cell])


def test_flags():
    assert to_flags(pl.Series(["TRUE", " no", "1"]), "neutral", str).tolist() == [True, False, True]
    assert to_flags(pl.Series([0.0, 1.0]), "neutral", str).tolist() == [False, True]
    with pytest.raises(pk.PlackettError, match='1: neutral is "maybe"'):
        to_flags(pl.Series(["yes", "maybe"]), "neutral", str)
