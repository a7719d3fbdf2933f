"""A history's settings, as users read them."""

from collections.abc import Iterator
from typing import Any

from plackett.dynamics.careers import MEASURES
from plackett.dynamics.settings import Settings
from plackett.dynamics.smoothed import Smoothed
from plackett.dynamics.timeline import Timeline
from plackett.io.times.clock import Clock
from plackett.priors.chains import Motion
from plackett.support.notes import Note
from plackett.support.text import listing, printable, quoted
from plackett.support.types import Floats

_LOOSE = 5.0  # a coefficient's error, in log-odds for a typical difference of its covariate
_MEANINGS = {
    "changes": "whether scores change at all",
    "horizon": "how far ahead the settings were tuned to forecast",
    "initial_sd": "how far apart scores usually start",
    "drift": "how far a score usually wanders in {unit}",
    "season_jump": "how far a score usually moves between seasons",
    "form_sd": "how far form usually is from a score's lasting part",
    "form_time": "in how many {units} form fades to about a third",
    "day_sd": "the luck of one ranking, which is no part of a score",
    "experience": "gained as 4 more than the rankings played grows 2.7-fold",
    "absence": "gained as 1 more than the periods missed grows 2.7-fold",
    "newcomer": "where a late arrival starts, against those there from the start",
    "sharpness": "what gaps are multiplied by in a forecast",
}


class Explained(dict[str, Any]):
    """A dictionary that prints with the meaning of each setting that plays a part."""

    def __init__(self, values: dict[str, Any], clock: Clock) -> None:
        super().__init__(values)
        self._words = {"unit": clock.unit, "units": "years" if clock.is_calendar else "units"}

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """A setting, its value and its meaning."""
        for effect, values in [("", self), *self["effects"].items()]:
            for name in filter(_MEANINGS.__contains__, values):
                if (value := values[name]) or name == "changes":
                    text = f"{value:.3g}" if isinstance(value, float) else str(value).lower()
                    meaning = _MEANINGS[name].format(**self._words)
                    yield f"{effect}: {name}" if effect else name, text, meaning

    def __repr__(self) -> str:
        return "\n".join(printable("{} = {}: {}".format(*row)) for row in self.rows())


def _of_motion(motion: Motion) -> dict[str, float | None]:
    return {
        "initial_sd": float(motion.initial_sd),
        "drift": float(motion.drift),
        "season_jump": float(motion.jump),
        "form_sd": float(motion.form_sd),
        "form_time": float(motion.form_time) if motion.form_sd else None,
        "day_sd": float(motion.day_sd),
    }


def explained(settings: Settings, timeline: Timeline, clock: Clock) -> Explained:
    items, *others = map(_of_motion, settings.motions)
    values = {
        "changes": settings.changes,
        **items,
        **dict(zip(MEASURES, settings.career, strict=True)),
        "horizon": None if settings.evidence is None else str(settings.periods),
        "evidence": settings.evidence,
        "effects": {kind.name: own for kind, own in zip(timeline.kinds[1:], others, strict=True)},
    }
    return Explained(values, clock)


def settings_notes(settings: Settings) -> list[Note]:
    if settings.evidence is None:
        return []
    tested = (
        f"Letting scores change made forecasts, at a horizon of {settings.periods}, "
        f"{'better' if settings.evidence > 0 else 'worse'} by {abs(settings.evidence):,.1f} in "
        "log-likelihood"
    )
    if settings.changes:
        return [Note("change", f"The scores change over time. {tested}, which is beyond chance.")]
    message = (
        f"Found no change over time, so each score is one number. {tested}, which may be chance. "
        "Little data hides a slow change; --drift assumes one."
    )
    return [Note("no-change", message)]


def loose_notes(fitted: Smoothed, errors: Floats) -> list[Note]:
    """`errors` starts with those of the covariates' coefficients."""
    terms = zip(fitted.timeline.covariate_names, errors, fitted.covariates.scales, strict=False)
    if not (loose := [quoted(name) for name, error, scale in terms if error * scale > _LOOSE]):
        return []
    message = (
        f"Only a weak prior holds the coefficient of {listing(loose)}: it gives away every "
        "result that it touches, or repeats another covariate. Leave it out."
    )
    return [Note("no-maximum", message, warning=True)]
