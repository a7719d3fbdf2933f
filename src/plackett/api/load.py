"""`plackett.load`."""

import os
from typing import TYPE_CHECKING

from plackett.results import saved_fit
from plackett.results.fit import Fit
from plackett.support.archive import open_archive
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.text import quoted

if TYPE_CHECKING:
    from plackett.results.posterior import Posterior


def load(path: FilePath) -> "Fit | Posterior":
    """Open what `Fit.save` or `Posterior.save` wrote, in this release or an earlier one."""
    if not isinstance(path, str | os.PathLike):
        raise PlackettError(f"the path is {quoted(path)}; expected the name of a saved file")
    with open_archive(path, {saved_fit.KIND: saved_fit.VERSION}) as archive:
        return saved_fit.from_saved(archive.document, archive.arrays)
