import gzip
import io
import json
import random
import sys
import time
import warnings
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plackett as pk
from plackett.io.writers.frames import frame_bytes
from plackett.rankings.arrays import BELOW, MIDDLE, OPENS, TAIL
from tests.io.helpers import spelled, tally, typed

LABELS = ["Ash", "007", "7", "Zoë", "=1+1", "Oak, red"]


@st.composite
def weak_orders(draw):
    """A place for each of two or more items."""
    items = draw(st.lists(st.sampled_from(LABELS), min_size=2, unique=True))
    return {item: draw(st.integers(1, len(items))) for item in items}


def buckets(places):
    return [{item for item in places if places[item] == at} for at in sorted(set(places.values()))]


def layouts(rankings):
    items = sorted({item for places in rankings for item in places})
    rows = [(r, item, at) for r, places in enumerate(rankings) for item, at in places.items()]
    long = pl.DataFrame(rows, ["ranking", "item", "rank"], orient="row")
    wide = pl.DataFrame({item: [places.get(item) for places in rankings] for item in items})
    yield long, {}
    yield long.sort("item").select("item", "ranking", score=-pl.col("rank") / 8), {}
    yield wide, {"layout": "ranks", "columns": items, "unlisted": "absent"}
    yield wide.select(pl.all() / -4), {"layout": "scores", "columns": items}
    flipped = wide.transpose(include_header=True, header_name="item")
    yield (
        flipped,
        {
            "layout": "ranks",
            "transpose": True,
            "unlisted": "absent",
            "columns": flipped.columns[1:],
        },
    )
    orders = [[item for (item,) in buckets(p)] for p in rankings if len(buckets(p)) == len(p)]
    if len(orders) == len(rankings):
        padded = [order + [None] * (6 - len(order)) for order in orders]
        schema = {f"rank{at}": pl.String for at in range(1, 7)}
        yield (
            pl.DataFrame(padded, schema, orient="row"),
            {"layout": "orderings", "unlisted": "absent"},
        )
    if all(len(places) == 2 for places in rankings):
        pairs = [(*places, *places.values()) for places in rankings]
        columns = ["left", "right", "left_score", "right_score"]
        yield pl.DataFrame(pairs, columns, orient="row"), {"lower_is_better": True}


def formats(frame):
    yield frame
    yield frame.to_pandas()
    for kind in ("csv", "tsv", "parquet", "xlsx"):
        yield io.BytesIO(frame_bytes(frame, kind))
    yield io.BytesIO(frame.write_json().encode())
    yield io.BytesIO(gzip.compress(frame.write_ndjson().encode()))


@settings(max_examples=12)
@given(st.lists(weak_orders(), min_size=2, max_size=4))
def test_every_layout_and_format_gives_the_same_rankings_and_scores(tmp_path_factory, rankings):
    truth = pk.Rankings.from_orderings(list(map(buckets, rankings)))
    scores = pk.fit(truth).scores
    path = tmp_path_factory.mktemp("preflib") / "rankings.toi"
    pk.write(truth, path)
    assert tally(pk.read(path)) == tally(truth)
    for frame, options in layouts(rankings):
        for source in formats(frame):
            data = pk.read(source, **options)
            assert (data.items, tally(data)) == (truth.items, tally(truth))
        np.testing.assert_allclose(pk.fit(data).scores, scores, atol=1e-6)


PAIRS = [{"left": "a", "right": "b", "winner": side, "count": 2} for side in ("left", "b", "tie")]
SEEDS = {
    "long": ('ranking,item,rank,weight / 1,a,1,2 / 1,"b",T2,2 / 1,c,DNF,2 / 2,c,1,1 / 2,a,2,1', {}),
    "written": (
        "ranking,item,rank,slot,standing,unlisted / 1,a,1,1,ranked,absent / "
        "1,b,2,2,middle,absent / 1,c,2,3,middle,absent / 1,d,4,4,ranked,absent / "
        "2,a,1,1,ranked,first / 3,a,1,1,ranked,below",
        {},
    ),
    "pairs": ("home;away;home_score;away_score / a;b;1,5;0 / b;c;2;2", {}),
    "ranks": ("Title / id,Q [A],Q [B],Q [C] / 1,1,2,3 / 2,2nd,1st, / 3,1,,", {"layout": "ranks"}),
    "undecided": ("A,B,C / 1,2,3 / 2,3,1 / Total,5,4", {}),
    "scores": ("model,x,y / m,0.5,1e3 / n,-2,NA / o,1,2", {"transpose": True}),
    "orderings": ("rank1,rank2,rank3 / a,b,overvote / b,, / c,c,skipped", {}),
    "lists": ("a > b = c / b > a / c", {"layout": "orderings"}),
    "maxdiff": ("id,item,value / 1,a,1 / 1,b,0 / 1,c,0 / 1,d,-1", {}),
    "tricot": ("v_a,v_b,best,worst,w_a,w_b / x,y,A,B,Better,Worse", {"versus": "L"}),
    "preflib": (
        "# NUMBER ALTERNATIVES: 2 / # MODIFICATION TYPE: imbued / # ALTERNATIVE NAME 1: a / "
        "# ALTERNATIVE NAME 2: b / 2: 1,2 / 1: {1,2} / 1: 2",
        {"layout": "preflib"},
    ),
    "old preflib": ("2 / 1,a / 2,b / 3,3,2 / 2,1,2 / 1,{2,1}", {}),
    "json": (json.dumps(PAIRS), {}),
    "json lists": ('{"order": [["a", ["b", "c"]], ["c", "a", "b"]]}', {}),
    "json lines": ("\n".join(map(json.dumps, PAIRS)), {}),
    "nested json": (
        '{"winner":"a","loser":"b","x":{"y":[{"z":"\\\\"}]}} / {"winner":"b","loser":"c"}',
        {},
    ),
    "places": (
        "race,driver,pos / 1,a,1st / 1,b,T2 / 1,c,NC / 1,d,-99 / 2,c,P1 / 2,a,2. / 2,b,3 (last)",
        {"non_finishers": "below", "codes": {-99: "absent"}},
    ),
    "numbers": (
        "date;game;player;score / 1;x;a;1:02,5 / 1;x;b;1.234,5 / 2;x;c;7 ± 1 / 2;x;a;-3*",
        {"skip_bad_rows": True, "ranking": "date"},
    ),
    "printed lists": (
        "id,order / 1,\"['a', ['b', 'c']]\" / 2,\"['c', 'b\\u00e9']\"",
        {"unlisted": "below"},
    ),
    "long ballots": ("ballot,rank,choice / 1,1,a / 1,2,overvote / 2,1,b / 2,2,a|c / 3,1,c", {}),
    "counts": (
        "left,right,w,l,d / a,b,3,1,0 / b,c,2,2,1",
        {"left_wins": 3, "right_wins": 4, "tied": 5},
    ),
    "shares": ("left,right,p / a,b,70% / b,c,25%", {"left_wins": "p", "skip_bad_rows": True}),
    "matrix": (",a,b,c / a,-,0.5,0.25 / b,,x,0.9 / c,0.75,0.1,", {"layout": "matrix"}),
    "choice": (
        "options,winner / a;b;c,b / c;d,1 / a;d,",
        {"layout": "choice", "skip_bad_rows": True},
    ),
    "long choice": ("id,alt,choice / 1,a,0 / 1,b,1 / 2,a,1 / 2,c,0", {"layout": "choice"}),
    "seats": ("p1,s1,p2,s2,p3,s3 / a,1,b,2,c,3 / b,5,a,4,,", {"item": "1,3,5", "score": "2,4,6"}),
    "traits": (
        "v_a,v_b,v_c,x_best,x_worst,y_best,y_worst / p,q,r,A,B,C,C / q,r,s,B,A,A,",
        {"best": "4,6", "worst": "5,7", "skip_bad_rows": True},
    ),
    "qualtrics": (
        "ResponseId,Q_1,Q_2,Q_3,Q_4,Q_DO / Response ID,T - a,T - b,T - c,T - d,T - Display Order / "
        "R,2,,1,,1|2|3 / S,,1,,2,4|2|1",
        {"layout": "best-worst"},
    ),
    "surveymonkey": ("Respondent ID,Rank them,,,Age / ,a,b,c,Response / 1,1,2,3,9 / 2,3,1,2,8", {}),
    "benchmarks": (
        "model,loss,x,y,Score / m,1,4,7,4 / n,3,9,6,6",
        {"transpose": True, "layout": "scores"},
    ),
    "blt": ('4 1 / -4 / 2 1 2=3 0 / 1 3 - 4 1 0 # x / 0 / "a" / "b ""B""" / "c" / "d" / "t"', {}),
    "pgn": (
        '[White "a"] / [Black "b \\"B\\""] / [Result "1-0"] /  / 1. e4 {x} 1-0 / [White "c"] / '
        '[Black "a"] / [Result "*"]',
        {"non_finishers": "absent"},
    ),
    "spaces": ('race driver pos / "1" 1  "a b" 1 / "2" 1  c 2', {}),
}
SCRAPS = [*b',;"\n\r\t {}[]:#-.019>=|%\\\0\xff', b"NA", b"1e999", b"9" * 20, b"null", "é".encode()]


def edited(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        scrap, copied = rng.choice(SCRAPS), rng.randrange(len(content) + 1)
        scrap = bytes([scrap]) if isinstance(scrap, int) else scrap
        insert = rng.choice([b"", scrap, scrap, content[copied : copied + rng.randint(1, 20)]])
        content[start : start + rng.choice([0, 0, 1, 1, 2, 10, 1000])] = insert
    return bytes(content)


def check_invariants(data):
    arrays = data._arrays
    assert (arrays.sizes > 0).all()
    assert (arrays.marks[arrays.offsets[:-1]] == OPENS).all()
    assert (arrays.weights >= 0).all()
    assert list(data.items) == sorted(set(data.items))
    assert len(set(zip(arrays.owners(), arrays.entries, strict=True))) == len(arrays.entries)
    below = arrays.unlisted == BELOW
    assert (arrays.sizes[below] < data.n_items).all()
    assert not (below & (arrays.marked(TAIL) | arrays.marked(MIDDLE))).any()
    assert spelled(pk.read(data.to_frame())) == spelled(data)


def read_edited(name, rng):
    """Whether a random edit of a seed is read. The only other outcome is a `PlackettError`."""
    text, options = SEEDS[name]
    content = edited(text.replace(" / ", "\n").encode(), rng)
    try:
        try:
            data = typed(content, **(options if rng.random() < 0.8 else {}))
        except pk.PlackettError:
            return False
        check_invariants(data)
    except BaseException as error:
        error.add_note(f"{name}: {content!r}")
        raise
    return True


@pytest.mark.parametrize("name", SEEDS)
def test_edited_files_give_rankings_or_a_plackett_error(name):
    text, options = SEEDS[name]
    if name != "undecided":
        check_invariants(typed(text, **options))
    rng = random.Random(name)
    outcomes = {read_edited(name, rng) for _ in range(60)}
    assert outcomes == ({False} if name == "undecided" else {False, True})


if __name__ == "__main__":  # The same for so many seconds, with new edits.
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", pk.PlackettWarning)
    rng, stop, outcomes = random.Random(), time.process_time() + float(sys.argv[1]), Counter()
    while time.process_time() < stop:
        outcomes["read" if read_edited(rng.choice(list(SEEDS)), rng) else "refused"] += 1
    print(dict(outcomes))
