"""A file as people save or type it gives the same rankings as a clean one."""

import gzip

import pytest

from tests.io.helpers import note, refusal, spelled, typed

CLEAN = "ranking,item,rank,weight\n1,Zoë,1,0.5\n1,Elm,2,0.5\n1,Fir,2,0.5\n2,Fir,1,2\n2,Zoë,3,2\n"
HEAD, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())

VARIANTS = {
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("2\n", "2\r"),
    "no final line end": CLEAN.strip(),
    "title": "Results\n\n" + CLEAN,
    "title with a comma": "Results, spring\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "export details": "# Exported: 1 May, 2025\n# By: a, b, c, d, e\n" + CLEAN,
    "group names": "Details,,Values,\n" + CLEAN,
    "leading blank lines": "\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,F", "\n\n,,,\n  \n2,F") + ",,,\n\n",
    "padded cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "one padded key": CLEAN.replace("1,Elm", " 1 ,Elm\xa0"),
    "quotes": QUOTED,
    "padded quotes": QUOTED.replace(",", " , "),
    "space before quotes": QUOTED.replace(",", ", "),
    "header case": "RANKING, Item ,Rank,WEIGHT\n" + BODY,
    "trailing separator": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "ordinals": CLEAN.replace("ë,1,", "ë,1st,").replace(",2,0", ",T2,0").replace(",3,", ",3=,"),
    "points": CLEAN.replace("ë,1,", "ë,1.0,").replace(",3,", ",3.,"),
    "joined files": CLEAN.replace("\n2,F", f"\n\ufeff{HEAD}\n2,F"),
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "total row": CLEAN + "Total,,9,5.5\n",
    "two accents": CLEAN.replace("Zoë,3", "Zoe\u0308,3"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_same_result(name):
    data = typed(VARIANTS[name])
    assert spelled(data) == ["Zoë > Elm=Fir", "Fir > Zoë"]
    assert data.weights.tolist() == [0.5, 2]


@pytest.mark.parametrize("label", ["Ж", "é", "日本語", '5" nail', "a\x1b[31mb"])
def test_labels_survive(label):
    assert label in typed("winner,loser\n" + f"{label},x\n" * 30).items


def test_another_encoding_is_named():
    text = "winner,loser\nЖук,Ёж\n"
    assert typed(text.encode("cp1251"), encoding="cp1251").items == ("Ёж", "Жук")
    assert "--encoding" in refusal(text.encode("utf-16-le"))
    assert "--encoding" in refusal(text, encoding="klingon")
    assert "--encoding" in refusal(text.encode("cp1251"), encoding="utf-8")


def test_labels_that_look_alike_are_kept_apart_and_named():
    data = typed("winner,loser / Red Oak,red  oak / Elm,Red Oak")
    assert data.n_items == 3
    assert '"Red Oak" and "red  oak"' in note(data, "similar-labels")


def test_lines_are_counted_past_titles_empty_rows_and_line_breaks():
    text = 'Title\n\nranking,item,rank\n1,"a\nb",1\n\n1,c,oops\n'
    assert 'line 7: rank is "oops"' in refusal(text)
    assert 'line 7: rank is "oops"' in refusal(text.replace("\n", "\r"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("ranking,item,rank", "no rows"),
        ("ranking,item,rank / 1,a,1", "only one item"),
        ("ranking,item,rank / 1,a,1 / 1,Oak, red,2", "line 3: there are more cells"),
        ("winner,loser / " + "a,b / " * 200 + "Oak, red,b", "line 202: there are more cells"),
        ('winner,loser / a,b / "a,b / "c",d', "line 3: a cell is too long, or its quotes"),
        ("winner,loser / a," + "b" * 10_001, "past the limit of 10,000"),
        ("ranking,item,rank,rank / 1,a,1,2 / 1,b,2,1", "--rank could be"),
        ("foo,bar / a,b", "cannot tell the layout"),
    ],
)
def test_bad_files_get_a_clear_message(text, words):
    assert words in refusal(text)


@pytest.mark.parametrize("space", ["\xa0", "\u202f"])
def test_a_no_break_space_makes_no_second_item(space):
    data = typed(f"left,right,winner / Red Oak,Elm,Red{space}Oak / Elm,Red{space}Oak,Elm")
    assert spelled(data) == ["Red Oak > Elm", "Elm > Red Oak"]
    assert '"Red Oak"' in note(data, "merged-spellings")
