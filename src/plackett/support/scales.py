"""The scales on which scores are shown."""

import math
from typing import NamedTuple


class Scale(NamedTuple):
    origin: float
    unit: float


SCALES = {"log": Scale(0.0, 1.0), "elo": Scale(1000.0, 400 / math.log(10))}
