"""Pointing out a column that may make rankings dependent, where `cluster` names none."""

from collections.abc import Iterable, Iterator

from plackett.io.assembly.reading import SOURCE_ROW
from plackett.io.table import names
from plackett.rankings.container import Rankings
from plackett.support.forks import require_polars
from plackett.support.notes import Note
from plackett.support.text import listing, quoted

_WORDS = frozenset(
    "annotator assessor benchmark dataset evaluator farmer judge panelist panellist participant "  # noqa: SIM905
    "prompt question rater respondent reviewer subject task taster user voter worker".split()
)
_LEAST_LONG_COLUMNS = 3  # the ranking, the item and the outcome


def unused_cluster_notes(data: Rankings, cluster: object, proviso: str = "") -> list[Note]:
    return _notes(possible_clusters(data), proviso) if cluster is None else []


def possible_clusters(data: Rankings) -> list[str]:
    if data._columns is None:
        return []
    return [*filter(_names_a_cluster, data._columns.unused), *_shared_keys(data)]


def possible_cluster_notes(groupings: Iterable[str]) -> list[Note]:
    """The same from columns' names alone, which is all that shards know."""
    return _notes(list(filter(_names_a_cluster, groupings)))


def _names_a_cluster(name: str) -> bool:
    letters = "".join(filter(str.isalpha, name.casefold()))
    return name == SOURCE_ROW or bool(
        {letters, letters.removesuffix("id"), letters.removesuffix("name")} & _WORDS
    )


def _shared_keys(data: Rankings) -> Iterator[str]:
    """What is only part of a ranking's name, as `taster` of `taster,flight`, has several."""
    columns, offsets = data._columns, data._arrays.offsets
    if columns is None or not columns.per_entry:
        return
    used = [name for name in columns.names if name not in columns.unused]
    for name in used if len(used) > _LEAST_LONG_COLUMNS else ():
        if _names_a_cluster(name) or names.key(name) == "id":
            require_polars()
            column = columns.fetch(name)
            firsts, lasts = (
                column.gather(columns.rows[at]) for at in (offsets[:-1], offsets[1:] - 1)
            )
            if firsts.equals(lasts) and 1 < firsts.n_unique() < len(firsts):
                yield name


def _notes(found: list[str], proviso: str = "") -> list[Note]:
    if not found:
        return []
    first = quoted(found[0]) if " " in found[0] else found[0]
    message = (
        f"The errors take no account of the column {listing(list(map(quoted, found)), joiner='or')}"
        f". If rankings that share a value are dependent, --cluster {first} may widen them "
        f"severalfold.{proviso}"
    )
    return [Note("unused-cluster", message)]
