"""Users' text inside messages and terminals."""

from collections.abc import Sequence

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0)]
# Line separators and the marks that reorder the text around them.
_LAYOUT_MARKS = [0x061C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS + _LAYOUT_MARKS}
_LONGEST_SHOWN = 80


def printable(value: object) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return str(value).translate(_ESCAPES)


def shortened(value: object) -> str:
    text = printable(value)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"


def quoted(value: object) -> str:
    return f'"{shortened(value)}"'


def listing(values: Sequence[object], *, most: int = 8, joiner: str = "and") -> str:
    """`a, b and c`; a long list ends in `and 12 more`."""
    words = [shortened(value) for value in values[:most]]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """`1 ranking`, `1,200 rankings`."""
    number = f"{int(count):,}" if count == int(count) and count < 1e15 else f"{count:,.6g}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"
