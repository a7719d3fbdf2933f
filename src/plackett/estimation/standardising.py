"""Covariates and features are fitted on a standard scale, so that their units change nothing."""

from dataclasses import dataclass

import numpy as np

from plackett.support.types import Floats


@dataclass(frozen=True, eq=False)
class Standardised:
    names: tuple[str, ...]
    values: Floats  # (terms, cases)
    centres: Floats
    scales: Floats

    @classmethod
    def of(
        cls, columns: dict[str, Floats], weights: Floats, uncentred: tuple[str, ...] = ()
    ) -> "Standardised":
        values, (centres, scales) = (
            np.empty((len(columns), len(weights))),
            np.ones((2, len(columns))),
        )
        shares = weights / max(weights.sum(), np.finfo(float).tiny)
        for index, (name, column) in enumerate(columns.items()):
            low, high = column.min(), column.max()
            centres[index] = 0 if name in uncentred else np.clip((column * shares).sum(), low, high)
            row = np.subtract(column, centres[index], out=values[index])
            # First by the extreme, so that the squares cannot overflow.
            extreme = max(high - centres[index], centres[index] - low) or 1.0
            row /= extreme
            spread = float(np.sqrt(np.einsum("i,i,i", row, row, shares))) or 1.0
            row /= spread
            scales[index] = extreme * spread
        return cls(tuple(columns), values, centres, scales)
