"""The examples in the manual run: `python` blocks, and `$ plackett` lines of `console` blocks."""

import re
import shlex
from pathlib import Path

import pytest

from tests.note_codes import codes_in_source

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = {
    "cells.md": ["torch", "anndata"],
    "loss.md": ["torch"],
    "scale.md": ["distributed"],
    "uncertainty.md": ["arviz"],
}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, request, cli, tmp_path, monkeypatch):
    for module in EXTRAS.get(page.name, []):
        pytest.importorskip(module)
    folders = [ROOT / "examples"]
    if page.name not in ("README.md", "index.md"):  # A newcomer's first pages need only the clone.
        folders += [request.getfixturevalue("shared") / name for name in ("data", "cases")]
    for folder in folders:
        (tmp_path / folder.name).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            continue
        commands = re.findall(r"^\$ plackett (.*)", text.replace("\\\n", " "), re.MULTILINE)
        assert commands, f"a console block runs nothing: {text}"
        for command in commands:
            result = cli(*shlex.split(command, comments=True))
            assert result.exit_code == 0, f"{command}\n{result.stderr}"


def test_the_tutorial_shows_what_the_command_prints(cli):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "docs/index.md").read_text(), re.DOTALL)[1]
    assert shown in cli("fit", ROOT / "examples/simulated-regatta.csv").stdout


def test_the_tables_of_notes_list_every_code_and_mark_the_warnings():
    section = (ROOT / "docs/formats.md").read_text().split("\n## Notes\n")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    listed = [(code, bool(star)) for code, star in re.findall(r"`([a-z-]+)`(\*?)", cells)]
    assert sorted(listed) == sorted(codes_in_source().items())


def test_the_api_page_gives_each_signatures_own_defaults():
    """The page's reader of docstrings would take the first of `{"a", "b"}` for the default."""
    griffe, checked = pytest.importorskip("griffe"), 0
    waiting = [griffe.load("plackett", search_paths=[ROOT / "src"])]
    while waiting:
        found = waiting.pop()
        waiting += [member for member in found.members.values() if not member.is_alias]
        if not (found.is_function and found.docstring):
            continue
        for section in found.docstring.parse("numpy", warnings=False):
            for shown in section.value if section.kind.value == "parameters" else ():
                assert str(shown.default) == str(found.parameters[shown.name].default), found.path
                checked += 1
    assert checked > 150


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_first_example_needs_only_the_clone(page):
    first = BLOCK.search(page.read_text())
    assert not (first and re.search(r"\b(data|cases)/", first[2]))
