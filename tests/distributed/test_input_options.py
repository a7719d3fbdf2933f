"""Each option of reading gives on shards what it gives on one file."""

import numpy as np
import pytest

import plackett as pk
from tests.distributed.pieces import write_texts
from tests.examples import message

# A header, the rows of two shards, and options.
CASES = {
    "codes": (
        "ranking,item,rank",
        "1,a,1 1,b,2 1,c,X",
        "2,c,1 2,a,2 2,b,Y",
        {"codes": {"X": "below"}, "non_finishers": "absent"},
    ),
    "bad rows": ("left,right,winner", "x,y,x x,y,w y,z,y", "z,x,z ,x,x", {"skip_bad_rows": True}),
    "counts": ("left,right,w,l", "a,b,3,1", "b,c,2,2", {"left_wins": "w", "right_wins": "l"}),
    "choice": ("options,winner", "x;y;z,x x;z,z", "y;z,y x;y,y x;y,x", {"layout": "choice"}),
    "seats": ("p,s,q,t", "a,2,b,1 b,2,c,1", "c,2,a,1", {"item": "p,q", "score": "s,t"}),
    "traits": (
        "v_a,v_b,v_c,x_best,x_worst,y_best,y_worst",
        "p,q,r,A,B,C,B",
        "q,r,s,A,C,C,A s,p,q,A,B,C,B",
        {"best": "4,6", "worst": "5,7"},
    ),
    "marks in one shard": (
        "id,candidate,rank",
        "1,a,1 1,b,2 2,c,1",
        "3,b,1 3,overvote,2 3,a,3",
        {},
    ),
    "ballots": ("ballot,candidate,rank", "1,a,1 1,b,2 2,b,1 2,a,2", "3,c,1", {}),
    "lone items": ("race,driver,rank", "1,a,1 1,b,2 2,b,1 2,a,2", "3,a,1", {}),
}


@pytest.mark.parametrize("name", CASES)
def test_same_fit(tmp_path, name):
    header, *bodies, options = CASES[name]
    sharded, whole = (
        pk.fit(pk.read(path, **options)) for path in write_texts(tmp_path, header, *bodies)
    )
    assert (sharded.items, sharded.n_rankings) == (whole.items, whole.n_rankings)
    assert sharded.scores == pytest.approx(whole.scores, abs=1e-7)
    warnings = [{note.code for note in fit.notes if note.warning} for fit in (sharded, whole)]
    assert warnings[0] == warnings[1]


def test_skipped_rankings_are_counted_over_all_the_shards(tmp_path):
    header, *bodies, options = CASES["bad rows"]
    fit = pk.fit(pk.read(write_texts(tmp_path, header, *bodies)[0], **options))
    assert "Left out 2 rankings" in message(fit, "bad-rows")


def test_blt_files(tmp_path):
    for name, ballots in (("a", "2 1 2 0\n1 2 0"), ("b", "1 3 1 0")):
        (tmp_path / f"{name}.blt").write_text(f'3 1\n{ballots}\n0\n"x"\n"y"\n"z"\n"Ward"\n')
    whole = pk.Rankings.from_orderings(
        [["x", "y"], ["y"], ["z", "x"]], weights=[2, 1, 1], unlisted="below"
    )
    sharded = pk.fit(pk.read(tmp_path / "*.blt", unlisted="below"))
    assert sharded.scores == pytest.approx(pk.fit(whole).scores, abs=1e-7)


def test_matrices(tmp_path):
    (tmp_path / "one.csv").write_text(",x,y\nx,0,3\ny,1,0\n")
    (tmp_path / "two.csv").write_text(",y,z\ny,0,2\nz,1,0\n")
    fit = pk.fit(pk.read(tmp_path / "*.csv", layout="matrix"))
    assert -np.diff(fit.scores) == pytest.approx(np.log([3, 2]), abs=1e-7)
