import json
import subprocess
import sys

import pytest

import plackett as pk
from plackett.cli.main import COMMANDS

VOTES = "model_a,model_b,winner,count\n" + "\n".join(
    [
        'Ash,"Oak, red",model_a,6',
        'Ash,"Oak, red",model_b,2',
        "Ash,Elm,tie,3",
        "Elm,Ash,model_a,1",
        "Ash,Elm,model_a,4",
    ]
)


@pytest.fixture
def votes(tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    return tmp_path / "votes.csv"


@pytest.fixture
def saved(cli, votes):
    assert cli("fit", votes, "--save", votes.with_suffix(".plackett")).exit_code == 0
    return votes.with_suffix(".plackett")


def test_help_imports_no_heavy_library():
    script = (
        "import sys; from plackett.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "heavy = {'numba', 'scipy', 'polars', 'numpy', 'torch', 'dask'} & set(sys.modules)\n"
        "sys.exit(', '.join(heavy) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(name in result.stdout for name in COMMANDS)


@pytest.mark.parametrize("name", [*COMMANDS, "cells train", "cells embed", "cells predict"])
def test_every_help_has_an_example(cli, name):
    assert f"  plackett {name}" in cli(*name.split(), "--help").stdout


def test_results_go_to_standard_output_and_notes_to_standard_error(cli, votes):
    result = cli("fit", votes)
    assert result.exit_code == 0 and result.stderr.startswith("Note: Read")
    assert "Note" not in result.stdout and "log weight of a tie of 2" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_fit_that_did_not_converge_prints_its_result_and_exits_3(cli, votes):
    result = cli("fit", votes, "--max-iterations", 1, "--format", "json")
    assert result.exit_code == 3 and "did not converge" in result.stderr
    assert json.loads(result.stdout)["converged"] is False


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--prior normal", "normal:SD"),
        ("--prior normal:-1", "normal:-1"),
        ("--prior normal:nan", "normal:nan"),
        ("--prior beta:2,2", "--model geometric"),
        ("--prior gamma:1,1", "above 1"),
        ("--model geometric --prior beta:0.5,1", "no mode"),
        ("--model luce", "geometric, geometric-reverse or davidson"),
        ("--model davidson --ties half", "--ties half"),
        ("--method mm", "ties"),
        ("--method em", "--model geometric"),
        ("--bound 0", "--bound"),
        ("--bound nan", "--bound"),
        ("--ties half --method mm --bound 1", "--bound"),
        ("--ties half --method spectral --prior normal:1", "cannot take --prior normal:1"),
        ("--ties half --method spectral --errors model", "--errors bootstrap"),
        ("--cluster judge", "judge"),
        ("--cluster model_a --errors model", "--cluster"),
        ("--replicates 100", "--errors bootstrap"),
        ("--neutral winner", "--order-effect"),
        ("--residual 1", "--features"),
        ("--threads 0", "--threads"),
        ("--seed -1", "--seed"),
        ("--save missing/folder/fit", "does not exist"),
        ("--frobnicate", "--frobnicate"),
    ],
)
def test_bad_options_get_one_message_and_exit_2(cli, votes, options, words):
    result = cli("fit", votes, *options.split())
    assert result.exit_code == 2 and not result.stdout
    assert result.stderr.count("Error") == 1 and words in result.stderr


@pytest.mark.parametrize("command", ["fit", "check"])
def test_one_item_is_refused(cli, tmp_path, command):
    (tmp_path / "one.csv").write_text("ranking,item,rank\n1,Ash,1\n2,Ash,1\n")
    result = cli(command, tmp_path / "one.csv")
    assert result.exit_code == 2 and "item" in result.stderr


def test_the_input_is_never_overwritten(cli, votes):
    for option in ("-o", "--save"):
        assert cli("fit", votes, option, votes).exit_code == 2
    assert votes.read_text() == VOTES


def test_predict_for_named_items(cli, saved):
    document = json.loads(
        cli("predict", saved, "--items", 'Ash, "Oak, red"', "--format", "json").stdout
    )
    pair, (ash, oak) = document["head_to_head"], document["items"]
    assert (ash["item"], oak["item"]) == ("Ash", "Oak, red")
    assert ash["win"] + oak["win"] == pytest.approx(1) == sum(pair.values())
    assert ash["share_first"] == pytest.approx(pair["win"] + pair["tie"])


@pytest.mark.parametrize(
    "text",
    [
        "Ash\nElm\n",
        "Player\r\nAsh\r\n\r\n Elm \r\n",
        "event,player\n1,Ash\n1,Elm\n",
        "who;seed\nAsh;1\nElm;2\n",
    ],
)
def test_predict_for_a_field_file(cli, saved, tmp_path, text):
    (tmp_path / "field.csv").write_bytes(text.encode())
    result = cli("predict", saved, "--field", tmp_path / "field.csv")
    assert result.stdout == cli("predict", saved, "--items", "Ash,Elm").stdout != ""


def test_predict_refuses_what_it_cannot_answer(cli, saved, votes, tmp_path):
    (tmp_path / "field.txt").write_text("Ashh\nElm\nAsh\n")
    (tmp_path / "cut").write_bytes(saved.read_bytes()[:-200])
    for arguments, words in [
        ((saved, "--items", "Ash,Yew"), '"Yew"'),
        ((saved, "--field", tmp_path / "field.txt"), '"Ashh"; did you mean "Ash"'),
        ((saved, "--items", "Ash,Ash"), "twice"),
        ((saved, "--items", "Ash"), "two items"),
        ((saved,), "--items"),
        ((votes, "--items", "Ash,Elm"), "not a saved fit"),
        ((tmp_path / "cut", "--items", "Ash,Elm"), "damaged"),
        ((tmp_path / "absent", "--items", "Ash,Elm"), "cannot read"),
    ]:
        result = cli("predict", *arguments)
        assert result.exit_code == 2 and words in result.stderr, arguments


def test_two_items_that_can_tie_lead_with_win_tie_and_loss(cli, shared, tmp_path):
    cli("fit", shared / "cases/draws.csv", "--save", saved := tmp_path / "draws.plackett")
    header, _, first, _ = cli("predict", saved, "--items", "A,B").stdout.splitlines()[2:]
    assert (header.split(), first.split()) == (
        ["item", "win", "tie", "loss"],
        ["A", "0.375", "0.500", "0.125"],
    )
    row = pk.load(saved).predict(["A", "B"]).row(0, named=True)
    assert (row["win"], row["win_outright"]) == pytest.approx((0.75, 0.375))


@pytest.mark.parametrize(
    ("options", "words"), [({"ties": "half"}, "half the chance"), ({"ties": "drop"}, "no tie")]
)
def test_python_callers_get_the_commands_cautions(shared, options, words):
    data = pk.read(shared / "cases/draws.csv")
    for result in (pk.fit(data, **options), pk.sample(data, draws=10, **options)):
        with pytest.warns(pk.PlackettWarning, match=words):
            result.predict(["A", "B"])
        with pytest.warns(pk.PlackettWarning, match=words):
            result.head_to_head("A", "B")
