"""The diagonal of a matrix that is known only by its products.

The directions of largest variance, which would dominate the noise, are found first and taken
exactly; random signs estimate the rest (the Diag++ of Baston and Nakatsukasa). The spread over the
probes measures the error, and probing goes on until that is small.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plackett.support.progress import progress
from plackett.support.threads import in_threads
from plackett.support.types import Floats, Ints

AIM = 0.01  # the root mean square relative error of a standard error
_RANK = 16
_BATCH, _LEAST_PROBES, _MOST_PROBES = 8, 24, 512
_MOST_REPAIRED = 32
_REPAIR_ABOVE = 0.05


@dataclass(frozen=True, eq=False)
class Diagonal:
    values: Floats
    errors: Floats  # of each value's square root, relative


def estimated_diagonal(
    apply: Callable[[Floats], Floats],
    scale: Floats,
    exact: Ints,
    near: Callable[[Floats], Floats] | None = None,
) -> Diagonal:
    """The diagonal of a positive semi-definite matrix A, taken exactly at the given indices.

    With S = diag(scale), S A S should have a diagonal of about one size. `near` multiplies by a
    cheap matrix of unit diagonal that resembles S A S; only their difference is probed.
    """
    size, rng = len(scale), np.random.default_rng(0)
    with progress("Standard errors") as advance:

        def remainder(vector: Floats) -> Floats:
            image = scale * apply(scale * vector)
            advance()
            return image if near is None else image - near(vector)

        def signs(count: int) -> Floats:
            return rng.integers(2, size=(count, size), dtype=np.int8) * 2.0 - 1

        def entry(index: int) -> float:
            return float(apply(1.0 * (np.arange(size) == index))[index])

        basis = np.linalg.qr(np.array(in_threads(remainder, signs(_RANK))).T)[0].T
        known = np.einsum("ki,ki->i", basis, in_threads(remainder, basis)) + (near is not None)
        total, squares, count = np.zeros(size), np.zeros(size), 0
        while True:
            probes = signs(_BATCH)
            images = np.array(in_threads(remainder, probes))
            samples = probes * (images - (images @ basis.T) @ basis)
            total, squares = total + samples.sum(axis=0), squares + (samples**2).sum(axis=0)
            count += _BATCH
            noise = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0) / (count - 1))
            values = np.maximum(known + total / count, noise)
            errors = noise / np.maximum(2 * values, 1e-300)
            if count >= _MOST_PROBES or (count >= _LEAST_PROBES and (errors**2).mean() <= AIM**2):
                break
        values /= scale**2
        worst = np.argsort(-errors)[:_MOST_REPAIRED]
        chosen = np.union1d(exact, worst[errors[worst] > _REPAIR_ABOVE])
        values[chosen], errors[chosen] = in_threads(entry, chosen), 0
    return Diagonal(values.clip(min=0), errors)
