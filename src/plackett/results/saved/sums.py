"""What a saved fit holds of teams and effects, from version 3."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from plackett.results.saved.leaderboard import Saved
from plackett.results.summands import Summand, Summands
from plackett.support.shapes import check_arrays, check_values
from plackett.support.types import Label
from plackett.terms.effects import ITEM, MAX_EFFECTS, Kind

_KIND = {"name": str, "columns": [str], "values": [list], "per_member": int}
_FORM = {"level": float, "team_score": (str, None), "effects": [_KIND]}


def sums_to_saved(sums: Summands) -> Saved:
    kinds, arrays = [], dict[str, Any]()
    for number, other in enumerate(sums.others, 1):
        kind, name = other.kind, f"effect{number}"
        kinds.append(
            {
                "name": kind.name,
                "columns": list(kind.columns),
                "values": list(map(list, kind.values)),
                "per_member": kind.per_member,
            }
        )
        arrays |= {f"{name}_values": other.values, f"{name}_component": other.components}
        arrays |= {f"{name}_n": other.counts, f"{name}_held": other.held}
    return {"level": sums.level, "team_score": sums.team_score, "effects": kinds}, arrays


def sums_from_saved(
    document: Mapping[str, Any], arrays: Mapping[str, Any], scored: set[Label]
) -> Summands:
    check_values(document, _FORM)
    if (
        document["team_score"] not in (None, "sum", "mean")
        or len(document["effects"]) > MAX_EFFECTS
    ):
        raise ValueError("its teams or effects are of an unknown kind")
    others = (
        _summand(kind, arrays, f"effect{number}", scored)
        for number, kind in enumerate(document["effects"], 1)
    )
    return Summands(tuple(others), float(document["level"]), document["team_score"])


def _summand(
    document: Mapping[str, Any], arrays: Mapping[str, Any], name: str, scored: set[Label]
) -> Summand:
    columns, values = tuple(document["columns"]), tuple(document["values"])
    kind = Kind(document["name"], columns, values, bool(document["per_member"]))
    keys = [f"{name}_{key}" for key in ("values", "component", "n", "held")]
    for key, letter in zip(keys, "fifb", strict=True):
        check_arrays(arrays, letter, **{key: (kind.size,)})
    summand = Summand(kind, *(arrays[key] for key in keys))
    used = np.flatnonzero(summand.components >= 0)
    for column, labels in zip(columns, values, strict=True):
        "".join(map(str, labels)).encode()  # JSON can spell half a character.
        if column != ITEM:
            check_values(labels, [str])
        if len(labels) != kind.size or (column == ITEM and {labels[at] for at in used} - scored):
            raise ValueError("an effect does not match the items")
    groups, numbers = summand.components[used], [summand.values, summand.counts]
    if groups.max() >= kind.size or not (np.bincount(groups).all() and np.isfinite(numbers).all()):
        raise ValueError("an effect's scores do not match its components")
    return summand


def matrix_to_saved(name: str, matrix: csr_array) -> dict[str, Any]:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
    return {f"{name}_{key}": value for key, value in parts.items()}


def matrix_from_saved(name: str, arrays: Mapping[str, Any], shape: tuple[int, int]) -> csr_array:
    check_arrays(arrays, "f", **{f"{name}_data": (None,)})
    matrix = csr_array(
        tuple(arrays[f"{name}_{key}"] for key in ("data", "indices", "indptr")), shape
    )
    matrix.check_format()
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy skips this if the last is ≤ 0.
        raise ValueError("a sparse matrix's arrays do not match")
    return matrix
