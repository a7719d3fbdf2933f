"""`--skip-bad-rows`. A fault names all the rows that have it, so a few rounds leave the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plackett.io.assembly.reading import Reading
from plackett.io.formats.opening import well_formed
from plackett.io.formats.sources import without_folders
from plackett.io.options import Options
from plackett.io.table.container import BadRows, Table
from plackett.io.table.grouping import groups_of
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.text import counted

_FEW = 0.25  # Where more of the rows are bad, the options are more likely at fault.


def read_rows(read: Callable[[Table, Options], Reading], table: Table, options: Options) -> Reading:
    """What `read` makes of the table, or with the option of the rankings that have no fault."""
    kept, rest, count = np.arange(table.height if options.skip_bad_rows else 0), table, 0
    faults: list[tuple[int, str]] = []
    is_whole = True  # whether the rows left out so far are whole rankings
    while True:
        try:
            reading = read(well_formed(rest), options)
        except BadRows as bad:
            rows = np.unique(bad.rows)
            if not options.skip_bad_rows:
                is_few = len(rows) <= max(_FEW * table.height, 1) < table.height
                offers = is_few and not bad.has_remedy and options.can_skip_rows()
                offer = "; --skip-bad-rows leaves out such rankings" * offers
                raise PlackettError(f"{bad}{offer}") from None
            faults.append((kept[rows[0]], str(bad)))
            kept, count, is_whole = np.delete(kept, rows), count + len(rows), False
        else:
            if is_whole or reading.keys is None:
                break
            owners = groups_of([table.column(name) for name in reading.keys.columns]).owners
            spoilt = np.zeros(owners.max() + 1, bool)
            spoilt[np.delete(owners, kept)] = True
            kept, count, is_whole = np.flatnonzero(~spoilt[owners]), int(spoilt.sum()), True
        if not len(kept):
            raise PlackettError(f"{min(faults)[1]}. With --skip-bad-rows no ranking is left")
        rest = table.take(kept)
    notes = reading.notes
    if faults:
        first = min(faults)[1].replace(table.source, without_folders(table.source), 1)
        message = (
            f"Left out {counted(count, 'ranking')} that could not be read. The first: {first}."
        )
        notes = [Note("bad-rows", message, warning=True), *notes]
    return replace(
        reading, table=reading.table or rest, notes=notes, n_skipped=reading.n_skipped + count
    )
