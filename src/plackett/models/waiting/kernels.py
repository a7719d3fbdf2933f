"""Kernels of the models in which items wait and are ranked by arrival: `luce` and `geometric`.

Item j of a ranking fires with θ_j and otherwise stays, with s_j = 1 − θ_j. Going up from the back,

    G_j = θ_j + s_j G_{j+1}     someone from j on fires
    N_j = s_j N_{j+1}           nobody from j on fires
    p_j = θ_j / G_j,  r_j = G_{j+1} / G_j

`luce` is the limit of small θ: put θ = exp(score) and s = N = 1. Going down again, the stages so
far are carried in units of the current G, with w the weight where a bucket opens and 0 elsewhere:

    A ← (A + w) r       B ← (B + w N_j) r²       C ← (C + w N_j μ_j) r

where μ_j = p_j v_j + r_j μ_{j+1} for a vector v. Everything carried is a ratio or a sum of positive
terms, so nothing overflows or cancels.

`table` has a row for each item: θ; then s, −log s and log θ as far as the kernel needs them (for
`geometric` only); and last v. `ties` is None for `luce` and `wide` is None unless θ and G are held
as logarithms, so that each case compiles to its own loop. `rest` has a row for each ranking that
starts as the G, N and μ of its unlisted tail and ends as the carries that reach that tail; it is
empty if no ranking has one. Indices are unsigned, which spares each a test for wrapping around.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float64, uint64

from plackett.support.compiled import fused_kernel, inlined
from plackett.support.types import Floats, Ints

_OPENS, _TIED = 0, 1  # as in rankings.arrays; a cached kernel would not see a change there
_SMALL_PRODUCT = 1e-150
_PREFETCH_ABOVE = 50_000  # items, whose rows then outgrow a core's own cache
_PREFETCH_AHEAD = 24  # entries


@intrinsic
def _prefetch(_context: Any, array: Any, row: Any) -> Any:
    """Ask for a row of an array to be brought into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(array, types.uint64), generate


@inlined
def _step(
    fires: float, stays: float, below: float, wide: bool | None
) -> tuple[float, float, float]:
    """p_j, r_j and G_j from θ_j, s_j and G_{j+1}."""
    if wide is None:
        total = fires + stays * below
        inverse = 1.0 / total
        return fires * inverse, below * inverse, total
    others = below + math.log(stays)
    total = max(fires, others) + math.log1p(math.exp(-abs(fires - others)))
    return math.exp(fires - total), math.exp(below - total), total


@fused_kernel
def expand(
    offsets: Ints,
    entries: Ints,
    marks: Ints,
    weights: Floats,
    table: Floats,
    ties: bool | None,
    wide: bool | None,
    rest: Floats,
    scratch: Floats,
    out: Floats,
    each: Floats | None,
) -> float:
    """The log-likelihood; `out` gains the gradient and the information's diagonal.

        gradient_j = w s r − p A        diagonal_j = w p s r + p (s A − p B)

    and a tied entry's gradient has the ranking's weight in place of w s r. Given `each`, it takes
    each ranking's log-probability, and `out` has a row for each entry, not for each item.
    """
    value, product, product_weight = 0.0, 1.0, 0.0
    far, last = each is None and len(table) > _PREFETCH_ABOVE, uint64(len(entries) - 1)
    for ranking in range(uint64(len(weights))):
        first, weight = uint64(offsets[ranking]), weights[ranking]
        size = uint64(offsets[ranking + uint64(1)]) - first
        # One logarithm serves a whole run of rankings of equal weight.
        if weight != product_weight:
            value += product_weight * math.log(product)
            product, product_weight = 1.0, weight
        total, nobody, logs = 0.0 if wide is None else -math.inf, 1.0, 0.0
        if len(rest):
            total, nobody = rest[ranking, 0], rest[ranking, 1]
        for back in range(size):
            place: Any = size - back - uint64(1)
            item = uint64(entries[first + place])
            stays = 1.0 if ties is None else table[item, 1]
            share, ratio, total = _step(table[item, 0], stays, total, wide)
            scratch[place, 0], scratch[place, 1] = share, ratio
            if ties is not None:
                nobody *= stays
                scratch[place, 2] = nobody
            if wide is None:
                # By arithmetic, here and below: a branch on ties could not be predicted.
                product *= max(share, float64(marks[first + place] != _OPENS))
                if product < _SMALL_PRODUCT:
                    logs += math.log(product)
                    product = 1.0
            elif marks[first + place] == _OPENS:
                logs += table[item, 0] - total
        a, b, stages = 0.0, 0.0, 0.0
        for place in range(size):
            item, mark = uint64(entries[first + place]), marks[first + place]
            share, ratio = scratch[place, 0], scratch[place, 1]
            if far:
                coming = uint64(entries[min(first + place + uint64(_PREFETCH_AHEAD), last)])
                _prefetch(table, coming)
                _prefetch(out, coming)
            opens = weight * float64(mark == _OPENS)
            stays, nobody, joins = 1.0, 1.0, 0.0
            if ties is not None:
                stays, nobody = table[item, 1], scratch[place, 2]
                tied = float64(mark == _TIED)
                logs += tied * table[item, 3] - (stages - tied) * table[item, 2]
                stages += float64(mark == _OPENS)
                joins = tied * weight
            own = opens * stays * ratio
            row = item if each is None else first + place
            out[row, 0] += (own - share * a) if ties is None else (own + joins - share * a)
            out[row, 1] += share * (own + stays * a - share * b)
            passed = opens * ratio
            a = a * ratio + passed
            b = b * (ratio * ratio) + passed * ratio * nobody
        if len(rest):
            if ties is not None:
                logs -= stages * rest[ranking, 2]  # here the tail's −log N, in place of μ
            rest[ranking, 0], rest[ranking, 1] = a, b
        if each is not None:
            each[ranking] = logs + math.log(product)
            product = 1.0
        value += weight * logs
    return value + product_weight * math.log(product)


@fused_kernel
def multiply(
    offsets: Ints,
    entries: Ints,
    marks: Ints,
    weights: Floats,
    table: Floats,
    ties: bool | None,
    wide: bool | None,
    rest: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """out_j += p (w s r (v_j − N_{j+1} μ_{j+1}) + s A v_j − C): the information times v."""
    far, last = len(table) > _PREFETCH_ABOVE, uint64(len(entries) - 1)
    for ranking in range(uint64(len(weights))):
        first, weight = uint64(offsets[ranking]), weights[ranking]
        size = uint64(offsets[ranking + uint64(1)]) - first
        total, nobody, mean = 0.0 if wide is None else -math.inf, 1.0, 0.0
        if len(rest):
            total, nobody, mean = rest[ranking, 0], rest[ranking, 1], rest[ranking, 2]
        for back in range(size):
            place: Any = size - back - uint64(1)
            item = uint64(entries[first + place])
            stays = 1.0 if ties is None else table[item, 1]
            direction = table[item, 1] if ties is None else table[item, 2]
            share, ratio, total = _step(table[item, 0], stays, total, wide)
            passed = weight * float64(marks[first + place] == _OPENS) * ratio
            scratch[place, 0], scratch[place, 1] = share, ratio
            scratch[place, 2] = passed * stays * (direction - nobody * mean)
            mean = ratio * mean + share * direction
            if ties is not None:
                nobody *= stays
            scratch[place, 3], scratch[place, 4] = passed, passed * nobody * mean
            scratch[place, 5] = stays * direction
        a, c = 0.0, 0.0
        for place in range(size):
            if far:
                coming = uint64(entries[min(first + place + uint64(_PREFETCH_AHEAD), last)])
                _prefetch(table, coming)
                _prefetch(out, coming)
            ratio, own_a, own_c = scratch[place, 1], scratch[place, 3], scratch[place, 4]
            item = uint64(entries[first + place])
            out[item] += scratch[place, 0] * (scratch[place, 2] + a * scratch[place, 5] - c)
            a, c = a * ratio + own_a, c * ratio + own_c
        if len(rest):
            rest[ranking, 0], rest[ranking, 1] = a, c


@fused_kernel
def couple(
    offsets: Ints,
    entries: Ints,
    marks: Ints,
    weights: Floats,
    table: Floats,
    ties: bool | None,
    wide: bool | None,
    rest: Floats,
    scratch: Floats,
    groups: Ints,
    out: Floats,
    reach: Floats,
) -> None:
    """out[i, j] += p_i (B + w N_i) θ_j / G_i for i above j: minus the information off its diagonal.

    With unlisted tails, `reach` takes the same for each entry with G_rest in place of θ_j.
    """
    for ranking in range(uint64(len(weights))):
        first, weight = uint64(offsets[ranking]), weights[ranking]
        size = uint64(offsets[ranking + uint64(1)]) - first
        total, nobody = 0.0 if wide is None else -math.inf, 1.0
        if len(rest):
            total, nobody = rest[ranking, 0], rest[ranking, 1]
        for back in range(size):
            place: Any = size - back - uint64(1)
            item = uint64(entries[first + place])
            stays = 1.0 if ties is None else table[item, 1]
            scratch[place, 0], scratch[place, 1], total = _step(table[item, 0], stays, total, wide)
            nobody *= stays
            scratch[place, 2] = weight * nobody if marks[first + place] == _OPENS else 0.0
        b = 0.0
        for place in range(size):
            row = uint64(groups[uint64(entries[first + place])])
            b += scratch[place, 2]
            carried = scratch[place, 0] * b * scratch[place, 1]
            b *= scratch[place, 1] * scratch[place, 1]
            for lower in range(place + uint64(1), size):
                out[row, uint64(groups[uint64(entries[first + lower])])] += (
                    carried * scratch[lower, 0]
                )
                carried *= scratch[lower, 1]
            if len(rest):
                reach[first + place] = carried
