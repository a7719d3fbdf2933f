"""The fits of groups as a saved file. Each is held as version 3 of a fit is."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

import polars as pl

from plackett.inference.checks.group_tests import GroupTest
from plackett.io.table.coding import as_text
from plackett.results.fit import Fit
from plackett.results.groups import GroupFits
from plackett.results.saved.fit import to_saved
from plackett.support.archive import write_archive
from plackett.support.file_names import check_saved_name
from plackett.support.files import FilePath
from plackett.support.forks import require_polars
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_values

KIND, VERSION = "groups", 1
_TEST = {
    "kind": str,
    "statistic": float,
    "df": float,
    "denominator_df": (float, None),
    "p_value": float,
}
_FORM = {"by": str, "model": str, "test": (_TEST, None), "first_notes": NOTES, "last_notes": NOTES}


def save_groups(groups: GroupFits, path: FilePath) -> None:
    require_polars()
    check_saved_name(path)
    saved, values = list(map(to_saved, groups.fits.values())), groups._values
    is_plain = values.dtype.is_integer() or values.dtype in (pl.Boolean, pl.String)
    is_plain |= values.dtype.is_float() and values.is_finite().all()
    document = {
        "by": groups.by,
        "model": groups.model,
        "test": groups.test and asdict(groups.test),
        "values": (values if is_plain else as_text(values)).to_list(),
        "are_dates": values.dtype == pl.Date,
        "first_notes": list(map(_plain, groups._first_notes)),
        "last_notes": list(map(_plain, groups._last_notes)),
        "fits": [fit for fit, _ in saved],
    }
    arrays = {f"{at}/{key}": own[key] for at, (_, own) in enumerate(saved) for key in own}
    write_archive(path, KIND, VERSION, document, arrays)


def _plain(note: Note) -> dict[str, Any]:
    return {"code": note.code, "message": note.message, "warning": note.warning}


def restored(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> GroupFits:
    require_polars()
    check_values(document, _FORM)
    keys = document["values"]
    if {type(key) for key in keys} not in ({str}, {int}, {float}, {bool}):
        raise ValueError("its groups have no names")
    if document["are_dates"]:
        keys = list(map(date.fromisoformat, keys))
    parts: dict[str, dict[str, Any]] = {}
    for name, array in arrays.items():
        number, key = name.split("/")
        parts.setdefault(number, {})[key] = array
    fits = [Fit._restored(fit, parts[str(at)]) for at, fit in enumerate(document["fits"])]
    if len(set(keys)) != len(keys) or len({type(fit.items[0]) for fit in fits}) > 1:
        raise ValueError("its groups do not match")
    first, last = (
        tuple(Note(note["code"], note["message"], note["warning"]) for note in document[key])
        for key in ("first_notes", "last_notes")
    )
    test = document["test"] and GroupTest(**document["test"])
    named = dict(zip(keys, fits, strict=True))
    return GroupFits(document["by"], document["model"], named, test, pl.Series(keys), first, last)
