"""What shards accept, and the store that holds them for the length of a fit."""

from contextlib import AbstractContextManager, closing
from typing import Any

from plackett.distributed.shards import Shards
from plackett.distributed.stores.store import Store
from plackett.distributed.stores.streaming import Stream
from plackett.estimation.options import Accepted, FitOptions
from plackett.priors.registry import LEARN
from plackett.support.errors import PlackettError
from plackett.support.extras import needs_extra
from plackett.support.forks import require_polars
from plackett.support.options import whole_number

MOST_WORKERS = 256
ACCEPTED: Accepted = {
    **dict.fromkeys(("model", "prior", "bound", "scale", "max_iterations", "seed")),
    "ties": ("half", "drop"),
    "method": ("mm", "em", "full-breaking"),
    "errors": ("model", "robust", "none"),
}


def store_of(
    shards: Shards, workers: int | None, scheduler: Any, options: FitOptions
) -> AbstractContextManager[Store]:
    require_polars()
    if option := options.first_refused(ACCEPTED) or "--prior learn" * (
        options.prior_choice == LEARN
    ):
        raise PlackettError(
            f"shards cannot take {option}; leave it out, or join the shards into one file"
        )
    if workers is None and scheduler is None:
        return closing(Stream(shards._files))
    if workers is not None and scheduler is not None:
        raise PlackettError(
            "--workers starts a cluster and --scheduler joins one; give one of the two"
        )
    if workers is not None:
        # A worker with no shard would have nothing to do.
        workers = whole_number("--workers", workers, least=1, most=MOST_WORKERS)
        workers = min(workers, len(shards._files))
    with needs_extra("distributed"):
        from plackett.distributed.stores.cluster import on_cluster
    return on_cluster(shards._files, workers, scheduler, options.threads)
