import csv
import json
from collections import Counter

import numpy as np
import pytest

import plackett as pk
from tests.io.helpers import note, tally

# Each file's options, total weight and items, as its collectors describe it.
FILES = {
    "arena-counts.csv": ("", 1_670_250, 129),
    "arena-hard.jsonl": ("", 2136, 5),
    "beans-tricot.csv": ("--versus Local", 3368, 11),
    "beans.csv": ("", 3368, 11),
    "best-worst-issues.csv": ("", 4550, 13),
    "football.csv": ("", 49_520, 337),
    "fruit.csv": ("", 6, 4),
    "golf-2021-last-event.csv": ("", 1, 20),
    "golf-2021.csv": ("", 46, 631),
    "llmfao.csv": ("", 8931, 59),
    "microsoft-forms.xlsx": ("", 2, 3),
    "minneapolis-2013.csv": ("", 79_358, 36),
    "nascar-83.csv": ("", 36, 83),
    "nascar-87.csv": ("", 36, 87),
    "nicabean.csv": ("--ranking id,trait", 5013, 10),
    "puddings.csv": ("", 745, 6),
    "salad-wide.csv": ("--layout ranks", 32, 4),
    "salad.csv": ("", 32, 4),
    "star-wars.csv": ("--layout ranks --columns 10-15", 836, 6),
    "ucr-benchmark.csv": ("--ranking dataset_name,iteration --score accuracy", 640, 8),
    "preflib/apa.soi": ("", 18_723, 5),
    "preflib/burlington.toc": ("", 8980, 6),
    "preflib/burlington.toi": ("", 8980, 6),
    "preflib/dublin-north.soi": ("", 43_942, 12),
    "preflib/french-approval.cat": ("", 365, 16),
    "preflib/nasa.toc": ("", 10, 32),
    "preflib/netflix.soc": ("", 588, 4),
    "preflib/skate.toc": ("", 9, 30),
    "preflib/web-search.soi": ("--unlisted below", 4, 1467),
    "preflib-old/apa.soi": ("", 18_723, 5),
    "preflib-old/burlington.toi": ("", 8980, 6),
    "preflib-old/netflix.soc": ("", 588, 4),
}


@pytest.fixture
def read(shared):
    def read(name):
        words = FILES[name][0].split()
        options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
        return pk.read(shared / "data" / name, **options)

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_file_fits_from_one_command(shared, cli, name):
    options, weight, n_items = FILES[name]
    run = cli("fit", shared / "data" / name, *options.split(), "--format", "json")
    assert run.exit_code == 0, run.stderr
    fit = json.loads(run.stdout)
    assert (fit["n_rankings"], fit["n_items"], fit["converged"]) == (weight, n_items, True)
    assert fit["notes"][0]["code"] == "read"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("salad-wide.csv", "salad.csv"),
        ("beans-tricot.csv", "beans.csv"),
        ("preflib/apa.soi", "preflib-old/apa.soi"),
        ("preflib/burlington.toi", "preflib-old/burlington.toi"),
        ("preflib/netflix.soc", "preflib-old/netflix.soc"),
    ],
)
def test_two_forms_of_one_data_set_agree(read, one, other):
    one, other = read(one), read(other)
    assert one.items == other.items
    assert tally(one) == tally(other)
    np.testing.assert_allclose(pk.fit(one).scores, pk.fit(other).scores, atol=1e-9)


def test_the_imbued_last_bucket_is_a_tail(read):
    def by_ballot(data):
        # The .toc cannot say whether a lone last candidate was written down.
        totals = Counter()
        for ranking, weight in tally(data).items():
            for item in data.items:
                ranking = ranking.replace(f"({item})", item)
            totals[ranking] += weight
        return totals

    assert by_ballot(read("preflib/burlington.toc")) == by_ballot(read("preflib/burlington.toi"))


def test_minneapolis_counts_agree_with_a_plain_loop(shared, read):
    with (shared / "data" / "minneapolis-2013.csv").open(newline="") as file:
        ballots = list(csv.reader(file))[1:]
    overvotes = repeats = empty = 0
    for ballot in ballots:
        overvotes += "overvote" in ballot
        valid = ballot[: ballot.index("overvote")] if "overvote" in ballot else ballot
        choices = [choice for choice in valid if choice != "undervote"]
        repeats += len(choices) - len(set(choices))
        empty += not choices
    data = read("minneapolis-2013.csv")
    assert f"{overvotes:,} ballots" in note(data, "overvotes")
    assert f"{repeats:,} repeats" in note(data, "duplicates")
    assert f"{empty:,} empty ballots" in note(data, "empty-rankings")
    assert len(data) == len(ballots) - empty
    assert data._arrays.has_unlisted_below


def test_star_wars_films_are_named_from_the_second_header_row(shared, read):
    data = read("star-wars.csv")
    assert data.items[4] == "Star Wars: Episode V The Empire Strikes Back"
    assert "350" in note(data, "empty-rankings")
    assert {"Gender", "RespondentID"} <= set(data._columns.unused)
    assert tally(pk.read(shared / "data" / "star-wars.csv", layout="ranks")) == tally(data)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("data/preflib/web-search.soi", "--unlisted"),
        ("data/nicabean.csv", "--ranking id,trait"),
        ("data/salad-wide.csv", "--layout ranks      A > B > C > D"),
        ("data/ucr-benchmark.csv", "--score"),
        ("cases/unknown-winner.csv", 'line 5: winner is "maybe"; expected model_a, model_b, tie'),
        ("cases/repeated-item.csv", '"Birch" appears twice in ranking 1'),
    ],
)
def test_a_file_that_needs_an_option_names_it(shared, cli, name, advice):
    run = cli("fit", shared / name)
    assert (run.exit_code, run.stdout) == (2, "")
    assert advice in run.stderr


def test_small_cases(shared):
    names = pk.read(shared / "cases" / "awkward-names.csv").items
    assert names == ("007", "7", "<b>bold</b>", "=1+1", "NA", "Zoë, Jr.")
    assert tally(pk.read(shared / "cases" / "old-format.toi")) == {
        "Oak, red > Ash=Elm": 3,
        "Ash > Oak, red > Elm": 2,
        "Elm > Ash > Oak, red": 2,
    }
