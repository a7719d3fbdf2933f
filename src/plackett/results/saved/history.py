"""A history as a saved file: its rankings and its settings, from which opening fits it again.

Any score at any time, and its variance, needs the rankings anyway. Learning is not repeated.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plackett.dynamics.careers import MEASURES
from plackett.dynamics.preparing import suited
from plackett.dynamics.settings import Settings
from plackett.dynamics.smoothed import smoothed
from plackett.dynamics.timeline import Timeline
from plackett.estimation.options import FitOptions
from plackett.io.times.clock import CALENDAR, Clock
from plackett.io.times.periods import PLAIN, UNITS, Periods
from plackett.io.times.spellings import LARGEST_NUMBER
from plackett.priors.chains import Motion
from plackett.rankings.arrays import RankingArrays
from plackett.results.saved.large_fit import _check_rankings
from plackett.results.saved.leaderboard import Saved
from plackett.results.saved.sums import matrix_from_saved, matrix_to_saved
from plackett.support.archive import write_archive
from plackett.support.file_names import check_saved_name
from plackett.support.files import FilePath
from plackett.support.limits import MAX_WEIGHT
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_arrays, check_values
from plackett.support.threads import thread_pool
from plackett.terms.effects import ITEM, Kind
from plackett.terms.requested import ORDER_EFFECT

if TYPE_CHECKING:
    from plackett.results.dated.history import History

KIND, VERSION = "history", 1
_MOTION = ("initial_sd", "drift", "jump", "break_time", "form_sd", "form_time", "day_sd")
_KIND = {"name": str, "columns": [str], "values": [list], "per_member": int}
_CLOCK = {"column": str, "is_calendar": int, "is_whole": int, "form": (str, None)}
_FORM = {
    "model": str,
    "scale": str,
    "notes": NOTES,
    "options": dict,
    "roles": {str: [str]},
    "clock": _CLOCK,
    "horizon": {"count": float, "unit": str, "origin": float},
    "effects": [_KIND | {"motion": dict.fromkeys(_MOTION, float)}],
    "career": dict.fromkeys(MEASURES, float),
    "evidence": (float, None),
    "sharpness": float,
    "covariates": [str],
}
_SHARED_OPTIONS = ("model", "ties", "covariates", "order_effect", "neutral", "team_score", "scale")
_WIDEST = 1e4  # in log-odds; far past what can be given or learnt


def save_history(history: "History", path: FilePath) -> None:
    check_saved_name(path)
    write_archive(path, KIND, VERSION, *to_saved(history))


def to_saved(history: "History") -> Saved:
    timeline, settings, clock = history._fitted.timeline, history._fitted.settings, history._clock
    periods, rankings = settings.periods, timeline.arrays
    document = {
        "model": history.model,
        "scale": history.scale,
        "notes": [
            {"code": n.code, "message": n.message, "warning": n.warning} for n in history.notes
        ],
        "options": dict(history._options),
        "roles": {role: list(columns) for role, columns in history._roles.items()},
        "clock": {
            "column": clock.column,
            "is_calendar": clock.is_calendar,
            "is_whole": clock.is_whole,
            "form": clock.form,
        },
        "horizon": {"count": periods.count, "unit": periods.unit, "origin": periods.origin},
        "effects": [
            {
                "name": kind.name,
                "columns": list(kind.columns),
                "values": list(map(list, kind.values)),
                "per_member": kind.per_member,
                "motion": {name: getattr(motion, name) for name in _MOTION},
            }
            for kind, motion in zip(timeline.kinds, settings.motions, strict=True)
        ],
        "career": dict(zip(MEASURES, settings.career, strict=True)),
        "evidence": settings.evidence,
        "sharpness": history._sharpness,
        "covariates": list(timeline.covariate_names),
    }
    arrays = {"offsets": rankings.offsets, "marks": rankings.marks, "weights": rankings.weights}
    arrays |= {"times": timeline.times, "covariates": timeline.covariates}
    for number, matrix in enumerate(timeline.matrices):
        arrays |= matrix_to_saved(f"effect{number}", matrix)
    return document, arrays


def fields_of(document: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    check_values(document, _FORM)
    column, is_calendar, is_whole, form = (document["clock"][key] for key in _CLOCK)
    clock, given = Clock(column, bool(is_calendar), bool(is_whole), form), document["options"]
    shared = {name: given[name] for name in _SHARED_OPTIONS if name in given}
    options = replace(FitOptions(**shared), model=document["model"], scale=document["scale"])
    timeline = _timeline(document, arrays, clock)
    if timeline.covariate_names != (
        *options.covariate_names,
        *[ORDER_EFFECT] * options.order_effect,
    ):
        raise ValueError("its covariates do not match its options")
    family = options.family_for(has_ties=timeline.arrays.has_ties, all_pairs=timeline.is_pairs)[0]
    with thread_pool(None):
        fitted = smoothed(suited(timeline, family), family, _settings(document, timeline, clock))
    if not fitted.converged and all(note["code"] != "not-converged" for note in document["notes"]):
        raise ValueError("its scores cannot be fitted again")
    return {
        "scale": document["scale"],
        "notes": tuple(
            Note(note["code"], note["message"], note["warning"]) for note in document["notes"]
        ),
        "_fitted": fitted,
        "_clock": clock,
        "_options": given,
        "_roles": document["roles"],
        "_saved_sharpness": float(document["sharpness"]),
    }


def _in_range(times: Any, clock: Clock) -> bool:
    least, most = CALENDAR if clock.is_calendar else (-LARGEST_NUMBER, LARGEST_NUMBER)
    return bool(np.all((times >= least) & (times <= most)))


def _timeline(document: Mapping[str, Any], arrays: Mapping[str, Any], clock: Clock) -> Timeline:
    offsets, marks, weights, times = (arrays[k] for k in ("offsets", "marks", "weights", "times"))
    count, names = len(marks), tuple(document["covariates"])
    check_arrays(arrays, "i", offsets=(len(weights) + 1,))
    check_arrays(arrays, "u", marks=(count,))
    check_arrays(arrays, "f", weights=(None,), times=weights.shape, covariates=(len(names), count))
    rankings = RankingArrays(
        count, offsets, np.arange(count), marks, np.zeros(len(weights), int), weights
    )
    _check_rankings(rankings)
    if (
        rankings.sizes.min() < 2
        or not 0 < weights.min() <= weights.max() <= MAX_WEIGHT
        or not (_in_range(times, clock) and (np.diff(times) >= 0).all())
        or not np.isfinite(arrays["covariates"]).all()
    ):
        raise ValueError("its rankings or their times are out of range")
    kinds, matrices = tuple(map(_kind, document["effects"])), []
    for number, kind in enumerate(kinds):
        matrix = matrix_from_saved(f"effect{number}", arrays, (count, kind.size))
        is_used = np.bincount(matrix.indices, minlength=kind.size).all()
        if not (is_used and matrix.has_canonical_format and (abs(matrix.data) <= count).all()):
            raise ValueError("an effect does not match the rankings")
        matrices.append(matrix)
    of_items = (kind.values[kind.columns.index(ITEM)] for kind in kinds if ITEM in kind.columns)
    if (
        kinds[0].columns != (ITEM,)
        or not np.diff(matrices[0].indptr).all()
        or len(set(map(str, kinds[0].labels))) < kinds[0].size
        or set().union(*of_items) != set(kinds[0].labels)
    ):
        raise ValueError("its items do not match the rankings")
    return Timeline(rankings, times, kinds, tuple(matrices), names, arrays["covariates"])


def _kind(document: Mapping[str, Any]) -> Kind:
    columns, values = tuple(document["columns"]), tuple(document["values"])
    for _, labels in zip(columns, values, strict=True):
        "".join(map(str, labels)).encode()  # JSON can spell half a character.
        is_text = {type(label) for label in labels} == {str}
        is_whole = labels and all(type(label) is int and abs(label) < 2**63 for label in labels)
        if not (is_text or is_whole) or len(labels) != len(values[0]):
            raise ValueError("an effect's labels do not match")
    return Kind(document["name"], columns, values, bool(document["per_member"]))


def _settings(document: Mapping[str, Any], timeline: Timeline, clock: Clock) -> Settings:
    horizon, evidence = document["horizon"], document["evidence"]
    periods = Periods(float(horizon["count"]), horizon["unit"], float(horizon["origin"]))
    motions = [
        Motion(**{k: float(each["motion"][k]) for k in _MOTION}) for each in document["effects"]
    ]
    career, span = [float(document["career"][name]) for name in MEASURES], np.ptp(timeline.times)
    sizes = [document["sharpness"], *map(abs, career)]
    for motion in motions:
        sizes += [motion.initial_sd, motion.drift * np.sqrt(span), motion.jump, motion.break_time]
        sizes += [motion.form_sd, motion.day_sd]
    if (
        not all(0 <= size <= _WIDEST for size in sizes)
        or not all(motion.form_time > 1e-30 for motion in motions)
        or periods.unit not in UNITS
        or (periods.unit == PLAIN) == clock.is_calendar
        or not (1 if clock.is_calendar else 1e-30) <= periods.count <= LARGEST_NUMBER
        or not _in_range(periods.origin, clock)
    ):
        raise ValueError("its settings are out of range")
    return Settings(tuple(motions), periods, tuple(career), evidence)
