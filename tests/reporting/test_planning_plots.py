import numpy as np
import polars as pl
from matplotlib.figure import Figure

from plackett.reporting.plots import planning_plots

EXPERIMENT = pl.DataFrame(
    {
        "graph": ["random", "random", "chain"],
        "d": [16, 16, 64],
        "k": [2, 4, 4],
        "cramer_rao": [2.0, 1.0, 1.0],
        "ml": [None, 2.0, 3.0],
        "spectral_gap": [8.0, 12.0, 1.0],
    }
)


def drawn(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def test_figure_one_leaves_a_gap_where_there_is_no_maximum():
    ax = Figure().add_subplot()
    assert planning_plots.error_against_size(EXPERIMENT, ax) is ax
    np.testing.assert_equal(drawn(ax)["maximum likelihood, d = 16"], [[1, np.nan], [2, 2]])
    np.testing.assert_equal(drawn(ax)["Cramér-Rao limit"], [[1, 2], [2, 1]])


def test_error_against_gap():
    np.testing.assert_equal(
        drawn(planning_plots.error_against_gap(EXPERIMENT))["chain"], [[1 / 64, 8]]
    )


def test_error_against_budget():
    table = pl.DataFrame({"size": [2, 2, 4], "cost": [9, 3, 1], "predicted_rmse": [0.1, 0.2, 0.3]})
    lines = drawn(planning_plots.error_against_budget(table))
    np.testing.assert_equal(lines["rankings of 2"], [[3, 0.2], [9, 0.1]])
