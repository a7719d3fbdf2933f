"""Whether Markov chains have mixed: rank-normalised split R-hat and the bulk effective sample size.

Both are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner, as ArviZ computes them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from plackett.rankings.roster import Roster
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.threads import in_threads
from plackett.support.types import Bools, Floats

LEAST_DRAWS = 4
MOST_R_HAT, LEAST_ESS = 1.01, 400
_BLOCK_VALUES = 250_000


@dataclass(frozen=True, eq=False)
class Mixing:
    ess: Floats
    r_hat: Floats

    @property
    def poor(self) -> Bools:
        return ~((self.r_hat <= MOST_R_HAT) & (self.ess >= LEAST_ESS))


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Runs of columns that are small enough to copy and sort within the cache."""
    width = max(_BLOCK_VALUES // n_rows, 1)
    return [slice(start, start + width) for start in range(0, n_columns, width)]


def mixing_of(draws: Floats) -> Mixing:
    """For each quantity in draws of shape (chains, draws, quantities); NaN for a constant."""
    chains, length, size = draws.shape
    half = length // 2
    count = 2 * chains * half
    # By twice the rank from 0, since the mean rank of equal values may end in a half.
    normal_scores = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))

    def work(block: slice) -> tuple[Floats, Floats]:
        whole = np.ascontiguousarray(draws[:, :, block].transpose(2, 0, 1))
        halves = np.concatenate([whole[:, :, :half], whole[:, :, -half:]], axis=1)
        folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
        bulk, tails = (_normalised(values, normal_scores) for values in (halves, folded))
        with np.errstate(divide="ignore", invalid="ignore"):
            return _effective_size(bulk), np.fmax(_r_hat(bulk), _r_hat(tails))

    ess, r_hat = zip(*in_threads(work, column_blocks(chains * length, size)), strict=True)
    return Mixing(np.concatenate(ess), np.concatenate(r_hat))


def _normalised(values: Floats, normal_scores: Floats) -> Floats:
    """Each quantity's values replaced by the normal scores of their ranks over all chains."""
    rows = values.reshape(len(values), -1)
    order = (np.argsort(rows, axis=1) + np.arange(len(rows))[:, None] * rows.shape[1]).ravel()
    ordered = rows.ravel()[order]
    opens = np.append(True, ordered[1:] != ordered[:-1])
    opens[:: rows.shape[1]] = True
    starts = np.flatnonzero(opens)
    runs = np.diff(starts, append=len(ordered))
    scores = np.empty(len(ordered))
    scores[order] = np.repeat(normal_scores[2 * (starts % rows.shape[1]) + runs - 1], runs)
    return scores.reshape(values.shape)


def _variances(values: Floats) -> tuple[Floats, Floats]:
    """The variance within chains, and the estimate that adds that between them."""
    within = values.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / values.shape[2]) + values.mean(axis=2).var(axis=1, ddof=1)


def _r_hat(values: Floats) -> Floats:
    within, whole = _variances(values)
    return np.sqrt(whole / within)


def _effective_size(values: Floats) -> Floats:
    """Autocorrelations are summed in pairs, made to fall, while they are positive (Geyer)."""
    size, chains, length = values.shape
    within, whole = _variances(values)
    padded = 1 << (2 * length - 1).bit_length()
    spectra = np.fft.rfft(values - values.mean(axis=2, keepdims=True), padded)
    covariances = (
        np.fft.irfft((spectra.real**2 + spectra.imag**2).mean(axis=1))[:, :length] / length
    )
    correlations = 1 - (within[:, None] - covariances) / whole[:, None]
    correlations[:, 0] = 1
    end = 2 * max((length - 3) // 2, 0) + 2
    evens = correlations[:, :end:2]
    pairs = evens + correlations[:, 1:end:2]
    summed = np.logical_and.accumulate(pairs > 0, axis=1)
    summed[:, -1] = False
    following = np.arange(size), summed.sum(axis=1)
    last = np.where(pairs[following] >= 0, evens[following], evens[following].clip(min=0))
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * summed).sum(axis=1) - 1 + last
    return chains * length / np.maximum(time, 1 / np.log10(chains * length))


def mixing_notes(roster: Roster, scores: Mixing, levels: Mixing | None) -> list[Note]:
    """A warning if the chains mixed poorly, in a score or in the level of θ."""
    poor = np.flatnonzero(scores.poor)
    subjects = []
    if len(poor):
        worst_first = poor[np.argsort(scores.ess[poor])]
        subjects.append(f"{counted(len(poor), 'item')} ({roster.names(worst_first, most=4)})")
    if levels is not None and levels.poor.any():
        subjects.append("the level of θ")
    if not subjects:
        return []
    both = [scores] if levels is None else [scores, levels]
    r_hat, ess = max(m.r_hat.max() for m in both), min(m.ess.min() for m in both)
    message = (
        f"The chains have not mixed well for {' and '.join(subjects)}: R-hat is up to {r_hat:.3f} "
        f"and the effective sample size down to {ess:,.0f}, where at most {MOST_R_HAT} and at "
        f"least {LEAST_ESS} are wanted. Do not rely on the intervals; use more --draws."
    )
    return [Note("poor-mixing", message, warning=True)]
