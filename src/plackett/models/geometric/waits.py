"""Geometric waiting times, in logarithms."""

import numpy as np

from plackett.support.types import Floats

# Past this, a wait has too many digits for rounding to matter, or for a tie to happen.
_LONGEST_ROUNDED_LOG_WAIT = 35.0


def log_rates(eta: Floats) -> Floats:
    """log λ, for λ = softplus(η) = −log(1 − θ)."""
    return np.where(eta < -36, eta, np.log(np.logaddexp(0.0, np.maximum(eta, -36))))


def log_waits(log_rate: Floats, rng: np.random.Generator) -> Floats:
    """The logs of geometric waits: exponential ones of rate λ, rounded up."""
    exact = np.log(np.maximum(rng.standard_exponential(log_rate.shape), 1e-300)) - log_rate
    rounded = np.log1p(np.floor(np.exp(np.minimum(exact, _LONGEST_ROUNDED_LOG_WAIT))))
    return np.maximum(exact, rounded)


def log_any_arrival(log_total: Floats) -> Floats:
    """log(1 − exp(−Λ)), from log Λ."""
    return np.where(log_total < -36, log_total, np.log(-np.expm1(-np.exp(log_total.clip(-36)))))
