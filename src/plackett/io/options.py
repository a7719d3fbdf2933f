"""The options of reading, and which layouts take each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeAlias

from plackett.support.errors import PlackettError
from plackett.support.options import choice
from plackett.support.text import listing, quoted

Column: TypeAlias = str | int
ColumnList: TypeAlias = Column | Sequence[Column]

LAYOUTS = ("long", "pairs", "ranks", "scores", "orderings", "best-worst", "preflib")
_TABLES = LAYOUTS[:-1]
_TAKEN_BY = {
    "ranking": ("long", "best-worst"),
    "item": ("long", "best-worst", "scores", "ranks"),
    "rank": ("long",),
    "score": ("long", "best-worst"),
    "lower_is_better": ("long", "pairs", "scores"),
    **dict.fromkeys(("left", "right", "winner", "loser", "left_score", "right_score"), ("pairs",)),
    "columns": ("ranks", "scores", "orderings", "best-worst"),
    "transpose": ("scores", "ranks"),
    **dict.fromkeys(("best", "worst", "versus"), ("best-worst",)),
    **dict.fromkeys(("weight", "survey_weight"), _TABLES),
    "non_finishers": ("long", "pairs", "ranks", "scores"),
    "sheet": _TABLES,
}


@dataclass(frozen=True)
class Options:
    layout: str | None = None
    ranking: ColumnList | None = None
    item: Column | None = None
    rank: Column | None = None
    score: Column | None = None
    lower_is_better: bool = False
    left: Column | None = None
    right: Column | None = None
    winner: Column | None = None
    loser: Column | None = None
    left_score: Column | None = None
    right_score: Column | None = None
    columns: ColumnList | None = None
    transpose: bool = False
    best: Column | None = None
    worst: Column | None = None
    versus: str | int | None = None
    weight: Column | None = None
    survey_weight: Column | None = None
    unlisted: str | None = None
    non_finishers: str | None = None
    duplicates: str | None = None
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
        for name in ("lower_is_better", "transpose"):
            if getattr(self, name) not in (True, False):
                value = quoted(getattr(self, name))
                raise PlackettError(f"{flag(name)} is {value}; expected True or False")
        if self.survey_weight is not None and self.weight not in (None, "none", self.survey_weight):
            raise PlackettError(
                "--weight counts copies of a ranking and --survey-weight weighs respondents; "
                "give one of the two"
            )

    def given(self) -> list[str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return [name for name, value in values.items() if value is not None and value is not False]

    def possible_layouts(self) -> list[str]:
        """The layouts that take every option given."""
        given = self.given()
        return [name for name in LAYOUTS if all(name in _TAKEN_BY.get(o, LAYOUTS) for o in given)]

    def check_for(self, layout: str) -> None:
        """An option that would do nothing is refused, since its user expects another reading."""
        for name in self.given():
            if layout not in _TAKEN_BY.get(name, LAYOUTS):
                raise PlackettError(
                    f"{flag(name)} is for the layout {listing(_TAKEN_BY[name], joiner='or')}, but "
                    f"this is read as {layout}; leave it out, or change --layout"
                )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
