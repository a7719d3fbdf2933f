"""The results of raters as saved files. Each leaderboard within is stored as a saved fit is."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from plackett.raters.respondents.sheets import Sheets
from plackett.raters.respondents.tastes import Tastes
from plackett.raters.trees.growing import Node, Split
from plackett.raters.trees.rules import children_of
from plackett.results.fit import Fit
from plackett.results.raters.base import RaterResult
from plackett.results.raters.reliability import Reliability
from plackett.results.raters.respondents import Respondents
from plackett.results.raters.segments import Segments
from plackett.results.raters.tree import Tree
from plackett.results.saved import fit as saved_fit
from plackett.results.saved.leaderboard import Saved
from plackett.support.archive import Archive, write_archive
from plackett.support.errors import PlackettError
from plackett.support.file_names import check_saved_name
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_arrays, check_values

VERSION = 1
_LARGEST = 1e100  # so that products of a file's numbers stay finite
_SPLIT = {"column": str, "p_value": float, "left": [str], "right": [str]}

Fields = dict[str, Any]


def save_raters(result: RaterResult, path: FilePath) -> None:
    check_saved_name(path)
    document, arrays = _FORMATS[result._verb].write(result)
    document |= {
        "rater": result.rater,
        "n_raters": result.n_raters,
        "raters": None if result.rater is None else list(result._labels),
        "notes": list(map(asdict, result.notes)),
        "options": dict(result._options),
        "fit_version": saved_fit.VERSION,
        "fits": {},
    }
    arrays["weights"] = result._weights
    for number, board in result._boards.items():
        document["fits"][str(number)], own = saved_fit.to_saved(board)
        arrays |= {f"fit{number}-{name}": array for name, array in own.items()}
    write_archive(path, result._verb, VERSION, document, arrays)


def restored(archive: Archive) -> Any:
    document, arrays, form = archive.document, archive.arrays, _FORMATS[archive.kind]
    check_values(document, {"rater": (str, None), "n_raters": float, "notes": NOTES})
    if document["fit_version"] > saved_fit.VERSION:
        raise PlackettError("this file is from a later release; upgrade plackett")
    boards = {}
    for number, own in document["fits"].items():
        named = ((*name.partition("-"), array) for name, array in arrays.items())
        mine = {name: array for owner, _, name, array in named if owner == f"fit{number}"}
        boards[int(number)] = Fit._restored(own, mine)
    weights = _numbers(arrays, weights=(None,))["weights"]
    labels = range(1, len(weights) + 1) if document["raters"] is None else document["raters"]
    _require(len(labels) == len(weights) and weights.min() >= 0 < weights.sum(), "raters")
    _require({type(label) for label in labels} in ({str}, {int}), "raters")
    "".join(map(str, labels)).encode()  # JSON can spell half a character.
    _require(len({(board.items, board.model) for board in boards.values()}) == 1, "leaderboards")
    return form.result(
        rater=document["rater"],
        n_raters=float(document["n_raters"]),
        notes=tuple(
            Note(note["code"], note["message"], note["warning"]) for note in document["notes"]
        ),
        _boards=boards,
        _labels=labels,
        _weights=weights,
        _options=dict(document["options"]),
        **form.read(document, arrays, boards, len(labels)),
    )


def _require(truth: object, what: str) -> None:
    if not truth:
        raise ValueError(f"its {what} do not match the rest")


def _numbers(arrays: Mapping[str, Any], **shapes: tuple[int | None, ...]) -> Fields:
    check_arrays(arrays, "f", **shapes)
    _require(all((abs(arrays[name]) < _LARGEST).all() for name in shapes), "numbers")
    return {name: arrays[name] for name in shapes}


def _chances(arrays: Mapping[str, Any], *shape: int) -> Any:
    chances = _numbers(arrays, chances=shape)["chances"]
    _require(chances.min() >= 0 and np.allclose(chances.sum(axis=1), 1), "chances")
    return chances


def _write_segments(result: Segments) -> Saved:
    document = {
        "shares": result.shares,
        "share_errors": result.share_errors,
        "log_likelihood": result.log_likelihood,
        "candidates": result._candidates,
    }
    return document, {"chances": result._chances}


def _read_segments(document: Any, arrays: Any, boards: Mapping[int, Fit], count: int) -> Fields:
    shares, errors = (tuple(map(float, document[key])) for key in ("shares", "share_errors"))
    _require(
        list(boards) == list(range(1, len(shares) + 1)) and len(errors) == len(shares), "shares"
    )
    _require(min(shares) >= 0 and np.isclose(sum(shares), 1), "shares")
    return {
        "shares": shares,
        "share_errors": errors,
        "log_likelihood": float(document["log_likelihood"]),
        "_chances": _chances(arrays, count, len(shares)),
        "_candidates": [
            (int(n), float(value), float(bic)) for n, value, bic in document["candidates"]
        ],
    }


def _write_reliability(result: Reliability) -> Saved:
    arrays = {
        "stretches": result._stretches,
        "sides": result._sides,
        "chances": result._chances,
        "answers": result._answers,
        "first_slots": result._first_slots,
    }
    return {}, arrays | ({} if result._log_ties is None else {"log_ties": result._log_ties})


def _read_reliability(document: Any, arrays: Any, boards: Mapping[int, Fit], count: int) -> Fields:
    _require(len(boards) == 1, "leaderboards")
    kinds = len(arrays["stretches"])
    shapes = {"stretches": (kinds,), "sides": (kinds,), "answers": (count,)}
    found = _numbers(arrays, **shapes, **({"log_ties": (count,)} if "log_ties" in arrays else {}))
    check_arrays(arrays, "f", first_slots=(count,))
    return {
        "_stretches": found["stretches"],
        "_sides": found["sides"],
        "_chances": _chances(arrays, count + 1, kinds),
        "_log_ties": found.get("log_ties"),
        "_answers": found["answers"],
        "_first_slots": arrays["first_slots"],
    }


def _write_tree(result: Tree) -> Saved:
    def plain(split: Split) -> Fields:
        own = {"column": split.column, "p_value": split.p_value, "at_most": split.at_most}
        return own | {"left": split.levels[0], "right": split.levels[1]}

    nodes = [
        {
            "parent": node.parent,
            "n_raters": node.n_raters,
            "split": node.split and plain(node.split),
        }
        for node in result._nodes
    ]
    return {"on": result.on, "nodes": nodes}, {"leaves": result._leaves}


def _read_tree(document: Any, arrays: Any, boards: Mapping[int, Fit], count: int) -> Fields:
    def split(own: Any) -> Split:
        at_most = (
            own["at_most"] if isinstance(own["at_most"], str | None) else float(own["at_most"])
        )
        return Split(
            own["column"], own["p_value"], at_most, (tuple(own["left"]), tuple(own["right"]))
        )

    form = {"parent": int, "n_raters": float, "split": (_SPLIT, None)}
    check_values(document, {"on": [str], "nodes": [form]})
    check_arrays(arrays, "i", leaves=(count,))
    nodes = [
        Node(node["parent"], float(node["n_raters"]), node["split"] and split(node["split"]))
        for node in document["nodes"]
    ]
    _require(len(nodes) == 2 * len(boards) - 1, "nodes")
    for number, node in enumerate(nodes, 1):
        children = children_of(nodes, number)
        _require((number > 1) <= node.parent < number and 0 <= node.n_raters < 2**53, "nodes")
        _require(len(children) == 2 * bool(node.split) == 2 * (number not in boards), "nodes")
    _require(set(np.unique(arrays["leaves"]).tolist()) - {0} == set(boards), "leaves")
    return {"on": tuple(document["on"]), "_nodes": tuple(nodes), "_leaves": arrays["leaves"]}


def _write_respondents(result: Respondents) -> Saved:
    tastes = result._tastes
    return {}, {
        "mean": tastes.mean,
        "covariance": tastes.covariance,
        "mean_covariance": tastes.mean_covariance,
        "sizes": tastes.sheets.sizes,
        "met": tastes.sheets.items,
        "pulls": tastes.pulls,
        "gains": tastes.gains,
        "units": result._units,
    }


def _read_respondents(document: Any, arrays: Any, boards: Mapping[int, Fit], count: int) -> Fields:
    (board,), sizes, met, units = boards.values(), arrays["sizes"], arrays["met"], arrays["units"]
    n = len(board._roster.active)
    check_arrays(arrays, "i", sizes=(None,), met=(None,), units=(count,))
    _require(0 < sizes.min() <= sizes.max() <= n and sizes.sum() == len(met), "raters' items")
    _require(0 <= met.min() <= met.max() < n, "raters' items")
    _require(-1 <= units.min() <= units.max() < len(sizes) <= count, "raters")
    sheets = Sheets(n, sizes.astype(np.int64), met.astype(np.int64))
    found = _numbers(
        arrays,
        mean=(n,),
        covariance=(n, n),
        mean_covariance=(n, n),
        pulls=met.shape,
        gains=(sheets.corners[-1],),
    )
    _require(np.diag(found["covariance"]).min() >= 0, "spreads")
    return {"_tastes": Tastes(sheets=sheets, **found), "_units": units}


class _Format(NamedTuple):
    result: type[RaterResult]
    write: Callable[[Any], Saved]
    read: Callable[..., Fields]


_FORMATS = {
    "segments": _Format(Segments, _write_segments, _read_segments),
    "reliability": _Format(Reliability, _write_reliability, _read_reliability),
    "tree": _Format(Tree, _write_tree, _read_tree),
    "respondents": _Format(Respondents, _write_respondents, _read_respondents),
}
KINDS = tuple(_FORMATS)
