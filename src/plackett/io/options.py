"""The options of reading, and which layouts take each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from plackett.support.errors import PlackettError
from plackett.support.options import choice
from plackett.support.text import listing, quoted

Column: TypeAlias = str | int
ColumnList: TypeAlias = Column | Sequence[Column]

LAYOUTS = (
    *("long", "pairs", "ranks", "scores", "orderings", "best-worst", "choice", "matrix"),
    "preflib",
)
MEANINGS = (
    *("below", "absent", "left", "right", "tie", "skip", "end"),
    *("item", "slot", "best", "worst"),
)
_TABLES = LAYOUTS[:-1]
_OF_ROWS = LAYOUTS[:-2]  # the tables whose rankings are rows, or sets of rows
_TAKEN_BY = {
    "ranking": ("long", "best-worst", "choice"),
    "item": ("long", "best-worst", "scores", "ranks", "choice"),
    **dict.fromkeys(("rank", "team"), ("long",)),
    "score": ("long", "best-worst"),
    "lower_is_better": ("long", "pairs", "scores"),
    "lower_is_better_in": ("scores",),
    **dict.fromkeys(("left", "right", "loser", "left_score", "right_score"), ("pairs",)),
    **dict.fromkeys(("left_wins", "right_wins", "tied"), ("pairs",)),
    "winner": ("pairs", "choice"),
    "options": ("choice",),
    "columns": ("ranks", "scores", "orderings", "best-worst"),
    "transpose": ("scores", "ranks"),
    **dict.fromkeys(("best", "worst", "versus"), ("best-worst",)),
    **dict.fromkeys(("weight", "survey_weight", "skip_bad_rows"), _OF_ROWS),
    **dict.fromkeys(("unlisted", "duplicates"), (*_OF_ROWS, "preflib")),
    "non_finishers": ("long", "pairs", "ranks", "scores"),
    **dict.fromkeys(("codes", "sheet"), _TABLES),
}


@dataclass(frozen=True)
class Options:
    layout: str | None = None
    ranking: ColumnList | None = None
    item: ColumnList | None = None
    rank: ColumnList | None = None
    score: ColumnList | None = None
    team: Column | None = None
    lower_is_better: bool = False
    lower_is_better_in: ColumnList | None = None
    left: ColumnList | None = None
    right: ColumnList | None = None
    winner: ColumnList | None = None
    loser: ColumnList | None = None
    left_score: Column | None = None
    right_score: Column | None = None
    left_wins: Column | None = None
    right_wins: Column | None = None
    tied: Column | None = None
    options: ColumnList | None = None
    columns: ColumnList | None = None
    transpose: bool = False
    best: ColumnList | None = None
    worst: ColumnList | None = None
    versus: str | int | None = None
    weight: Column | None = None
    survey_weight: Column | None = None
    unlisted: str | None = None
    non_finishers: str | None = None
    duplicates: str | None = None
    codes: Mapping[Any, str] | None = None
    skip_bad_rows: bool = False
    sheet: str | int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        allowed = {
            "layout": LAYOUTS,
            "unlisted": ("absent", "below"),
            "non_finishers": ("below", "absent"),
            "duplicates": ("error", "best"),
        }
        for name, values in allowed.items():
            if getattr(self, name) is not None:
                choice(flag(name), getattr(self, name), values)
        for name in ("lower_is_better", "transpose", "skip_bad_rows"):
            if getattr(self, name) not in (True, False):
                value = quoted(getattr(self, name))
                raise PlackettError(f"{flag(name)} is {value}; expected True or False")
        if self.survey_weight is not None and self.weight not in (None, "none", self.survey_weight):
            raise PlackettError(
                "--weight counts copies of a ranking and --survey-weight weighs respondents; "
                "give one of the two"
            )
        if self.skip_bad_rows and self.transpose:
            raise PlackettError("with --transpose a row is an item, so leave out --skip-bad-rows")
        object.__setattr__(self, "codes", _as_cells(self.codes) or None)

    def given(self) -> list[str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return [name for name, value in values.items() if value is not None and value is not False]

    def possible_layouts(self) -> list[str]:
        """The layouts that take every option given."""
        given = self.given()
        return [name for name in LAYOUTS if all(name in _TAKEN_BY.get(o, LAYOUTS) for o in given)]

    def can_skip_rows(self) -> bool:
        return self.layout in _OF_ROWS and not self.transpose

    def check_for(self, layout: str) -> None:
        """An option that would do nothing is refused, since its user expects another reading."""
        for name in self.given():
            if layout not in _TAKEN_BY.get(name, LAYOUTS):
                raise PlackettError(
                    f"{flag(name)} is for the layout {listing(_TAKEN_BY[name], joiner='or')}, but "
                    f"this is read as {layout}; leave it out, or change --layout"
                )


def _as_cells(codes: object) -> dict[str, str]:
    """With each value as a file would spell it."""
    if not isinstance(codes, Mapping | None):
        raise PlackettError(f'codes is {quoted(codes)}; expected a dict such as {{"NC": "below"}}')
    cells: dict[str, str] = {}
    for value, meaning in (codes or {}).items():
        cell = "" if value is None or value != value else str(value).strip()
        choice(f"--code: the meaning of {quoted(cell)}", meaning, MEANINGS)
        if cells.setdefault(cell, meaning) != meaning:
            raise PlackettError(f"--code gives {quoted(cell)} two meanings; keep one")
    return cells


def flag(name: str) -> str:
    return "--code" if name == "codes" else "--" + name.replace("_", "-")
