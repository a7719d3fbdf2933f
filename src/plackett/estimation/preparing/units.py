"""The independent units behind the rankings of a fit, for the sandwich and the bootstrap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from plackett.support.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Units:
    """Each unit occurs `weights` times, and one occurrence holds a row of `contents`."""

    weights: Floats
    contents: csr_array | None = None  # (units, fitted rankings); None for one ranking each

    def ranking_weights(self, occurrences: Floats) -> Floats:
        return occurrences if self.contents is None else occurrences @ self.contents

    def totals(self, by_ranking: Any) -> Any:
        """The rows of the fitted rankings, summed over one occurrence of each unit."""
        return by_ranking if self.contents is None else self.contents @ by_ranking


@dataclass(frozen=True, eq=False)
class Lineage:
    """How the fitted rankings came from the user's: rows were kept, merged, then cut in pieces."""

    rows: Ints | None  # each row's ranking in the data; None if all were kept
    row_weights: Floats
    kinds: Ints | None  # each row's merged ranking; None if none were merged
    merged_weights: Floats
    pieces: csr_array | None = None  # (merged, fitted): what one copy of a merged ranking became

    def by_ranking(self) -> Units:
        return Units(self.merged_weights, self.pieces)

    def squared_weights(self) -> Floats:
        """For each fitted ranking, the sum of the squares of the weights that were merged in it."""
        squares = self.row_weights**2
        merged = squares if self.kinds is None else np.bincount(self.kinds, squares)
        return self.by_ranking().ranking_weights(np.asarray(merged, np.float64))

    def by_cluster(self, clusters: Ints) -> Units:
        """Units for a cluster number on each ranking of the data."""
        kept = clusters if self.rows is None else clusters[self.rows]
        present = np.bincount(kept) > 0
        count, codes = int(present.sum()), (np.cumsum(present) - 1)[kept]
        kinds = np.arange(len(kept)) if self.kinds is None else self.kinds
        contents = csr_array((self.row_weights, (codes, kinds)), (count, len(self.merged_weights)))
        return Units(np.ones(count), contents if self.pieces is None else contents @ self.pieces)
