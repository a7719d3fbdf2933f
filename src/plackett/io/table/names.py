"""The usual names of columns, and finding the column that an option or a role asks for."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from plackett.io.options import flag
from plackett.io.table.codes import pasted
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted

if TYPE_CHECKING:
    from plackett.io.table.container import Table

Tiers = tuple[tuple[str, ...], ...]
_LONGEST_VALUE = 100


def _tiers(*tiers: str) -> Tiers:
    """Names in order of preference. Within a tier, `driver` beats `driver_name` and `driver_id`."""
    endings = ("", "name", "id", "number", "no")
    return tuple(tuple(word + end for word in tier.split()) for tier in tiers for end in endings)


_CONTESTS = (
    "event race contest game match heat round tournament competition regatta ballot task query qid "
    "dataset benchmark block set trial list question prompt"
)
_PEOPLE = (
    "respondent response resp voter judge user rater annotator worker participant subject assessor "
    "panelist farmer person"
)
RANKING = _tiers("ranking", _CONTESTS, _PEOPLE + " id group session")
ITEM = _tiers(
    "item",
    "player driver athlete horse runner rider golfer skater competitor contestant candidate "
    "alternative option product variety classifier algorithm issue",
    "model team name method system object label entry brand document doc",
    "alt",
)
RANK = _tiers(
    "rank", "position place pos placing placement finish finishposition finishingposition"
)
SCORE = _tiers("score", "points rating")
WEIGHT = (("weight", "weights", "count", "counts", "frequency", "freq"),)
WINNER = _tiers("winner", "result outcome ftr preferred preference choice vote")
LOSER = _tiers("loser")
PICK = _tiers("winner", "chosen choice selected selection picked pick preferred won win clicked")

_SIDED = ("model", "item", "player", "team", "option", "system", "candidate", "name", "response")
SIDES = (
    ("modela", "modelb"),
    ("left", "right"),
    ("hometeam", "awayteam"),
    ("home", "away"),
    ("white", "black"),
    *((word + one, word + two) for word in _SIDED for one, two in ("ab", "12")),
    *((f"left{word}", f"right{word}") for word in _SIDED),
)

# Columns that a form or a spreadsheet adds beside the items of a wide table.
_BESIDE_ITEMS = frozenset(
    word
    for tier in _tiers(
        f"{_CONTESTS} {_PEOPLE} id ranking index row timestamp date starttime completiontime "
        "lastmodifiedtime startdate enddate email emailaddress name username age gender sex year "
        "season seed fold run iteration precinct ward district comment comments notes total sum "
        "mean average avg unnamed0 group session avgrank averagerank meanrank rank nr num idx "
        "indexlevel0"
    )
    for word in tier
)
_KNOWN = frozenset(
    [
        word
        for role in (RANKING, ITEM, RANK, SCORE, WEIGHT, WINNER, LOSER)
        for t in role
        for word in t
    ]
    + [word for pair in SIDES for word in pair]
    + ["best", "worst", "rank1", "rank2", "choice1", "choice2"]
)
_SLOT = re.compile(
    r"(?ia)(.*?)[ _.-]([a-z])|(.*?)[ _.-]?([0-9]{1,3})(?:[ _.-]?([a-z]{2,}))?"
    r"|(item|option|variety|)([a-z])"
)


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """A name without its letter case, spacing and punctuation: `Model A` is `modela`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_known(name: str) -> bool:
    return key(name) in _KNOWN


def is_in(name: str, tiers: Tiers) -> bool:
    return any(key(name) in tier for tier in tiers)


def is_beside_items(table: "Table", name: str) -> bool:
    header = table.header(name)
    if not header or table.position(name) in table.aside:
        return True
    return key(header) in _BESIDE_ITEMS or bool(re.search(r"(?i)[ _]id$", header))


def numbered_runs(table: "Table", taken: Collection[str] = ()) -> dict[str, list[str]]:
    """Columns such as `item1`, `item2`, … or `variety_a`, `variety_b`, …, by what they share."""
    groups: dict[str, list[tuple[int, str]]] = {}
    for name in table.names:
        if name not in taken and (found := _SLOT.fullmatch(table.header(name))):
            stem, mark, *rest = (part.lower() for part in found.groups() if part is not None)
            slot = int(mark) if mark.isdecimal() else ord(mark) - ord("a") + 1
            groups.setdefault(" ".join([stem, *rest]).strip(), []).append((slot, name))
    runs = {stem: sorted(group) for stem, group in groups.items() if len(group) > 1}
    return {
        stem: [name for _, name in run]
        for stem, run in runs.items()
        if [slot for slot, _ in run] == list(range(1, len(run) + 1))
    }


def matching(table: "Table", tiers: Tiers, taken: Collection[str] = ()) -> list[str]:
    """The columns whose names are in the first tier that has any."""
    taken = set(taken)
    keys = {name: key(table.header(name)) for name in table.names if name not in taken}
    present = set(keys.values())
    tier = next((tier for tier in tiers if present.intersection(tier)), ())
    return [name for name in keys if keys[name] in tier]


def recognised(
    table: "Table", tiers: Tiers, option: str, taken: Collection[str] = ()
) -> str | None:
    found = matching(table, tiers, taken)
    if len(found) > 1:
        raise PlackettError(
            f"{table.source}: {option} could be {columns_listing(found, 'or')}; name one with it"
        )
    return found[0] if found else None


def chosen(table: "Table", wanted: object, tiers: Tiers, option: str) -> str | None:
    """The column that an option names, or without it the one that has a usual name."""
    return recognised(table, tiers, option) if wanted is None else named(table, wanted, option)


def columns_listing(names: Sequence[str], joiner: str = "and", most: int = 12) -> str:
    return listing([quoted(name[:60]) for name in names], most=most, joiner=joiner)


def named(table: "Table", wanted: object, option: str) -> str:
    """The column that an option names: by its name in any letter case, or its position from 1."""
    found = _lookup(table, str(wanted), option)
    if found is None:
        raise PlackettError(
            f"{option}: {table.source} has no column {quoted(wanted)}; "
            f"its columns are {columns_listing(table.names, most=20)}"
        )
    return found


def _lookup(table: "Table", wanted: str, option: str) -> str | None:
    wanted = wanted.strip()
    if wanted in table.names:
        return wanted
    for position, short in table.short_names.items():
        if short.casefold() == wanted.casefold() and not wanted.isdecimal():
            return table.names[position]
    for form in (str.casefold, key):
        found = [name for name in table.names if form(table.header(name)) == form(wanted) != ""]
        if len(found) > 1:
            raise PlackettError(
                f"{option}: {quoted(wanted)} could be {columns_listing(found, 'or')} in "
                f"{table.source}; give its position, counting from 1"
            )
        if found and not re.fullmatch(r"[\d ,-]+", wanted):
            return found[0]
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(table.names):
        return table.names[int(wanted) - 1]
    return None


def several(table: "Table", wanted: object, option: str) -> list[str]:
    """The columns of a list, or of text such as `id,trait` or `2,10-15`."""
    if isinstance(wanted, str):
        whole = wanted.strip().casefold() in (name.casefold() for name in table.names)
        parts: list[object] = [wanted] if whole else [p for p in wanted.split(",") if p.strip()]
    else:
        parts = list(wanted) if isinstance(wanted, Collection) else [wanted]
    names: list[str] = []
    for part in parts:
        ends = re.fullmatch(r"\s*([0-9]{1,9})\s*[-–]\s*([0-9]{1,9})\s*", str(part))
        if ends is None or str(part).strip() in table.names:
            names.append(named(table, part, option))
            continue
        first, last = int(ends[1]), int(ends[2])
        if not 1 <= first <= last <= len(table.names):
            raise PlackettError(
                f"{option} is {quoted(part)}; expected rising positions from 1 to "
                f"{len(table.names)}, the last column of {table.source}"
            )
        names += table.names[first - 1 : last]
    if not names or len(set(names)) < len(names):
        raise PlackettError(f"{option} is {quoted(wanted)}; expected columns, each named once")
    return names


def offer(table: "Table", **options: Sequence[str]) -> str:
    """Options that name columns, to paste."""
    return " ".join(f"{flag(name)} {_value(table, columns)}" for name, columns in options.items())


def _value(table: "Table", columns: Sequence[str]) -> str:
    """By position, where names would be unwieldy."""
    value = ",".join(table.short_names.get(table.position(name), name) for name in columns)
    if not table.header(columns[0]):
        return ",".join(str(table.position(name) + 1) for name in columns)
    if len(value) > _LONGEST_VALUE or value.count(",") >= len(columns) or not value.isprintable():
        return span(table, columns)
    return pasted(value)


def span(table: "Table", columns: Sequence[str]) -> str:
    positions = [table.position(name) + 1 for name in columns]
    if len(positions) > 1 and positions == list(range(positions[0], positions[-1] + 1)):
        return f"{positions[0]}-{positions[-1]}"
    return ",".join(map(str, positions))


def missing(table: "Table", what: str, advice: str) -> PlackettError:
    return PlackettError(
        f"{table.source}: found no column of {what} among {columns_listing(table.names)}; {advice}"
    )
