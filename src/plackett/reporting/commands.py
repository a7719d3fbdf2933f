"""A fit as the command, and as the Python, that would make it again."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from plackett.support.text import printable

_BARE = re.compile(r"--[a-z-]+|\w[\w./:-]*", re.ASCII)
# Within double quotes, one of bash, cmd and PowerShell gives each of these a meaning.
_SPECIAL = re.compile(r'[$`\\"%!“”„]')


def shell_command(file: str, options: Mapping[str, Any], verb: str = "fit") -> str:
    """One line for every shell, or one for each kind if they would quote it differently."""
    words = ["plackett", verb, "./" * file.startswith("-") + file]
    for name, value in options.items():
        if isinstance(value, dict):  # The flag of `codes` is given once for each.
            words += [
                word for cell, means in value.items() for word in ("--code", f"{cell}={means}")
            ]
            continue
        words.append("--" + name.replace("_", "-"))
        if (plain := _plain(value)) is not True:
            words.append(",".join(map(str, plain)) if isinstance(plain, list) else plain)
    words = list(map(printable, words))

    def line(quote: Callable[[str], str]) -> str:
        return " ".join(word if _BARE.fullmatch(word) else quote(word) for word in words)

    if not any(map(_SPECIAL.search, words)):
        return line('"{}"'.format)
    return f"# bash or zsh\n{line(shlex.quote)}\n# PowerShell\n{line(_for_powershell)}"


def _for_powershell(word: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def python_code(
    file: str, reading: Mapping[str, Any], fitting: Mapping[str, Any], verb: str = "fit"
) -> str:
    def call(first: str, options: Mapping[str, Any]) -> str:
        return ", ".join([first, *(f"{name}={_plain(value)!r}" for name, value in options.items())])

    return (
        "import plackett as pk\n\n"
        f"data = pk.read({call(repr(file), reading)})\n"
        f"fit = pk.{verb}({call('data', fitting)})"
    )


def _plain(value: Any) -> Any:
    """Without NumPy's types, and with any sequence as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        return list(map(_plain, value))
    return value.item() if hasattr(value, "item") else value
