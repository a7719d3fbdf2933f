"""Normal priors along chains in time: a skill that drifts, and a form that fades.

A chain has a *node* for each time at which it is seen, and a node's *states* are its skill and, if
there is any, its form. The unknowns are not the states but their steps, each in units of its own
standard deviation. So their prior is a standard normal, nothing is divided by a step's variance,
and a drift of 1e-12 is as exact as one of 1. Vectors hold all the skills and then all the forms.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from plackett.support.compiled import kernel
from plackett.support.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Motion:
    """How one kind of score moves. Each of these is a standard deviation, unless it is a time."""

    initial_sd: float
    drift: float = 0.0  # over one unit of time
    jump: float = 0.0  # at each break between seasons
    break_time: float = 0.0  # of one break; the others are whole units away
    form_sd: float = 0.0
    form_time: float = 1.0  # in which form fades by a factor of e
    day_sd: float = 0.0  # of noise that lasts for one ranking, and is no part of a chain

    @property
    def moves(self) -> bool:
        return bool(self.drift or self.jump or self.form_sd)

    def seasons(self, times: Floats) -> Floats:
        return np.floor(times - self.break_time)

    def wander(self, earlier: Floats, later: Floats) -> Floats:
        """The variance that skill gains."""
        variance = self.drift**2 * (later - earlier)
        if self.jump:
            variance += self.jump**2 * (self.seasons(later) - self.seasons(earlier))
        return variance

    def fade(self, earlier: Floats, later: Floats) -> tuple[Floats, Floats]:
        """The share of form that is kept, and the share of its variance that is new."""
        lapse = (earlier - later) / self.form_time
        return np.exp(lapse), -np.expm1(2 * lapse)


@kernel
def _accumulate(kept: Floats, sizes: Floats, steps: Floats, out: Floats) -> None:
    """x_j = a_j x_{j−1} + s_j u_j."""
    state = 0.0
    for node in range(len(out)):
        state = kept[node] * state + sizes[node] * steps[node]
        out[node] = state


@kernel
def _accumulate_back(kept: Floats, sizes: Floats, slopes: Floats, out: Floats) -> None:
    """The transpose of `_accumulate`."""
    total = 0.0
    for node in range(len(out) - 1, -1, -1):
        total += slopes[node]
        out[node] = sizes[node] * total
        total *= kept[node]


@kernel
def _filter(kept: Floats, sizes: Floats, curvatures: Floats, out: Floats) -> None:
    """Kalman's covariance P before each node is seen, with h = (1, 1) and a noise of 1 / c.

    A row of `out` takes the two entries of P h, and c / (1 + c hᵀ P h).
    """
    n, skill, both, form = len(curvatures), 0.0, 0.0, 0.0
    for node in range(n):
        skill = kept[node] * skill + sizes[node] ** 2
        if len(kept) > n:
            both *= kept[n + node]
            form = kept[n + node] ** 2 * form + sizes[n + node] ** 2
        one, two = skill + both, both + form
        gain = curvatures[node] / (1 + curvatures[node] * (one + two))
        out[node, 0], out[node, 1], out[node, 2] = one, two, gain
        skill, both, form = skill - gain * one**2, both - gain * one * two, form - gain * two**2


@kernel
def _smooth(kept: Floats, sizes: Floats, gains: Floats, right: Floats, out: Floats) -> None:
    """(I + Lᵀ h C hᵀ L)⁻¹ b by Woodbury's identity: a filter, and then its adjoint."""
    n, skill, form = len(gains), 0.0, 0.0
    for node in range(n):
        skill = kept[node] * skill + sizes[node] * right[node]
        if len(kept) > n:
            form = kept[n + node] * form + sizes[n + node] * right[n + node]
        surprise = -gains[node, 2] * (skill + form)
        skill, form = skill + gains[node, 0] * surprise, form + gains[node, 1] * surprise
        out[node] = surprise
    skill = form = 0.0
    for node in range(n - 1, -1, -1):
        pull = out[node] - gains[node, 2] * (gains[node, 0] * skill + gains[node, 1] * form)
        out[node] = right[node] + sizes[node] * (skill + pull)
        skill = kept[node] * (skill + pull)
        if len(kept) > n:
            out[n + node] = right[n + node] + sizes[n + node] * (form + pull)
            form = kept[n + node] * (form + pull)


@kernel
def _variances(kept: Floats, gains: Floats, out: Floats) -> None:
    """hᵀ(P − P N P)h, where N is the information in the node and those after it."""
    n, skill, both, form = len(gains), 0.0, 0.0, 0.0
    for node in range(n - 1, -1, -1):
        one, two, gain = gains[node, 0], gains[node, 1], gains[node, 2]
        first, second = skill * one + both * two, both * one + form * two
        later, left = one * first + two * second, 1 - gain * (one + two)
        out[node] = max(left * (one + two - left * later), 0.0)
        shared, fade = gain + gain**2 * later, kept[n + node] if len(kept) > n else 0.0
        skill = kept[node] * (skill - 2 * gain * first + shared)
        both = fade * (both - gain * (first + second) + shared)
        form = fade**2 * (form - 2 * gain * second + shared)


@dataclass(frozen=True, eq=False)
class Chains:
    motion: Motion
    owners: Ints  # the chain of each node, ascending from 0 with none skipped
    times: Floats  # ascending within a chain

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def size(self) -> int:
        """Of a vector of steps or of states."""
        return len(self) * (2 if self.motion.form_sd else 1)

    @cached_property
    def opens(self) -> Bools:
        return np.diff(self.owners, prepend=-1) > 0

    @cached_property
    def _recurrence(self) -> tuple[Floats, Floats]:
        """What each state keeps of the one before, and the standard deviation of its step."""
        motion, opens, times = self.motion, self.opens, self.times
        before = np.where(opens, times, np.roll(times, 1))
        kept = 1.0 - opens
        sizes = np.where(opens, motion.initial_sd, np.sqrt(motion.wander(before, times)))
        if not motion.form_sd:
            return kept, sizes
        share, new = motion.fade(before, times)
        forms = motion.form_sd * np.where(opens, 1, np.sqrt(new))
        return np.append(kept, kept * share), np.append(sizes, forms)

    def states(self, steps: Floats) -> Floats:
        out = np.empty(self.size)
        _accumulate(*self._recurrence, np.ascontiguousarray(steps), out)
        return out

    def slopes(self, of_states: Floats) -> Floats:
        """The transpose of `states`."""
        out = np.empty(self.size)
        _accumulate_back(*self._recurrence, np.ascontiguousarray(of_states), out)
        return out

    def given(self, curvatures: Floats) -> "Smoother":
        """The posterior, if the data had this curvature in each node's score and no other."""
        gains = np.empty((len(self), 3))
        _filter(*self._recurrence, curvatures, gains)
        return Smoother(*self._recurrence, gains)

    @cached_property
    def _keys(self) -> tuple[Floats, Ints]:
        dates, numbers = np.unique(self.times, return_inverse=True)
        return dates, self.owners.astype(np.int64) * (len(dates) + 1) + numbers

    def following(self, owners: Ints, times: Floats) -> Ints:
        """Where a node of this chain, just after this time, would be put."""
        dates, keys = self._keys
        passed = np.searchsorted(dates, times, "right")
        return np.searchsorted(keys, owners.astype(np.int64) * (len(dates) + 1) + passed)

    def reader(self, owners: Ints, times: Floats) -> tuple[csr_array, Floats]:
        """Scores at any times, as rows that multiply the states, and variances of their own.

        Between two nodes a state is a bridge. Past either end it wanders on from that end.
        """
        motion, n, after = self.motion, len(self), self.following(owners, times)
        left, right = np.maximum(after - 1, 0), np.minimum(after, n - 1)
        has_left = (after > 0) & (self.owners[left] == owners)
        is_between = has_left & (after < n) & (self.owners[right] == owners)
        near = np.where(has_left, left, right)
        far = np.where(is_between, right, near)
        start, stop = np.minimum(self.times[near], times), np.maximum(self.times[near], times)
        end = np.where(is_between, self.times[far], stop)
        gone, whole = motion.wander(start, stop), motion.wander(start, end)
        share = np.divide(gone, whole, out=np.zeros(len(gone)), where=is_between & (whole > 0))
        weights, columns, own = [1 - share, share], [near, far], gone * (1 - share)
        if motion.form_sd:
            (kept, new), (onward, rest) = motion.fade(start, stop), motion.fade(stop, end)
            total = np.maximum(onward**2 * new + rest, np.finfo(float).tiny)
            share = np.where(is_between, onward * new / total, 0.0)
            weights += [kept * (1 - share * onward), share]
            columns += [n + near, n + far]
            own += motion.form_sd**2 * new * (1 - share * onward)
        offsets = len(weights) * np.arange(len(own) + 1)
        values, indices = np.ravel(weights, "F"), np.ravel(columns, "F")
        return csr_array((values, indices, offsets), (len(own), self.size)), own

    def variances_at(self, curvatures: Floats, owners: Ints, times: Floats) -> Floats:
        """`given(curvatures).variances()`, for one time of each of some chains, in order."""
        places = self.following(owners, times)
        finer = Chains(
            self.motion,
            np.insert(self.owners, places, owners),
            np.insert(self.times, places, times),
        )
        smoother = finer.given(np.insert(curvatures, places, 0.0))
        return smoother.variances()[places + np.arange(len(places))]


@dataclass(frozen=True, eq=False)
class Smoother:
    kept: Floats
    sizes: Floats
    gains: Floats

    def solve(self, right: Floats) -> Floats:
        """The covariance of the steps, times a vector."""
        out = np.empty(len(right))
        _smooth(self.kept, self.sizes, self.gains, np.ascontiguousarray(right), out)
        return out

    def variances(self) -> Floats:
        """Of each node's score, which is its skill plus its form."""
        out = np.empty(len(self.gains))
        _variances(self.kept, self.gains, out)
        return out
