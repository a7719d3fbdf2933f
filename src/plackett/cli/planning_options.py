"""What the planning commands share: values with commas, idle options, and pictures."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plackett.support.errors import PlackettError
from plackett.support.files import written_whole
from plackett.support.text import printable, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PICTURES = (".png", ".svg", ".pdf")


def with_commas(kind: Callable[[str], Any], plural: str) -> Callable[..., list[Any] | None]:
    """A callback that turns `2,4,8` into a list."""

    def convert(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
        try:
            return None if text is None else [kind(part.strip()) for part in text.split(",")]
        except ValueError:
            raise click.BadParameter(f"{quoted(text)}; expected {plural} with commas") from None

    return convert


whole_numbers = with_commas(int, "whole numbers")
words = with_commas(str.lower, "names")


def refuse_typed(names: Iterable[str], reason: str) -> None:
    """An option that would do nothing is refused, since its user expects something else."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE:
            raise PlackettError(f"--{name.replace('_', '-')} {reason}")


def check_picture(path: str | None) -> None:
    if path is not None and Path(path).suffix.lower() not in _PICTURES:
        raise PlackettError(
            f"cannot draw {printable(path)}: expected a name that ends in .png, .svg or .pdf"
        )


def save_picture(ax: "Axes", path: str) -> None:
    figure: Any = ax.figure
    with written_whole(path) as draft:
        figure.savefig(draft, format=Path(path).suffix.lower()[1:], dpi=110)
