"""Minimising a forecaster's loss over a few settings."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from plackett.support.threads import in_threads
from plackett.support.types import Floats

Key = TypeVar("Key", bound=Hashable)

_PRIOR_SD = 1.5
_NUDGE = 0.01
_MOST_STEPS = 25
_NEGLIGIBLE = 0.05  # of log-likelihood


@dataclass(frozen=True)
class Knob:
    usual: float
    is_scale: bool = True  # whether it is positive, and so tuned as a logarithm

    def value(self, away: float) -> float:
        return float(self.usual * np.exp(away) if self.is_scale else self.usual + away)

    def away(self, value: float) -> float:
        return float(np.log(value / self.usual) if self.is_scale else value - self.usual)


@dataclass(frozen=True)
class Tuned(Generic[Key]):
    values: dict[Key, float]
    loss: float  # without the prior


def tuned(
    losses_at: Callable[[dict[Key, float]], Floats],
    knobs: Mapping[Key, Knob],
    start: Mapping[Key, float],
    advance: Callable[[], None] = lambda: None,
    shares: Floats | float = 1.0,
) -> Tuned[Key]:
    """Under a wide normal prior about each knob's usual value.

    The losses are minus log chances times `shares`, so the products of their slopes stand in for
    the curvature.
    """

    def values_at(point: Floats) -> dict[Key, float]:
        return {key: knob.value(x) for (key, knob), x in zip(knobs.items(), point, strict=True)}

    def total(losses: Floats, point: Floats) -> float:
        return float(losses.sum() + point @ point / (2 * _PRIOR_SD**2))

    point = np.array([knob.away(start.get(key, knob.usual)) for key, knob in knobs.items()])
    losses, units = losses_at(values_at(point)), np.eye(len(point))
    for _ in range(_MOST_STEPS if knobs else 0):
        slopes = np.array(in_threads(losses_at, map(values_at, point + _NUDGE * units)))
        slopes -= losses
        slopes /= _NUDGE
        curvature = slopes / shares @ slopes.T + units / _PRIOR_SD**2
        # A forward difference is the slope half a nudge away.
        gradient = slopes.sum(axis=1) - _NUDGE / 2 * np.diag(curvature) + point / _PRIOR_SD**2
        step = -np.linalg.solve(curvature, gradient)
        if not -gradient @ step / 2 > _NEGLIGIBLE:
            break
        step /= max(np.abs(step).max(), 1)
        for _ in range(4):
            trial = losses_at(values_at(point + step))
            if (gain := total(losses, point) - total(trial, point + step)) > 0:
                point, losses = point + step, trial
                break
            step /= 3
        advance()
        if not gain > _NEGLIGIBLE:
            break
    return Tuned(values_at(point), float(losses.sum()))
