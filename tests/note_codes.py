"""Every code that the source gives a note."""

import ast
from pathlib import Path

import plackett

# The calls whose code is worked out, by file and expression. Any other such call is an error.
COMPUTED = {
    ("places.py", "code"): ["non-finishers", "non-starters"],
    ("leaderboard.py", "note['code']"): [],  # that of a saved note
    ("raters.py", "note['code']"): [],
    ("history.py", "note['code']"): [],
    ("notes.py", "code"): [],
    ("groups.py", "code"): [],  # that of another note
}


def codes_in_source():
    """Each code, and whether its note can be a warning."""
    codes = {}
    for path in Path(plackett.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func) in (
                "Note",
                "notes.Note",
                "counting_note",
            ):
                arguments = call.args[:1] if "counting" in ast.unparse(call.func) else call.args
                given = dict(zip(("code", "message", "warning"), arguments, strict=False))
                given |= {keyword.arg: keyword.value for keyword in call.keywords}
                warns = "warning" in given and ast.unparse(given["warning"]) != "False"
                for code in _codes_of(given.get("code"), path):
                    codes[code] = codes.get(code, False) or warns
    return codes


def _codes_of(node, path):
    if isinstance(node, ast.Constant):
        return [node.value]
    if node is None or getattr(node, "attr", None) == "code":  # A copy of another note.
        return []
    return COMPUTED[path.name, ast.unparse(node)]
