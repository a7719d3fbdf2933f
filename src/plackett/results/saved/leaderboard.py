"""What every saved leaderboard holds. Version 2 adds `held`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.models.registry import FAMILIES
from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.results.view import SHARE
from plackett.support.notes import Note
from plackett.support.scales import SCALES
from plackett.support.shapes import NOTES, check_arrays, check_values

if TYPE_CHECKING:
    from plackett.results.fit import Fit
    from plackett.results.posterior import Posterior

Saved = tuple[dict[str, Any], dict[str, Any]]  # a document, and arrays


def board_to_saved(result: "Fit | Posterior") -> Saved:
    roster = result._roster
    document = {
        "items": list(roster.labels),
        "model": result.model,
        "prior": result.prior,
        "scale": result.scale,
        "converged": result.converged,
        "n_rankings": result.n_rankings,
        "log_likelihood": result.log_likelihood,
        "notes": [
            {"code": n.code, "message": n.message, "warning": n.warning} for n in result.notes
        ],
    }
    arrays = {"active": roster.active, "component": roster.partition.labels, "n": result._counts}
    return document, arrays | ({} if result._held is None else {"held": result._held})


def board_fields(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    labels, active, components = tuple(document["items"]), arrays["active"], arrays["component"]
    check_values(
        document,
        {"notes": NOTES, "n_rankings": float, "prior": str, "log_likelihood": (float, None)},
    )
    check_arrays(arrays, "i", active=(None,), component=active.shape)
    check_arrays(arrays, "f", n=(len(labels),))
    check_arrays(arrays, "b", held=active.shape)
    if (
        {type(label) for label in labels} not in ({str}, {int})
        or not (np.diff(active) > 0).all()
        or not 0 <= active.min() <= active.max() < len(labels)
        or components.max() >= len(labels)
        or not np.bincount(components).all()
    ):
        raise ValueError("its items and components do not match")
    if not np.isfinite(arrays["n"]).all():
        raise ValueError("a count is not finite")
    "".join(map(str, labels)).encode()  # JSON can spell half a character.
    if document["model"] not in FAMILIES or document["scale"] not in (
        *SCALES,
        *[SHARE] * ("options" in document),
    ):
        raise ValueError("its model or scale is unknown")
    notes = tuple(
        Note(note["code"], note["message"], note["warning"]) for note in document["notes"]
    )
    # Version 1 tells only whether something other than the data may have held a score.
    is_free = not {"no-maximum", "at-bound"} & {note.code for note in notes}
    is_free &= not {"prior", "residual"} & set(document.get("options", ()))
    return {
        "prior": document["prior"],
        "scale": document["scale"],
        "converged": bool(document["converged"]),
        "n_rankings": float(document["n_rankings"]),
        "log_likelihood": document["log_likelihood"],
        "_family": FAMILIES[document["model"]],
        "_roster": Roster(labels, active, Partition(components)),
        "_counts": arrays["n"],
        "_held": arrays.get("held", np.zeros(len(active), bool) if is_free else None),
        "_notes": notes,
    }
