"""Gibbs sweeps for the models in which items wait: `luce` and `geometric`.

Item i has the rate λ_i, which is exp(score) or softplus(η), and a stage has the total Λ of its
remaining items. A sweep sums the totals, moves the common level, draws how long each stage waited,
gives each item the sum ζ_i of the waits that it sat through, and draws the items from those.

Rates and waits are plain numbers while that is safe, and logarithms (`wide`) once a stage's total
might underflow, as it can under a prior of small shape. The two samplers share their helpers, which
the compiler's cache needs in one file.
"""

import math

import numpy as np
from numpy.random import Generator

from plackett.support.compiled import inlined, kernel
from plackett.support.types import Bools, Floats, Ints

_State = tuple[Ints, Floats, Floats, Floats, Floats, Ints, Floats, Floats, bool]

_WIDE_BELOW = -300.0
_TINY = 1e-20  # a rate that is its own chance of arriving, to the last bit
_THIN_SHARE = 1e-6  # of the total rate; a smaller unlisted tail is summed item by item
_NORMAL_ABOVE = 1e9  # a Poisson count of this mean has a skew of 3e-5
_CERTAIN_ABOVE = 80.0  # the log of a count or a shape whose scatter is lost in rounding


@inlined
def _add(one: float, other: float, wide: bool) -> float:
    if not wide:
        return one + other
    larger = max(one, other)
    return larger if larger == -math.inf else larger + math.log1p(math.exp(-abs(one - other)))


@kernel
def log_gamma(rng: Generator, shape: float) -> float:
    """The log of a Gamma(shape) variate, as G(shape + 1) U^(1 / shape) where it might underflow."""
    if shape >= 1:
        return math.log(rng.standard_gamma(shape))
    return math.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential() / shape


@kernel
def _split_off_levels(components: Ints, logs: Floats, levels: Floats, rates: Floats) -> None:
    """Each component's largest log rate becomes its level, and is taken out of its rates."""
    levels[:] = -math.inf
    for item in range(len(logs)):
        levels[components[item]] = max(levels[components[item]], logs[item])
    for item in range(len(logs)):
        logs[item] -= levels[components[item]]
        rates[item] = math.exp(logs[item])


@kernel
def stage_totals(
    offsets: Ints, entries: Ints, opens: Bools, below: Bools, rates: Floats, wide: bool, out: Floats
) -> tuple[Bools, float]:
    """out[stage] = Λ. Also which unlisted tails were summed item by item, and the least log Λ."""
    everyone, stage, least = rates.sum(), len(out), math.inf
    thin, lister = np.zeros(len(below), np.bool_), np.full(len(rates), -1)
    for ranking in range(len(below) - 1, -1, -1):
        first, end = offsets[ranking], offsets[ranking + 1]
        total = -math.inf if wide else 0.0
        if below[ranking]:
            rest = everyone
            for entry in range(first, end):
                rest -= rates[entries[entry]]
                lister[entries[entry]] = ranking
            thin[ranking] = wide or rest < _THIN_SHARE * everyone
            if thin[ranking]:
                for item in range(len(rates)):
                    if lister[item] != ranking:
                        total = _add(total, rates[item], wide)
            else:
                total = rest
        for entry in range(end - 1, first - 1, -1):
            total = _add(total, rates[np.uint64(entries[np.uint64(entry)])], wide)
            if opens[np.uint64(entry)]:
                stage -= 1
                out[stage], least = total, min(least, total)
    return thin, least if wide else np.log(least)


@kernel
def item_waits(
    offsets: Ints,
    entries: Ints,
    opens: Bools,
    below: Bools,
    thin: Bools,
    waits: Floats,
    wide: bool,
    out: Floats,
) -> None:
    """out[i] = ζ_i, the sum of the waits of the stages at which item i remains."""
    nothing = -math.inf if wide else 0.0
    out[:], everyone, stage, lister = nothing, 0.0, 0, np.full(len(out), -1)
    for ranking in range(len(below)):
        first, end, total = offsets[ranking], offsets[ranking + 1], nothing
        for entry in range(first, end):
            if opens[np.uint64(entry)]:
                total = _add(total, waits[stage], wide)
                stage += 1
            item = np.uint64(entries[np.uint64(entry)])
            out[item] = _add(out[item], total, wide)
        if thin[ranking]:
            for entry in range(first, end):
                lister[entries[entry]] = ranking
            for other in range(len(out)):
                if lister[other] != ranking:
                    out[other] = _add(out[other], total, wide)
        elif below[ranking]:
            everyone += total
            for entry in range(first, end):
                out[entries[entry]] -= total
    if everyone > 0:
        for other in range(len(out)):
            out[other] = max(out[other] + everyone, 0.0)


@kernel
def luce_sweeps(
    rng: Generator,
    offsets: Ints,
    entries: Ints,
    opens: Bools,
    below: Bools,
    weights: Floats,
    components: Ints,
    shapes: Floats,
    component_shapes: Floats,
    scores: Floats,
    out: Floats,
) -> None:
    """Caron and Doucet's sweep: z ~ Gamma(w, Λ), then λ_i ~ Gamma(a + c_i, b + ζ_i).

    The data says nothing of a component's total rate, so b times that total is drawn afresh from
    its prior, Gamma(Σ a). Rates are in units of the total, and b then drops out.
    """
    n_items, n_components = len(scores), len(component_shapes)
    rates, sat, stages = np.empty(n_items), np.empty(n_items), np.empty(len(weights))
    levels, sums, prior = np.empty(n_components), np.empty(n_components), np.empty(n_components)
    for draw in range(len(out)):
        sums[:], wide = 0.0, False
        _split_off_levels(components, scores, levels, rates)
        for item in range(n_items):
            sums[components[item]] += rates[item]
        for group in range(n_components):
            prior[group] = log_gamma(rng, component_shapes[group]) - math.log(sums[group])
            wide |= prior[group] < _WIDE_BELOW
        thin, least = stage_totals(offsets, entries, opens, below, rates, wide, stages)
        wide |= least < _WIDE_BELOW
        if wide:
            thin, _ = stage_totals(offsets, entries, opens, below, scores, wide, stages)
        for stage in range(len(stages)):
            if wide:
                stages[stage] = log_gamma(rng, weights[stage]) - stages[stage]
            else:
                stages[stage] = rng.standard_gamma(weights[stage]) / stages[stage]
        item_waits(offsets, entries, opens, below, thin, stages, wide, sat)
        for item in range(n_items):
            own = prior[components[item]]
            rate = _add(own, sat[item], wide) if wide else math.log(math.exp(own) + sat[item])
            out[draw, item] = scores[item] = log_gamma(rng, shapes[item]) - rate


@inlined
def _arrival(total: float, log_total: float) -> tuple[float, float, float]:
    """g = log(1 − exp(−Λ)), g′ − g″ and −g″ / Λ, by log Λ. The log is read only for a tiny Λ."""
    if total < _TINY:
        return log_total, 1.0, 0.5
    someone = -math.expm1(-total)
    inverse = 1 / someone
    ratio, nobody = total * inverse, 1 - someone
    bend = nobody * inverse * (ratio - 1) if total > 1e-5 else 0.5 - total / 6
    return math.log(someone), ratio * ratio * nobody, bend


@kernel
def level_terms(state: _State, levels: Floats) -> Floats:
    """For each component f, f′ − f″ and −f″ / exp(t), where its rates are multiplied by exp(t):

    f(t) = Σ_i ((shape_i − 1) g(λ_i) − rest_i λ_i + t) − Σ_stages w g(Λ)
    """
    components, shapes, rests, rates, log_rates, stage_components, weights, totals, wide = state
    terms, factors = np.zeros((len(levels), 3)), np.exp(levels)
    for item in range(len(rates)):
        group, power = components[item], shapes[item] - 1
        rate = rates[item] * factors[group]
        value, shape, bend = _arrival(rate, log_rates[item] + levels[group])
        terms[group, 0] += power * value - rests[item] * rate + levels[group]
        terms[group, 1] += power * shape + 1
        terms[group, 2] += (power * bend + rests[item]) * rates[item]
    for stage in range(len(totals)):
        group, log_total = stage_components[stage], 0.0
        total = math.exp(totals[stage]) if wide else totals[stage]
        if total * factors[group] < _TINY:
            log_total = (totals[stage] if wide else math.log(total)) + levels[group]
        value, shape, bend = _arrival(total * factors[group], log_total)
        terms[group, 0] -= weights[stage] * value
        terms[group, 1] -= weights[stage] * shape
        terms[group, 2] -= weights[stage] * bend * total
    return terms


@inlined
def _log_proposal(level: float, shape: float, rate: float) -> float:
    """The log density of a level whose exponential is Gamma(shape, rate)."""
    away = level + math.log(rate / shape)
    if shape > 1e4:  # Stirling's series, where the three terms below would cancel
        peak = math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape)
    else:
        peak = shape * math.log(shape) - shape - math.lgamma(shape)
    return peak + shape * (away - math.expm1(away))


@kernel
def _move_levels(rng: Generator, state: _State, levels: Floats) -> None:
    """A Metropolis-Hastings step for each component's t, with the waits integrated out.

    The proposal is the log-gamma density that has f's slope and curvature. It needs no tuning, and
    is exact as ties grow rare, which is when the sweep alone barely moves the level.
    """
    here, proposed = level_terms(state, levels), levels.copy()
    for group in range(len(levels)):
        if here[group, 1] > 0 and here[group, 2] > 0:
            proposed[group] = log_gamma(rng, here[group, 1]) - math.log(here[group, 2])
    there = level_terms(state, proposed)
    for group in range(len(levels)):
        if there[group, 1] > 0 and there[group, 2] > 0:
            back = _log_proposal(levels[group], there[group, 1], there[group, 2])
            forth = _log_proposal(proposed[group], here[group, 1], here[group, 2])
            if there[group, 0] - here[group, 0] + back - forth > -rng.standard_exponential():
                levels[group] = proposed[group]


@kernel
def _poisson(rng: Generator, mean: float) -> float:
    if mean > _NORMAL_ABOVE:
        return mean + math.sqrt(mean) * rng.standard_normal()
    return float(rng.poisson(mean))


@kernel
def _log_idle_steps(rng: Generator, weight: float, log_total: float) -> float:
    """The log of `_idle_steps`, from log Λ."""
    total = math.exp(log_total)
    log_mean = log_gamma(rng, weight) - total - _arrival(total, log_total)[0]
    if log_mean > _CERTAIN_ABOVE:
        return log_mean
    return np.log(_poisson(rng, math.exp(log_mean)))


@inlined
def _idle_steps(rng: Generator, weight: float, total: float) -> float:
    """NegativeBinomial(w, 1 − exp(−Λ)), as a Poisson count with a gamma mean unless w is 1."""
    if weight == 1:
        return np.floor(rng.standard_exponential() / total)
    return _poisson(rng, rng.standard_gamma(weight) / math.expm1(total))


@kernel
def geometric_sweeps(
    rng: Generator,
    offsets: Ints,
    entries: Ints,
    opens: Bools,
    below: Bools,
    weights: Floats,
    components: Ints,
    shapes: Floats,
    rests: Floats,
    stage_components: Ints,
    eta: Floats,
    out: Floats,
) -> None:
    """Henderson's sweep: each stage's steps without an arrival, then θ_i ~ Beta(shape, rest + ζ_i).

    `shapes` is a + c_i, and `rests` is b plus the stages that chose others while the item remained.
    η is drawn as the log of a ratio of gamma variates, so θ is never rounded to 0 or 1.
    """
    n_items, stages, levels = len(eta), np.empty(len(weights)), np.empty(components.max() + 1)
    rates, logs, sat = np.empty(n_items), np.empty(n_items), np.empty(n_items)
    for draw in range(len(out)):
        wide = False
        for item in range(n_items):
            rate = max(eta[item], 0.0) + math.log1p(math.exp(-abs(eta[item])))
            logs[item] = eta[item] if rate < _TINY else math.log(rate)
        _split_off_levels(components, logs, levels, rates)
        thin, least = stage_totals(offsets, entries, opens, below, rates, wide, stages)
        wide = least < _WIDE_BELOW
        if wide:
            stage_totals(offsets, entries, opens, below, logs, wide, stages)
        state = (components, shapes, rests, rates, logs, stage_components, weights, stages, wide)
        _move_levels(rng, state, levels)
        if wide or least + levels.min() < _WIDE_BELOW:
            for stage in range(len(stages)):
                total = stages[stage] if wide else math.log(stages[stage])
                stages[stage] = _log_idle_steps(
                    rng, weights[stage], total + levels[stage_components[stage]]
                )
            wide, thin = True, below.copy()
        else:
            factors = np.exp(levels)
            for stage in range(len(stages)):
                total = stages[stage] * factors[stage_components[stage]]
                stages[stage] = _idle_steps(rng, weights[stage], total)
        item_waits(offsets, entries, opens, below, thin, stages, wide, sat)
        for item in range(n_items):
            rest = _add(math.log(rests[item]), sat[item], wide) if wide else 0.0
            if rest < _CERTAIN_ABOVE:
                rest = log_gamma(rng, math.exp(rest) if wide else rests[item] + sat[item])
            out[draw, item] = eta[item] = log_gamma(rng, shapes[item]) - rest
