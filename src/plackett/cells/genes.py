"""Choosing genes, and finding them again by name."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set

import numpy as np
from scipy.special import xlogy

from plackett.cells.levels import levels_of, owners_of
from plackett.cells.matrix import CellMatrix
from plackett.support.errors import PlackettError
from plackett.support.text import counted, listing, quoted
from plackett.support.types import Ints


def require_distinct(genes: Sequence[str]) -> list[str]:
    is_list = isinstance(genes, Iterable) and not isinstance(genes, str)
    names = list(map(str, genes)) if is_list else []
    if isinstance(genes, Set):  # Its order differs from one run of Python to the next.
        names.sort()
    if names and set(names) <= {"True", "False"}:
        raise PlackettError("genes is a mask; give the names, as in adata.var_names[mask]")
    if len(names) < 2:
        raise PlackettError(f"genes is {quoted(genes)}; expected a list of two names or more")
    repeated = [name for name, times in Counter(names).items() if times > 1]
    if repeated:
        raise PlackettError(f"genes repeats {listing(repeated)}; name each gene once")
    return names


def match_genes(matrix: CellMatrix, names: Sequence[str], *, missing: str | None = None) -> Ints:
    """The column of each named gene. With `missing="zero"`, −1 for one that is not there."""
    times = Counter(matrix.genes)
    repeated = [name for name in dict.fromkeys(names) if times[name] > 1]
    if repeated:
        raise PlackettError(
            f"{matrix.name} has more than one gene named {listing(repeated)}, and genes are "
            "matched by name; call var_names_make_unique() on it"
        )
    absent = [name for name in names if name not in times]
    if absent and (missing != "zero" or len(absent) == len(names)):
        advice = f"genes are matched by var_names, which here are like {quoted(matrix.genes[0])}"
        if missing is not None and len(absent) < len(names):
            advice += "; if these were filtered out as undetected, give --missing-genes zero"
        raise PlackettError(
            f"{matrix.name} lacks {len(absent):,} of the {counted(len(names), 'gene')} needed "
            f"({listing(absent, most=5)}); {advice}"
        )
    columns = {name: column for column, name in enumerate(matrix.genes)}
    return np.array([columns.get(name, -1) for name in names])


def most_informative(matrix: CellMatrix, count: int) -> list[str]:
    """The genes whose levels depart most, in Poisson deviance, from a fixed share of each cell's.

    This is the selection of Townes et al. (2019), on levels so that it sees only the order.
    """
    n_genes = len(matrix.genes)
    totals, fits, detected = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes, bool)
    for chunk in matrix.chunks():
        levels, cells = levels_of(chunk), owners_of(chunk)
        depths = np.bincount(cells, levels).clip(1)
        totals += np.bincount(chunk.indices, levels, n_genes)
        fits += np.bincount(chunk.indices, xlogy(levels, levels / depths[cells]), n_genes)
        detected[chunk.indices] = True
    if detected.sum() < 2:
        raise PlackettError(
            f"{matrix.name} has {counted(detected.sum(), 'gene')} with a count above zero; "
            "expected two or more; name the counts with --layer"
        )
    deviances = fits - xlogy(totals, totals / max(totals.sum(), 1))
    best = np.argsort(-np.where(detected, deviances, -np.inf), kind="stable")
    return [matrix.genes[gene] for gene in np.sort(best[: min(count, detected.sum())])]
