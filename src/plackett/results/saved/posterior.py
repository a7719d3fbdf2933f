"""A posterior as a saved file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.results.saved.leaderboard import Saved, board_fields, board_to_saved
from plackett.sampling.diagnostics import LEAST_DRAWS, Mixing
from plackett.sampling.draws import FromDraws
from plackett.support.archive import write_archive
from plackett.support.file_names import check_saved_name
from plackett.support.files import FilePath
from plackett.support.shapes import check_arrays

if TYPE_CHECKING:
    from plackett.results.posterior import Posterior

KIND, VERSION = "posterior", 2


def save_posterior(posterior: "Posterior", path: FilePath) -> None:
    check_saved_name(path)
    write_archive(path, KIND, VERSION, *to_saved(posterior))


def to_saved(posterior: "Posterior") -> Saved:
    document, arrays = board_to_saved(posterior)
    arrays |= {"scores": posterior._log_draws, "levels": posterior._levels}
    return document, arrays | {"ess": posterior._mixing.ess, "r_hat": posterior._mixing.r_hat}


def fields_of(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    fields = board_fields(document, arrays)
    roster = fields["_roster"]
    chains, length, _ = arrays["scores"].shape
    check_arrays(
        arrays,
        "f",
        scores=(chains, length, len(roster.active)),
        levels=(chains, length, len(roster.partition)),
        ess=roster.active.shape,
        r_hat=roster.active.shape,
    )
    finite = np.isfinite(arrays["scores"]).all() and np.isfinite(arrays["levels"]).all()
    if not (finite and chains and length >= LEAST_DRAWS):
        raise ValueError("its draws are too few or not finite")
    if "gibbs" not in fields["_family"].methods:
        raise ValueError("its model has no sampler")
    return fields | {
        "_uncertainty": FromDraws(arrays["scores"].reshape(chains * length, -1), roster.partition),
        "_levels": arrays["levels"],
        "_mixing": Mixing(arrays["ess"], arrays["r_hat"]),
    }
