"""A plot as SVG for a page: its text stays text, and its colours follow the page's theme."""

import io
import re
import threading
import warnings
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from plackett.reporting.plots import style

# Narrow enough to read on a phone; a desktop shows two side by side.
_WIDTH_INCHES = 4.0
_LEAST_POINTS = 9
_INK, _PAPER = "#010101", "#fefefe"
_VARIABLES = {
    _INK: "ink",
    _PAPER: "card",
    style.BLUE: "blue",
    style.ORANGE: "orange",
    style.GREEN: "green",
}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "axes.labelsize": 9,
    "axes.facecolor": _PAPER,
    "axes.edgecolor": style.GREY,
    **dict.fromkeys(("xtick.color", "ytick.color"), style.GREY),
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK
    ),
}
# Matplotlib's settings and Python's warning filters belong to the whole process.
_drawing_alone = threading.Lock()


def inline_svg(draw: Callable[[Axes], object], height: float, title: str) -> Markup:
    drawing = io.StringIO()
    settings = _SETTINGS | {"svg.hashsalt": title}
    with _drawing_alone, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((_WIDTH_INCHES, height), layout="constrained", frameon=False)
        draw(figure.add_subplot())
        for text in figure.findobj(Text):
            text.set_fontsize(max(float(text.get_fontsize()), _LEAST_POINTS))
        figure.savefig(drawing, format="svg")
    root = ElementTree.fromstring(drawing.getvalue())
    for element in root.iter():
        _restyle(element)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _restyle(element: ElementTree.Element) -> None:
    """HTML needs no namespaces, and the groups of several plots would have the same names."""
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    if element.tag == "g":
        element.attrib.pop("id", None)
        element.text = None
    if "d" in element.attrib:
        element.set("d", re.sub(r"(\.\d\d)\d+", r"\1", " ".join(element.attrib["d"].split())))
    if look := element.get("style"):
        for colour, variable in _VARIABLES.items():
            look = look.replace(colour, f"var(--{variable})")
        element.set("style", re.sub(r"font-family: [^;]*;?", "", look))
