"""A posterior as a saved file. Every format that was ever released must go on opening."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from plackett.results.file_names import check_saved_name
from plackett.results.posterior import Posterior
from plackett.results.roster import Roster
from plackett.results.scales import SCALES
from plackett.sampling.diagnostics import LEAST_DRAWS, Mixing
from plackett.support.archive import write_archive
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_arrays, check_values

KIND, VERSION = "posterior", 1
_MODELS = ("luce", "geometric", "geometric-reverse")
_SUMMARY: dict[str, Any] = {
    "model": str,
    "prior": str,
    "scale": str,
    "converged": bool,
    "n_rankings": float,
    "log_likelihood": float,
}


def save_posterior(posterior: Posterior, path: FilePath) -> None:
    check_saved_name(path)
    write_archive(path, KIND, VERSION, *to_saved(posterior))


def to_saved(posterior: Posterior) -> tuple[dict[str, Any], dict[str, Any]]:
    document, arrays = posterior._roster.to_saved()
    document |= {name: getattr(posterior, name) for name in _SUMMARY}
    document["notes"] = [asdict(note) for note in posterior.notes]
    arrays |= {"scores": posterior._log_draws, "levels": posterior._levels, "n": posterior._counts}
    return document, arrays | {"ess": posterior._mixing.ess, "r_hat": posterior._mixing.r_hat}


def from_saved(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> Posterior:
    roster = Roster.from_saved(document, arrays)
    chains, length, _ = arrays["scores"].shape
    check_values(document, _SUMMARY | {"notes": NOTES})
    check_arrays(
        arrays,
        "f",
        scores=(chains, length, len(roster.active)),
        levels=(chains, length, len(roster.partition)),
        ess=roster.active.shape,
        r_hat=roster.active.shape,
        n=(len(roster.labels),),
    )
    finite = np.isfinite(arrays["scores"]).all() and np.isfinite(arrays["levels"]).all()
    if not (finite and chains and length >= LEAST_DRAWS):
        raise ValueError("its draws are too few or not finite")
    if document["model"] not in _MODELS or document["scale"] not in SCALES:
        raise ValueError("its model or scale is unknown")
    return Posterior(
        **{name: convert(document[name]) for name, convert in _SUMMARY.items()},
        notes=tuple(Note(**note) for note in document["notes"]),
        _roster=roster,
        _log_draws=arrays["scores"],
        _levels=arrays["levels"],
        _mixing=Mixing(arrays["ess"], arrays["r_hat"]),
        _counts=arrays["n"],
    )
