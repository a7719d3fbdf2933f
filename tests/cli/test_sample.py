import json

import polars as pl
import pytest

import plackett as pk


@pytest.fixture
def votes(tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text("winner,loser,worker\n" + "Ash,Birch,w1\n" * 11 + "Birch,Ash,w2\n" * 9)
    return path


def test_json_is_that_of_the_verb(cli, votes):
    result = cli("sample", votes, "--format", "json", "--seed", 3, "--draws", 500, "--chains", 2)
    assert result.exit_code == 0
    assert (
        json.loads(result.stdout)
        == pk.sample(pk.read(votes), seed=3, draws=500, chains=2).to_dict()
    )
    assert "gamma:1,1" in result.stderr
    assert "--cluster worker" in result.stderr


def test_saves_for_predict_and_writes_rank_probabilities(cli, votes, tmp_path):
    saved, ranks = tmp_path / "votes.plackett", tmp_path / "ranks.csv"
    result = cli("sample", votes, "--save", saved, "--rank-probabilities", ranks)
    assert "r_hat" in result.stdout
    assert pl.read_csv(ranks).equals(pk.load(saved).rank_probabilities())
    predicted = cli("predict", saved, "--items", "Ash,Birch", "--format", "csv")
    assert pl.read_csv(predicted.stdout.encode())["win"][0] == pytest.approx(12 / 22, abs=0.01)


def test_poor_mixing_is_a_warning(cli, votes):
    result = cli("sample", votes, "--draws", 10)
    assert result.exit_code == 0
    assert "Warning: The chains have not mixed" in result.stderr


def test_a_close_pair_may_have_either_rank(cli, shared):
    items = json.loads(cli("sample", shared / "cases/close-pair.csv", "--format", "json").stdout)[
        "items"
    ]
    assert [(item["rank_lower"], item["rank_upper"]) for item in items] == [(1, 2), (1, 2)]


def test_refusals(cli, votes):
    for arguments, reason in [
        (["--model", "davidson"], "no Gibbs sampler"),
        (["--prior", "beta:1,1"], "does not suit the luce model"),
        (["--save", votes], "named twice"),
        (["-o", votes], "named twice"),
        (["--rank-probabilities", votes], "named twice"),
        (["--rank-probabilities", "-"], "name a file"),
        (["--save", "-"], "name a file"),
    ]:
        result = cli("sample", votes, *arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert reason in result.stderr
