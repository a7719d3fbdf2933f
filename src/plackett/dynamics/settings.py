"""`Settings`: all that a fit of a history takes as given."""

from dataclasses import dataclass

from plackett.io.times.periods import Periods
from plackett.priors.chains import Motion


@dataclass(frozen=True)
class Settings:
    motions: tuple[Motion, ...]  # for each kind of effect
    periods: Periods  # the horizon
    career: tuple[float, ...] = (0.0, 0.0, 0.0)  # a coefficient for each of `careers.MEASURES`
    # Where change was tested, the log-likelihood by which it improved the forecasts.
    evidence: float | None = None

    @property
    def changes(self) -> bool:
        return any(motion.moves for motion in self.motions) or any(self.career[:2])
