"""`plackett.load`."""

import os
from collections.abc import Callable
from typing import Any

from plackett.results.dated.history import History
from plackett.results.fit import Fit
from plackett.results.posterior import Posterior
from plackett.results.saved import fit as saved_fit
from plackett.results.saved import history as saved_history
from plackett.results.saved import posterior as saved_posterior
from plackett.results.saved import raters as saved_raters
from plackett.support.archive import open_archive
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import warn
from plackett.support.text import quoted

_VERSIONS = {module.KIND: module.VERSION for module in (saved_fit, saved_posterior, saved_history)}
_VERSIONS |= dict.fromkeys(saved_raters.KINDS, saved_raters.VERSION)
_READERS: dict[str, Callable[..., Any]] = {
    saved_fit.KIND: Fit._restored,
    saved_posterior.KIND: Posterior._restored,
    saved_history.KIND: History._restored,
}


def load(path: FilePath) -> Any:
    """Open what a result's `save` wrote, in this release or an earlier one.

    The result's warnings are raised again, since whoever opens the file may not have seen them.
    """
    if not isinstance(path, str | os.PathLike):
        raise PlackettError(f"the path is {quoted(path)}; expected the name of a saved file")
    with open_archive(path, _VERSIONS) as archive:
        if archive.kind in saved_raters.KINDS:
            result = saved_raters.restored(archive)
        else:
            result = _READERS[archive.kind](archive.document, archive.arrays)
    warn(result.notes)
    return result
