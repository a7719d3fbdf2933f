"""What the plots share.

Colours are from the palette of Okabe and Ito, and no meaning rests on colour alone.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy
from rich.cells import cell_len

from plackett.reporting.wording import clipped

BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8a919c"
# A label such as $x^$ is not mathematics, whatever the user's settings.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def tidy(ax: Axes, grid: Any = "both") -> None:
    ax.grid(False)
    ax.grid(True, axis=grid, color=GREY, alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)


def size_in_points(ax: Axes) -> tuple[float, float]:
    """Of the axes' whole cell, which stays the same as labels squeeze the axes."""
    cell, figure = ax.get_subplotspec(), ax.figure
    rows, columns = cell.get_geometry()[:2] if cell else (1, 1)
    width = len(cell.colspan) / columns if cell else ax.get_position().width
    height = len(cell.rowspan) / rows if cell else ax.get_position().height
    return (
        width * figure.bbox.width * 72 / figure.dpi,
        height * figure.bbox.height * 72 / figure.dpi,
    )


def names(labels: Iterable[object], ax: Axes, share: float = 0.45) -> list[str]:
    """The labels, cut so that they take about this share of the width at most."""
    room = min(max(int(size_in_points(ax)[0] * share / 5.2), 10), 40)

    def cut(label: object) -> str:
        text = clipped(label, room)
        wide = (
            cell_len(text) + sum(map(str.isupper, text)) // 4 + sum(map(text.count, "MWmw@")) // 2
        )
        return text if wide <= room + 2 else clipped(label, max(room * len(text) // wide, 6))

    return list(map(cut, labels))


def key(label: str, colour: str, marker: str, *, hollow: bool = False) -> Line2D:
    face = "none" if hollow else colour
    return Line2D([], [], color=colour, marker=marker, mfc=face, linestyle="", label=label)


def legend_below(ax: Axes, handles: Sequence[Artist], drop: float) -> None:
    """Under the axis's label, `drop` points down, where it can hide no data."""
    if handles:
        ax.legend(
            handles=handles,
            loc="upper right",
            bbox_to_anchor=(1, 0),
            bbox_transform=offset_copy(
                ax.transAxes, ax.get_figure(root=True), y=-drop, units="points"
            ),
            ncols=len(handles) if size_in_points(ax)[0] > 420 else 1,
            frameon=False,
            fontsize="small",
            borderaxespad=0,
            handletextpad=0.4,
        )
