"""`plackett.experiment`."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from plackett.estimation.options import FitOptions
from plackett.models.existence import reach_of
from plackett.planning.experiment import GRAPHS, METHODS, Setting, measured
from plackett.planning.options import (
    MAX_PLANNED_ENTRIES,
    checked_size,
    checked_spread,
    one_or_more,
)
from plackett.rankings.arrays import RankingArrays
from plackett.rankings.container import Rankings
from plackett.results.fitting import fitted
from plackett.results.planning.experiment import Experiment
from plackett.support import notes
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.options import choice, whole_number
from plackett.support.progress import progress
from plackett.support.text import listing
from plackett.support.types import Floats

_MOST_RUNS = 10_000
_MOST_ENTRIES_IN_ALL = 2_000_000_000


def experiment(
    *,
    graph: str | Sequence[str] = "random",
    items: int | None = None,
    degrees: int | Sequence[int] | None = None,
    sizes: int | Sequence[int] | None = None,
    methods: str | Sequence[str] | None = None,
    spread: float = 2,
    runs: int | None = None,
    seed: int = 0,
) -> Experiment:
    """Rerun Figure 1 of Hajek, Oh and Xu (2014), or the same experiment on other graphs.

    Each item is shown d times, in sets of k, and the scores are fitted without a prior.

    Parameters
    ----------
    graph : "random", "chain" or "barbell", or several
        `random` is the paper's. In a `chain` a set holds neighbours on a line. A `barbell` has two
        halves, each random within, and four rankings across.
    items : int, optional
        By default 1,024, as in the paper; with other graphs, 128.
    degrees : integers, optional
        The values of d. By default 16 and 64; with other graphs, 256.
    sizes : integers, optional
        The values of k. By default the powers of 2 up to half the items.
    methods : "ml", "full-breaking" or "independent-breaking", or several, optional
        By default all three; with other graphs, `ml`.
    spread : float
        Scores are uniform on [−spread, spread].
    runs : int, optional
        How many simulations each row averages. By default 6; with other graphs 50, since one or
        two directions hold most of their error.
    seed : int

    Returns
    -------
    Experiment
    """
    graphs = _distinct(choice("--graph", name, GRAPHS) for name in one_or_more("--graph", graph))
    paper = graphs == ["random"]
    usual_items, usual_degrees, usual_runs = (1024, [64, 16], 6) if paper else (128, [256], 50)
    n = whole_number("--items", usual_items if items is None else items, least=4)
    refuse_above(MAX_PLANNED_ENTRIES, min(n, 10**18), "items")
    usual_sizes = [2**power for power in range(1, 14) if 2**power <= n // 2]
    all_degrees = _distinct(
        whole_number("--degrees", degree, least=1, most=MAX_PLANNED_ENTRIES)
        for degree in one_or_more("--degrees", usual_degrees if degrees is None else degrees)
    )
    all_sizes = _distinct(
        checked_size("--sizes", size, n)
        for size in one_or_more("--sizes", usual_sizes if sizes is None else sizes)
    )
    usual_methods = METHODS if paper else "ml"
    all_methods = _distinct(
        choice("--methods", name, METHODS)
        for name in one_or_more("--methods", usual_methods if methods is None else methods)
    )
    spread, seed = checked_spread(spread), whole_number("--seed", seed)
    runs = whole_number("--runs", usual_runs if runs is None else runs, least=1, most=_MOST_RUNS)
    settings = [
        Setting(name, n, degree, size, spread)
        for name, degree, size in product(graphs, all_degrees, all_sizes)
    ]
    advice = "use fewer --items, --degrees or --runs"
    refuse_above(MAX_PLANNED_ENTRIES, n * max(all_degrees), "entries in one run", advice=advice)
    in_all = runs * n * sum(setting.degree for setting in settings)
    refuse_above(_MOST_ENTRIES_IN_ALL, in_all, "entries over all runs", advice=advice)
    with progress("Simulating", runs * len(settings)) as advance:
        rows = [measured(each, all_methods, runs, seed, _estimate, advance) for each in settings]
    remarks = tuple(_left_out_notes(rows, all_methods, runs, name_graphs=not paper))
    notes.warn(remarks)
    return Experiment(n, runs, spread, remarks, tuple(rows))


def _distinct(values: Iterator[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _estimate(arrays: RankingArrays, method: str, seed: int) -> Floats | None:
    if not reach_of(arrays).is_whole:
        return None
    data = Rankings(tuple(range(arrays.n_items)), arrays)
    try:
        result = fitted(data, FitOptions(method=method, prior="none", seed=seed))
    except PlackettError:
        if method != "independent-breaking":  # Only its pairs can lose a maximum that existed.
            raise
        return None
    if not result.converged:
        raise PlackettError(f"a fit by {method} did not converge; try a smaller --spread")
    apart = any(note.code == "components" for note in result.notes)
    return None if apart or np.isnan(result.scores).any() else result.scores


def _left_out_notes(
    rows: list[dict[str, Any]], methods: list[str], runs: int, *, name_graphs: bool
) -> Iterator[Note]:
    for method in methods:
        column = method.replace("-", "_") + "_left_out"
        places = [
            f"{row['graph']} " * name_graphs
            + f"d = {row['d']}, k = {row['k']} ({row[column]} of {runs})"
            for row in rows
            if row[column]
        ]
        if places:
            text = (
                f"Left out the runs of {method} with no finite maximum: {listing(places, most=4)}."
            )
            yield Note("no-maximum", text)
