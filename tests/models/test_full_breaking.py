from itertools import combinations

import numpy as np
import pytest
from scipy.special import log_expit

from plackett.models.luce.full_breaking import FullBreaking
from tests.models import plain


@pytest.mark.parametrize("spread", [1, 120, 340])
def test_full_breaking_agrees_with_a_list_of_all_pairs(spread):
    arrays = plain.random_arrays(0, tails=0, below=0)

    def terms(scores):
        rows = np.split(scores[arrays.entries], arrays.offsets[1:-1])
        return np.array(
            [
                sum(log_expit(a - b) for a, b in combinations(row, 2)) / (len(row) - 1)
                for row in rows
            ]
        )

    point = np.linspace(-spread, spread, 7)
    plain.assert_consistent(FullBreaking(arrays), point, arrays.weights, terms)
