"""Covariates and features are fitted on a standard scale, so that their units change nothing.

The unit is a typical difference that is not zero. A standard deviation would be tiny for a rare
category, whose runaway coefficient would then move too slowly to be noticed, and huge for a column
with one wild value.
"""

from dataclasses import dataclass

import numpy as np

from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

_SAMPLE = 10_000
_WIDEST_UNIT = 1e100
_LEAST_UNIT = 1e-5  # of the value furthest from the centre


@dataclass(frozen=True, eq=False)
class Standardised:
    names: tuple[str, ...]
    values: Floats  # (terms, cases)
    centres: Floats
    scales: Floats

    @classmethod
    def of(
        cls,
        columns: dict[str, Floats],
        weights: Floats,
        uncentred: tuple[str, ...] = (),
        followers: Ints | None = None,
    ) -> "Standardised":
        """`followers` are some cases that share a ranking with the case before them."""
        values = np.empty((len(columns), len(weights)))
        centres, scales = np.zeros((2, len(columns)))
        shares = weights / max(weights.sum(), np.finfo(float).tiny)
        names = tuple(columns)

        def fill(index: int) -> None:
            name, column = names[index], columns[names[index]]
            low, high = column.min(), column.max()
            if name not in uncentred:
                centres[index] = np.clip(np.einsum("i,i", column, shares), low, high)
            row = np.subtract(column, centres[index], out=values[index])
            extreme = max(high - centres[index], centres[index] - low) or 1.0
            scales[index] = max(_typical_step(row, followers) or extreme, _LEAST_UNIT * extreme)
            if not 1 / _WIDEST_UNIT < scales[index] < _WIDEST_UNIT:
                raise PlackettError(
                    f"the values of {quoted(name)} differ by about {scales[index]:.0e}, so the "
                    "variance of its coefficient cannot be held in a number; use other units"
                )
            row /= scales[index]

        in_threads(fill, range(len(names)))
        return cls(names, values, centres, scales)


def _typical_step(values: Floats, followers: Ints | None) -> float:
    """Within a ranking if the values differ there, and else from the median; 0 if none is seen."""
    sample = values[:: max(1, len(values) // _SAMPLE) | 1]
    within = np.empty(0) if followers is None else values[followers] - values[followers - 1]
    for steps in (within, sample - np.quantile(sample, 0.5, method="lower")):
        if steps.any():
            return float(np.quantile(np.abs(steps[steps != 0]), 0.5, method="lower"))
    return 0.0
