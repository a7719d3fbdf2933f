"""A fit as the command, and as the Python, that would make it again."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from plackett.support.text import printable

_WIDTH = 72


def shell_command(file: str, options: Mapping[str, Any]) -> str:
    lines = ["plackett fit " + _word("./" * file.startswith("-") + file)]
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        plain = _plain(value)
        if plain is not True:
            option += " " + _word(",".join(map(str, plain)) if isinstance(plain, list) else plain)
        if len(lines[-1]) + len(option) < _WIDTH:
            lines[-1] += " " + option
        else:
            lines.append("  " + option)
    return " \\\n".join(lines)


def python_code(file: str, reading: Mapping[str, Any], fitting: Mapping[str, Any]) -> str:
    def call(first: str, options: Mapping[str, Any]) -> str:
        return ", ".join([first, *(f"{name}={_plain(value)!r}" for name, value in options.items())])

    return (
        "import plackett as pk\n\n"
        f"data = pk.read({call(repr(file), reading)})\n"
        f"fit = pk.fit({call('data', fitting)})"
    )


def _word(value: object) -> str:
    return shlex.quote(printable(value))


def _plain(value: Any) -> Any:
    """Without NumPy's types, and with any sequence as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_plain, value))
    return value.item() if hasattr(value, "item") else value
