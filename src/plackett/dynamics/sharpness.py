"""A factor on the gaps in a forecast of pairs, from how the model's own last forecasts fared.

The settings are tuned on a filter, and the whole-history fit draws gaps a little wider than that.
"""

import numpy as np

from plackett.dynamics.forecasts import Outlook
from plackett.dynamics.smoothed import Smoothed, smoothed
from plackett.dynamics.tuning import Knob, tuned
from plackett.inference.prediction.forecasts import normal_pair_chances
from plackett.rankings.arrays import TIED
from plackett.support.progress import progress
from plackett.support.types import Floats

_MOST_PERIODS, _ENOUGH_PAIRS, _LEAST_PAIRS = 12, 20_000, 1000
_WORTH_USING = 3.0  # in log-likelihood


def sharpness_of(fitted: Smoothed) -> float:
    timeline, family, settings = fitted.timeline, fitted.family, fitted.settings
    numbers = settings.periods.numbers(timeline.times)
    held = np.unique(numbers)
    chosen = held[max(len(held) - _MOST_PERIODS, (len(held) + 1) // 2) :]
    is_learnt = settings.evidence is not None
    if not (is_learnt and timeline.is_pairs and np.isin(numbers, chosen).sum() >= _LEAST_PAIRS):
        return 1.0
    trials, wanted = [], _ENOUGH_PAIRS
    with progress("Checking past forecasts", len(chosen)) as advance:
        for number in chosen[::-1]:
            rankings = np.flatnonzero(numbers == number)
            past = timeline.before(timeline.times[rankings[0]])
            fixtures = timeline.take(rankings[:: -(-len(rankings) // _ENOUGH_PAIRS)])
            outlook = Outlook.of(smoothed(past, family, settings, is_rough=True), fixtures)
            # Not the outlook itself, which holds a whole fit.
            means, log_tie = outlook.means.reshape(-1, 2).T, outlook.fitted.log_tie
            trials.append((fixtures.arrays, log_tie, means, outlook.pair_variances()))
            advance()
            if (wanted := wanted - len(fixtures)) <= 0:
                break

    def losses(values: dict[str, float]) -> Floats:
        found = []
        for arrays, log_tie, means, variances in trials:
            means = means + (values["factor"] - 1) * (means - means.mean(axis=0))
            win, tie, _ = normal_pair_chances(family, log_tie, means, variances[:2], variances[2])
            found.append(-arrays.weights * np.log(np.where(arrays.marks[1::2] == TIED, tie, win)))
        return np.concatenate(found)

    best = tuned(losses, {"factor": Knob(1.0)}, {})
    return best.values["factor"] if losses({"factor": 1}).sum() > best.loss + _WORTH_USING else 1.0
