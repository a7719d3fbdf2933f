"""The headers of Qualtrics and SurveyMonkey: several rows, and columns that are no answers."""

import os
import re
from dataclasses import dataclass, replace

from plackett.io.table.container import Table
from plackett.io.table.names import key
from plackett.support.notes import Note

HEADER_ROWS = 3
# In the lower of SurveyMonkey's two rows these say that the upper one holds the name.
FILLERS = ("Response", "Open-Ended Response")
_SIGNS = frozenset(
    "responseid responseset respondentid collectorid ipaddress recordeddate startdate "  # noqa: SIM905
    "enddate".split()
)
_METADATA = _SIGNS | frozenset(
    "status responsetype progress duration durationinseconds finished locationlatitude "  # noqa: SIM905
    "locationlongitude locationaccuracy distributionchannel userlanguage externalreference "
    "externaldatareference customdata1 qrecaptchascore qtotalduration".split()
)
_IMPORT_ID = re.compile(r"""\{['"]ImportId['"]""")
_UNNAMED = re.compile(r"(Unnamed: \d+|_duplicated_\d+)?")
_PART = re.compile(r"(?i)(.+)_\d+(?:_rank)?")
_DISPLAY_ORDER = re.compile(
    r"(?i)\b(?:display|presentation|viewing)[ _]order\b|\d_do(_\d+)?$|^do-q-|(?-i:_DO(_\d+)?$)"
)


@dataclass(frozen=True)
class Header:
    n_rows: int
    names: list[str]
    short_names: list[str] | None = None  # Qualtrics's first row
    questions: list[str] | None = None  # SurveyMonkey's


def header_of(rows: list[list[str]]) -> Header:
    """From the first rows of a table. Most tables have a header of one."""
    first, *below = rows
    if below and _IMPORT_ID.match(below[0][0]):
        return Header(2, first)
    if len(below) > 1 and _IMPORT_ID.match(below[1][0]):
        return Header(3, below[0], first)
    signs = [at for at, name in enumerate(first) if key(name) in _SIGNS or name == "V1"]
    if not below or not signs or below[0] == first:
        return Header(1, first)
    if any(key(below[0][at]) in _SIGNS for at in signs):
        return Header(2, below[0], first)
    uppers = ["" if _UNNAMED.fullmatch(name) else name for name in first]
    pairs = list(zip(uppers, below[0], strict=True))
    continues = any(lower in FILLERS or (lower and not upper) for upper, lower in pairs[1:])
    if not continues or any(below[0][at] for at in signs):
        return Header(1, first)
    question, questions = "", []
    for upper, lower in pairs:
        question = upper or question
        questions.append("" if lower in ("", *FILLERS) else question)
    return Header(2, joined(uppers, below[0]), questions=questions)


def joined(uppers: list[str], lowers: list[str]) -> list[str]:
    pairs = zip(uppers, lowers, strict=True)
    return [(upper or lower) if lower in ("", *FILLERS) else lower for upper, lower in pairs]


def described(table: Table, header: Header) -> Table:
    """The table, whose rows lie below the header, with what that says of its columns."""
    names = table.headers
    shorts = (header.short_names or list(names))[: len(names)]
    is_export = header.n_rows > 1 or len(_SIGNS.intersection(map(key, names))) > 1
    aside = {at for at, name in enumerate(names) if _DISPLAY_ORDER.search(name)} | table.aside
    if not is_export:
        return replace(table, aside=frozenset(aside))
    for at, short in enumerate(shorts):
        is_answer = bool(header.questions and header.questions[at]) or _PART.fullmatch(short)
        if _DISPLAY_ORDER.search(short) or (key(names[at]) in _METADATA and not is_answer):
            aside.add(at)
    stems = header.questions or [(_PART.fullmatch(short) or ("", ""))[1] for short in shorts]
    groups: dict[str, list[int]] = {}
    for at, stem in enumerate(stems[: len(names)]):
        if stem and at not in aside:
            groups.setdefault(stem, []).append(at)
    questions: dict[int, tuple[str, str]] = {}
    for stem, group in groups.items():
        start = _question_length([names[at] for at in group]) if header.short_names else 0
        questions |= {at: (stem, names[at][start:].strip()) for at in group if len(group) > 1}
    if header.n_rows > 1:
        message = f"Took the first {header.n_rows} rows as the header of a survey's export."
        table = replace(table, notes=(Note("title-rows", message), *table.notes), headless=None)
    short_names = dict(enumerate(shorts)) if header.short_names else {}
    return replace(table, aside=frozenset(aside), short_names=short_names, questions=questions)


def _question_length(names: list[str]) -> int:
    """Qualtrics writes `Question - X`, and once wrote `Question-X`."""
    shared = os.path.commonprefix([name.replace("–", "-") for name in names])  # noqa: RUF071
    dash = " - " if " - " in shared else "-"
    return shared.rfind(dash) + len(dash) if dash in shared else 0
