"""What is decided once for all the shards, what their notes say, and what is refused."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import plackett as pk
from plackett.distributed.reading import splits, tallies
from tests.distributed.pieces import checked_fit, codes, long_shards, write_frames, write_texts

LONG = "ranking,item,rank"
CYCLE = "1,a,1 1,b,2 2,b,1 2,c,2 3,c,1 3,a,2"


def refused(pattern, match, reading=None, **options):
    with pytest.raises(pk.PlackettError, match=match):
        pk.fit(pk.read(pattern, **reading or {}), **options)


def message(fit, code):
    (note,) = (note for note in fit.notes if note.code == code)
    return note.message


def test_a_pattern_is_lazy_and_sorted(tmp_path):
    folder = tmp_path / "data [old]"
    (folder / "sub.csv").mkdir(parents=True)
    for name in ("b.csv", "a.csv", "sub.csv/c.csv"):
        (folder / name).write_text("not read yet")
    shards = pk.read(folder / "*.csv")
    assert isinstance(shards, pk.Shards)
    assert shards.paths == (str(folder / "a.csv"), str(folder / "b.csv"))
    assert len(pk.read(folder / "**" / "*.csv").paths) == 3
    refused(folder / "*.parquet", "no file matches")
    (folder / "latest.csv").symlink_to(folder / "a.csv")
    refused(folder / "*.csv", "a.csv and .*latest.csv are one file")


def test_a_name_that_looks_like_a_pattern_stays_a_file(tmp_path):
    for name in ("votes[1].csv", "votes1.csv"):
        (tmp_path / name).write_text(f"winner,loser\n{name},b\n")
    assert "votes[1].csv" in pk.read(tmp_path / "votes[1].csv").items


def test_counts_in_notes_are_totals(tmp_path):
    bodies = (
        "1,a,1,1 1,b,2,1 1,c,DNF,1 2,a,1,2 3,a,1,0 3,b,2,0 4,a,1,1 4,a,2,1 4,c,3,1",
        "5,c,1,1 5,a,WD,1 5,b,DNF,1 5,d,DNS,1 6,b,1,1 7,c,1,0 7,b,2,0",
        "8,b,1,1 8,b,2,1 8,b,3,1 8,a,4,1 8,e,,1 9,a,DNF,1",
    )
    sources = write_texts(tmp_path, LONG + ",weight", *bodies)
    fit = checked_fit(sources, {"duplicates": "best", "non_finishers": "below"})
    assert "4 entries marked DNF or WD" in message(fit, "non-finishers")
    assert "3 repeats of an item in 2 rankings" in message(fit, "duplicates")
    read, left_out = (note.message for note in fit.notes if note.code == "single-item")
    assert "3 rankings" in read and "Left out 3 rankings" in left_out
    assert "2 rankings" in message(fit, "zero-weight")
    assert "(3 shards)" in fit.notes[0].message
    assert "7 rankings of 5 items" in fit.notes[0].message


def test_other_notes_name_a_shard(tmp_path):
    for index in range(3):
        (tmp_path / f"{index}.csv").write_text("Results\n" * (index > 0) + "winner,loser\na,b\nb,a")
    fit = pk.fit(pk.read(tmp_path / "*.csv"))
    assert message(fit, "title-rows").startswith("In 2 shards, such as 1.csv:")


def test_what_is_shared_does_not_tell_where_the_shards_lie(tmp_path, cli):
    folder = tmp_path / "confidential"
    for name, text in (("a", "Votes\nrank1,rank2\nx,y\ny,x"), ("b", ""), ("c", "rank1,rank2\nx,y")):
        (folder / name).mkdir(parents=True)
        (folder / name / "votes.csv").write_text(text)
    page, saved = tmp_path / "page.html", tmp_path / "saved.plackett"
    result = cli("fit", folder / "*" / "votes.csv", "--report", page, "--save", saved)
    assert result.exit_code == 0, result.stderr
    assert message(pk.load(saved), "empty-shards").endswith(f": {Path('b', 'votes.csv')}.")
    assert "confidential" not in page.read_text(encoding="utf-8") + str(pk.load(saved).notes)
    predicted = cli("predict", saved, "--items", "x,y", "--format", "csv")
    assert pl.read_csv(predicted.stdout.encode())["win"][0] == pytest.approx(2 / 3)


IMBUED = "# DATA TYPE: toc\n# MODIFICATION TYPE: imbued\n# NUMBER ALTERNATIVES: 3\n" + "\n".join(
    f"# ALTERNATIVE NAME {number}: {name}" for number, name in enumerate("abc", 1)
)
# A header, and rows that give each of the codes a count of 1. @ is the shard's number.
COUNTED = {
    "blank-places non-finishers non-starters duplicates single-item": (
        LONG,
        "@1,a,1 @1,a,2 @1,b,2 @1,c,DNF @1,d,DNS @1,e, @2,b,1",
        {"duplicates": "best", "non_finishers": "below"},
    ),
    "empty-rankings overvotes undervotes padding": (
        "rank1,rank2,rank3",
        "a,b,skipped b,overvote,a overvote,, a,0,0",
        {"unlisted": "below"},
    ),
    "no-result duplicates": (
        "left,right,winner",
        "x,y,x x,y, x,x,left",
        {"duplicates": "best", "non_finishers": "absent"},
    ),
    "no-best no-worst": (
        "set,item,choice",
        "@1,a,1 @1,b,0 @1,c,-1 @2,b,1 @2,a,0 @2,c,0 @3,a,0 @3,b,0 @3,c,0",
        {},
    ),
    "empty-rows repeated-headers formula-guards": ("winner,loser", "a,b , winner,loser '=c,a", {}),
    "imbued": (IMBUED, "1:1,{2,3} 1:2,1,3", {"layout": "preflib", "unlisted": "below"}),
}


@pytest.mark.parametrize("wanted", COUNTED)
def test_each_counting_note_adds_up(tmp_path, wanted):
    header, body, reading = COUNTED[wanted]
    sources = write_texts(tmp_path, header, body.replace("@", "1"), body.replace("@", "2"))
    assert set(wanted.split()) <= set(codes(checked_fit(sources, reading)))


def test_a_count_in_plain_words_does_not_pass_for_a_total():
    note = pk.Note("duplicates", "Passed over 2 repeats in 1 heat.")
    (total,) = tallies.joined(*(tallies.tallies_of([note], name) for name in "ab")).values()
    assert total.total(str).message == f"In 2 shards, such as a: {note.message}"


@pytest.mark.parametrize(
    ("one", "other", "reading"),
    [
        ("a,b,c b,a,c c,a,d", "a,b, c,d,", {"layout": "orderings", "unlisted": "absent"}),
        ("a>b>c b>a>c c>a>b", "c>b>a", {"layout": "orderings"}),
        ("winner,loser a,b b,a", "a,b", {}),
    ],
)
def test_a_ranking_is_not_lost_as_a_small_shards_header(tmp_path, one, other, reading):
    for index, text in enumerate((one, other)):
        (tmp_path / f"{index}.csv").write_text(text.replace(" ", "\n"))
    refused(tmp_path / "*.csv", "1.csv starts with a row that was taken for a header", reading)


def test_columns_named_by_position_need_no_header(tmp_path):
    for index, text in enumerate(("a,b\nb,a", "b,a\na,b\na,b")):
        (tmp_path / f"{index}.csv").write_text(text)
    assert pk.fit(pk.read(tmp_path / "*.csv", winner=1, loser=2)).n_rankings == 5


def test_orderings_need_no_header(tmp_path):
    for index, text in enumerate(("a,b\nb,a", "a,b\na,b")):
        (tmp_path / f"{index}.csv").write_text(text)
    assert pk.fit(pk.read(tmp_path / "*.csv", layout="orderings")).n_rankings == 4


def test_empty_and_uninformative_shards(tmp_path):
    bodies = "", CYCLE, "4,z,1", "5,a,1 6,b,1"
    sources = write_texts(tmp_path, LONG, *bodies)
    (tmp_path / "part4.csv").touch()
    fit = checked_fit(sources)
    assert "2 shards with no ranking" in message(fit, "empty-shards")
    assert "z" in message(fit, "unused-items")
    refused(tmp_path / "part[04].csv", "no shard of .* holds a ranking")
    refused(tmp_path / "part[23].csv", "no ranking compares two items")


def test_an_empty_parquet_shard_and_a_weightless_one(tmp_path):
    one, two = long_shards(2)
    checked_fit(write_frames(tmp_path, [one.clear(), one, two.with_columns(weight=0)]))


def test_a_shard_of_ties_alone_under_ties_drop(tmp_path):
    sources = write_texts(tmp_path, "left,right,winner", "a,b,tie a,c,tie", "a,b,a a,b,b")
    assert "2 ties" in message(checked_fit(sources, ties="drop"), "ties-dropped")


def test_labels_are_text_in_every_format(tmp_path):
    pl.DataFrame({"winner": [7, 10], "loser": [10, 7]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"winner": [7.0], "loser": [10.0]}).write_parquet(tmp_path / "b.parquet")
    (tmp_path / "c.csv").write_text("Winner,Loser\n007,7\n7,007\n")
    fit = pk.fit(pk.read(tmp_path / "*"))
    assert dict(fit.table().select("item", "n").rows()) == {"007": 2, "10": 3, "7": 5}


def test_spellings_are_compared_across_shards(tmp_path):
    bodies = "Zo\u00eb,Al Al,Zo\u00eb", "Zoe\u0308,al al,Zoe\u0308"
    fit = checked_fit(write_texts(tmp_path, "winner,loser", *bodies))
    assert fit.n_items == 3
    assert {"merged-spellings", "similar-labels"} <= set(codes(fit))


def test_ballots_are_judged_over_all_shards(tmp_path):
    # Alone, the first would be complete, and the second would stop and ask.
    bodies = "a,b, b,a,", "c,a, b,c, a,b,c", "c,, a,,"
    sources = write_texts(tmp_path, "rank1,rank2,rank3", *bodies)
    assert "6 incomplete rankings" in message(checked_fit(sources), "unlisted-below")
    refused(tmp_path / "part[01].csv", "list only some of the 3 items")


def test_a_listed_tail_joins_the_items_of_other_shards(tmp_path):
    bodies = "1,a,1 1,b,DNF 1,c,DNF 2,b,1 2,c,2 2,a,3", "3,d,1 3,a,2 4,c,1 4,d,DNF"
    checked_fit(write_texts(tmp_path, LONG, *bodies), {"unlisted": "below"})


def test_pairs_above_the_items_of_other_shards(tmp_path):
    pattern, whole = write_texts(tmp_path, "winner,loser", "a,b b,a a,b", "c,a b,c")
    fits = [pk.fit(pk.read(source, unlisted="below")) for source in (pattern, whole)]
    np.testing.assert_allclose(fits[0].scores, fits[1].scores, atol=1e-7)


def test_written_shards_keep_what_unlisted_means(tmp_path):
    parts = [[["a", "b"], ["b"], ["b", "a"]], [["c"], ["a", "c", "d"], ["d", "b"]]]
    for index, part in enumerate(parts):
        frame = pk.Rankings.from_orderings(part, unlisted="below", items=list("abcde")).to_frame()
        shifted = pl.col("ranking") + 10 * index * (pl.col("ranking") > 0)
        frame.with_columns(shifted).write_csv(tmp_path / f"{index}.csv")
    whole = pk.Rankings.from_orderings(parts[0] + parts[1], unlisted="below", items=list("abcde"))
    fit = pk.fit(pk.read(tmp_path / "*.csv"))
    np.testing.assert_allclose(fit.scores, pk.fit(whole).scores, atol=1e-7)


def test_ranks_with_a_column_that_one_shard_leaves_blank(tmp_path):
    sources = write_texts(tmp_path, "a,b,c", "1st,2nd,3rd 3rd,2nd,1st", "1,2, 2,1, 2,1,")
    fits = [pk.fit(pk.read(source, unlisted="absent")) for source in sources]
    np.testing.assert_allclose(fits[0].scores, fits[1].scores, atol=1e-7)
    refused(sources[0], '"c" is read in .* and passed over in', {"non_finishers": "below"})


def test_best_worst(tmp_path):
    rows = [
        f"{s},{'abcde'[(s * step + at) % 5]},{(1, 0, 0, -1)[at]}"
        for s, step in zip(range(10), [1] * 5 + [2] * 5, strict=True)
        for at in range(4)
    ]
    checked_fit(write_texts(tmp_path, "set,item,choice", " ".join(rows[:12]), " ".join(rows[12:])))
    pattern, _ = write_texts(tmp_path, "set,item,choice", " ".join(rows[:14]), " ".join(rows[14:]))
    refused(pattern, "set 3 has rows in both")
    pattern, _ = write_texts(tmp_path, "set,item,choice", " ".join(rows[:39]), " ".join(rows[39:]))
    refused(pattern, "part1.csv holds no ranking")


def test_preflib(tmp_path):
    for index, names in enumerate(("ab", "bc")):
        header = "".join(f"# ALTERNATIVE NAME {at}: {name}\n" for at, name in enumerate(names, 1))
        (tmp_path / f"{index}.soc").write_text(
            f"# NUMBER ALTERNATIVES: 2\n{header}2: 1,2\n1: 2,1\n"
        )
    refused(tmp_path / "*.soc", "add --unlisted below")
    fit = pk.fit(pk.read(tmp_path / "*.soc", unlisted="absent"))
    np.testing.assert_allclose(fit.scores, np.log(2) * np.array([1, 0, -1]), atol=1e-7)


@pytest.mark.parametrize(
    ("one", "other", "match"),
    [
        (f"{LONG} {CYCLE}", "ranking,item,score 7,a,1 7,b,2", "places from .* but .* scores from"),
        (f"{LONG} {CYCLE}", "winner,loser a,b", "1.csv"),
        ("rank1,rank2 a,b b,a", "loser,winner a,b", "1.csv has the layout pairs"),
        # A is a side in the first; the second alone would take it for the item.
        ("left,right,winner C,B,A B,A,A", "left,right,winner B,A,A", "1.csv.*both an item's name"),
        ("winner,loser a,b", "winner,loser,count b,a,3", '1.csv has weights in "count"'),
        ("rank1,rank2,rank3 a,0,0 b,a,0", "rank1,rank2,rank3 a,b,0", '"0" pads the rows'),
        ("rank1,rank2,rank3 a,NA,NA b,a,NA", "rank1,rank2,rank3 a,b,na", '"na" pads the rows'),
    ],
)
def test_shards_that_read_differently_are_refused(tmp_path, one, other, match):
    for index, text in enumerate((one, other)):
        (tmp_path / f"{index}.csv").write_text(text.replace(" ", "\n"))
    refused(tmp_path / "*.csv", match)


@pytest.mark.parametrize("rest", ["3,b,3 4,a,1 4,b,2", "3,b,3", "3,b,DNF"])
def test_a_split_ranking_is_refused(tmp_path, rest):
    pattern, _ = write_texts(tmp_path, LONG, CYCLE, "9,a,1 9,b,2", rest)
    refused(pattern, "ranking 3 has rows in both .*part0.csv and .*part2.csv")


def test_a_split_is_found_among_shuffled_names_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "HASHES_IN_MEMORY", 70)
    names = np.random.default_rng(0).permutation(300)
    frames = [
        frame.with_columns(ranking=names[frame["ranking"]], season=pl.lit("a"))
        for frame in long_shards()
    ]
    reading = {"ranking": "season,ranking"}
    checked_fit(write_frames(tmp_path, frames), reading)
    for row in (0, 100, 200):
        stray = frames[1].slice(row, 1).with_columns(item=pl.lit("stray"))
        pattern, _ = write_frames(tmp_path, [*frames[:4], pl.concat([frames[4], stray])])
        refused(pattern, f"ranking {stray['ranking'][0]}, season a has rows in both", reading)


def test_names_that_only_share_a_hash_are_not_a_split(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "_hashes", lambda keys: np.zeros(len(keys), np.uint64))
    checked_fit(write_texts(tmp_path, LONG, "1,a,1 1,b,2 3,b,1 3,a,2", "2,a,1 2,b,2"))


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_shard_is_named(tmp_path, kept):
    pattern, _ = write_frames(tmp_path, long_shards(3))
    data = (path := tmp_path / "part001.parquet").read_bytes()
    path.write_bytes(data[: int(kept * len(data))])
    refused(pattern, "part001.parquet")


def test_a_column_of_possible_clusters_is_noted(tmp_path):
    pattern, _ = write_texts(tmp_path, "winner,loser,judge", "a,b,x", "b,a,y")
    hint = message(pk.fit(pk.read(pattern)), "unused-cluster")
    assert hint.endswith("--cluster judge may widen them severalfold.")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "spectral"},
        {"method": "independent-breaking"},
        {"errors": "bootstrap"},
        {"cluster": "judge"},
        {"by_component": True},
        {"features": "features.csv"},
        {"covariates": "length"},
        {"order_effect": True},
    ],
    ids=str,
)
def test_unsupported_options_are_refused_before_reading(tmp_path, options, monkeypatch):
    monkeypatch.setattr("plackett.distributed.shards.MOST_JOINED_BYTES", 0)
    (tmp_path / "a.csv").write_bytes(b"\0")
    flag = next(iter(options)).replace("_", "-")
    refused(tmp_path / "*.csv", f"shards cannot take --{flag}", **options)


def test_other_misuse(tmp_path):
    pattern, whole = write_texts(tmp_path, LONG, CYCLE)
    refused(pattern, "--transpose", {"transpose": True})
    refused(pattern, "--workers is", workers=0)
    refused(pattern, "give one of the two", workers=2, scheduler="")
    refused(whole, "--workers is for shards", workers=2)
    refused(whole, "--scheduler is for shards", scheduler="")


@pytest.mark.parametrize(
    "verb",
    [
        lambda shards: pk.check(shards),
        lambda shards: pk.compare(shards),
        lambda shards: pk.sample(shards),
        lambda shards: pk.fit_by(shards, "season"),
        lambda shards: pk.bounds(shards, bound=2),
        lambda shards: pk.simulate({"a": 0.0, "b": 1.0}, shards),
        lambda shards: pk.design(given=shards, size=2, n_rankings=3),
        lambda shards: pk.write(shards, "-"),
    ],
)
def test_other_verbs_refuse_large_shards(tmp_path, verb, monkeypatch):
    monkeypatch.setattr("plackett.distributed.shards.MOST_JOINED_BYTES", 0)
    with pytest.raises(pk.PlackettError, match="only a plain fit"):
        verb(pk.read(write_texts(tmp_path, LONG, CYCLE)[0]))


def test_the_command_line(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("plackett.distributed.shards.MOST_JOINED_BYTES", 0)
    pattern, whole = write_frames(tmp_path, long_shards(2))
    sharded, single = (cli("fit", source) for source in (pattern, whole))
    assert (sharded.exit_code, sharded.stdout) == (0, single.stdout)
    first = tmp_path / "part000.parquet"
    for arguments, words in [
        (["fit", pattern, "-o", first], "named twice"),
        (["fit", pattern, "--save", "-"], "name a file"),
        (["fit", pattern, "--report", "-"], "name a file"),
        (["fit", pattern, "--by", "season"], "only a plain fit"),
        (["fit", first, tmp_path / "part001.parquet"], "in quotes"),
        (["compare", pattern], "only a plain fit"),
        (["check", pattern], "only a plain fit"),
        (["sample", pattern], "only a plain fit"),
        (["bounds", pattern], "only a plain fit"),
    ]:
        result = cli(*arguments)
        assert (result.exit_code, words in result.stderr) == (2, True), arguments


@pytest.mark.parametrize(
    ("header", "bodies", "reading", "column"),
    [
        (
            "judge,flight,item,rank",
            ("1,1,a,1 1,1,b,2 1,2,b,1 1,2,a,2", "2,1,a,1 2,1,b,2"),
            {"ranking": "judge,flight"},
            "judge",
        ),
        (
            "v_a,v_b,best,worst,w_a,w_b",
            ("x,y,A,B,Better,Worse", "x,y,B,A,Worse,Better"),
            {"versus": "L"},
            "source_row",
        ),
    ],
)
def test_dependence_is_pointed_out_as_in_one_file(tmp_path, header, bodies, reading, column):
    fit = checked_fit(write_texts(tmp_path, header, *bodies), reading)
    assert f"--cluster {column} " in message(fit, "unused-cluster")
