"""Lines of a count and an order of numbered candidates, such as `3,{1,2},4`, to entries."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl

from plackett.io.assembly.entries import Entries
from plackett.io.assembly.unlisted import Ballots
from plackett.io.table.coding import mask
from plackett.io.table.labels import labels_of
from plackett.support import limits
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import quoted
from plackett.support.types import Bools, Ints

ID = r"[0-9]{1,18}"
_BUCKET = rf"\s*(?:{ID}|\{{\s*(?:{ID}\s*(?:,\s*{ID}\s*)*)?\}})\s*"
_ORDER = rf"^(?:{_BUCKET}(?:,{_BUCKET})*)?$"


def entries_of(
    source: str,
    names: dict[int, str],
    lines: pl.DataFrame,
    counts: pl.Series,
    orders: pl.Series,
    example: str,
) -> tuple[Entries, list[Note]]:
    """`counts` and `orders` are the text of each of `lines`, or null where it has none."""

    def fault(row: int, advice: str) -> PlackettError:
        line, content = lines.row(row)
        return PlackettError(f"{source}, line {line}: {quoted(content)}: {advice}")

    good = mask(counts.is_not_null() & orders.str.contains(_ORDER))
    if not good.all():
        raise fault(int(good.argmin()), f"expected a count and an order, such as {example}")
    weights = counts.cast(pl.Float64).to_numpy()
    if (weights > limits.MAX_WEIGHT).any():
        raise fault(int(weights.argmax()), f"expected a count of at most {limits.MAX_WEIGHT:g}")
    notes: list[Note] = []
    labels = labels_of([_labels(names, notes)], source, as_integers=False)
    owners, levels, alternatives = _entries(orders, np.array(list(names)), fault)
    found = Entries(
        source,
        labels.items,
        lines.height,
        owners,
        labels.codes[0][alternatives],
        levels,
        lambda row: f"{source}, line {lines['line'][row]}",
        owners,
        weights=weights,
        ballots=Ballots.POSSIBLE,
        empty_noun="order",
    )
    return found, [*labels.notes, *notes]


def keep(found: Entries, kept: Bools) -> None:
    found.rows = found.owners = found.owners[kept]
    found.codes, found.levels = found.codes[kept], found.levels[kept]


def _labels(given: dict[int, str], notes: list[Note]) -> pl.Series:
    names = [name or str(number) for number, name in given.items()]
    counts = Counter(names)
    if shared := sum(count for count in counts.values() if count > 1):
        message = f"Added its number to each of {shared:,} alternatives that share a name."
        notes.append(Note("shared-names", message))
    pairs = zip(given, names, strict=True)
    return pl.Series([f"{name} ({at})" if counts[name] > 1 else name for at, name in pairs])


def _entries(
    orders: pl.Series, known: Ints, fault: Callable[[int, str], PlackettError]
) -> tuple[Ints, Ints, Ints]:
    """The order, the level and the header's alternative of each entry."""
    tokens = orders.str.split(",").to_frame("token").with_row_index("order").explode("token")
    opens, closes = (mask(tokens["token"].str.contains(brace, literal=True)) for brace in "{}")
    inside = np.cumsum(opens) - np.cumsum(closes) + closes - opens > 0
    numbers = tokens["token"].str.strip_chars().str.strip_chars("{}").str.strip_chars()
    filled = mask(numbers != "")
    owners = tokens["order"].to_numpy().astype(np.int32)[filled]
    levels = np.cumsum(~inside, dtype=np.int32)[filled]
    ids = numbers.filter(filled).cast(pl.Int64).to_numpy()
    by_id = np.argsort(known)
    alternatives = by_id[np.searchsorted(known, ids, sorter=by_id).clip(max=len(known) - 1)]
    if (unknown := known[alternatives] != ids).any():
        entry = unknown.argmax()
        raise fault(
            int(owners[entry]), f"the header has no alternative {ids[entry]}; mend one of them"
        )
    return owners, levels, alternatives
