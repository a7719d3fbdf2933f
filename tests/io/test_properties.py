import gzip
import io
import json
import random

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
}
SCRAPS = [*b',;"\n\r\t {}[]:#-.019>=\0\xff', b"NA", b"1e999", b"9" * 20, b"null", "é".encode()]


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


@pytest.mark.parametrize("name", SEEDS)
def test_edited_files_give_rankings_or_a_plackett_error(name):
    text, options = SEEDS[name]
    rng = random.Random(name)
    for _ in range(60):
        try:
            data = typed(edited(text.replace(" / ", "\n").encode(), rng), **options)
        except pk.PlackettError:
            continue
        check_invariants(data)
