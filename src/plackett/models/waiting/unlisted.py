"""Sums over the items that a ranking does not list, without listing them."""

import numpy as np
from scipy.sparse import csr_array

from plackett.rankings.arrays import BELOW, RankingArrays
from plackett.support.types import Floats

_THIN_SHARE = 1e-3


class UnlistedTails:
    """The 0-1 matrix U of rankings by the items of their unlisted tails.

    A tail is a pool of items less those of the pool that the ranking lists. The pool is normally
    every item. Where the listed items hold nearly all of the total rate, that subtraction would
    leave only rounding, so the pool starts at the strongest item that the ranking does not list.
    """

    def __init__(self, arrays: RankingArrays, rates: Floats) -> None:
        count, self.active = len(arrays), arrays.unlisted == BELOW
        owners = arrays.owners()
        listed_rate = np.bincount(owners, rates[arrays.entries], count)
        thin = self.active & (listed_rate > (1 - _THIN_SHARE) * rates.sum())
        self.order = np.argsort(-rates, kind="stable")
        self.places = np.argsort(self.order)
        entry_places = self.places[arrays.entries]
        self.starts = np.zeros(count, np.int64)
        if thin.any():
            # Sorted, a ranking's places run 0, 1, 2, … exactly until the first unlisted item.
            chosen = np.flatnonzero(thin[owners])
            keys = owners[chosen].astype(np.int64) * arrays.n_items
            sorted_places = np.sort(keys + entry_places[chosen]) - keys
            leading = sorted_places == chosen - arrays.offsets[owners[chosen]]
            self.starts = np.bincount(owners[chosen[leading]], minlength=count)
        in_pool = self.active[owners] & (entry_places >= self.starts[owners])
        self.listed = csr_array(
            (in_pool.astype(np.float64), arrays.entries, arrays.offsets), (count, arrays.n_items)
        )

    def sums(self, values: Floats) -> Floats:
        """U @ values."""
        pools = np.cumsum(values[self.order[::-1]])[::-1]
        return np.where(self.active, pools[self.starts], 0.0) - self.listed @ values

    def spread(self, amounts: Floats) -> Floats:
        """Uᵀ @ amounts."""
        pools = np.bincount(self.starts, amounts * self.active, len(self.order))
        return np.cumsum(pools)[self.places] - amounts @ self.listed

    def pools(self) -> tuple[Floats, Floats]:
        """Each ranking's pool and each pool's items, so that U is their product less `listed`."""
        starts = np.unique(self.starts)
        membership = (self.starts[:, None] == starts) & self.active[:, None]
        return membership.astype(np.float64), (self.places >= starts[:, None]).astype(np.float64)
