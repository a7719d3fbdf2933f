"""The `plackett` process on Windows' terms, and when it is interrupted."""

import os
import subprocess
import sys
from unittest.mock import Mock

import click
import pytest

from plackett import __main__
from plackett.cli import main


@pytest.mark.parametrize(("encoding", "command"), [("cp1252", "simulate"), ("cp437", "design")])
def test_help_prints_in_a_code_page(encoding, command):
    arguments = [sys.executable, "-m", "plackett", command, "--help"]
    output = subprocess.check_output(arguments, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert "within ± this" in " ".join(output.decode(encoding).split())


def test_a_pattern_is_left_for_plackett_to_expand(monkeypatch):
    given = {}
    monkeypatch.setattr(click.Command, "main", lambda _, **options: given.update(options))
    monkeypatch.setattr(__main__, "gc", Mock())
    __main__.run()
    assert given["windows_expand_args"] is False


def test_ctrl_c_gives_130(cli, monkeypatch):
    monkeypatch.setattr(main, "import_module", Mock(side_effect=KeyboardInterrupt))
    result = cli("fit", "votes.csv")
    assert (result.exit_code, result.stderr.strip()) == (130, "Interrupted.")
