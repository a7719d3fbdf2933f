"""One ranking in words, for people to check."""

from typing import TYPE_CHECKING

import numpy as np

from plackett.rankings.arrays import BELOW, FIRST, MIDDLE, OPENS, TAIL, RankingArrays
from plackett.support.text import counted, shortened

if TYPE_CHECKING:
    from plackett.rankings.container import Rankings

_MOST_GROUPS = 6
_MOST_IN_GROUP = 4


def _groups(arrays: RankingArrays, index: int) -> list[tuple[int, list[int]]]:
    """The buckets, the middle and the listed tail, each with the mark of its first entry."""
    span = slice(arrays.offsets[index], arrays.offsets[index + 1])
    groups: list[tuple[int, list[int]]] = []
    for item, mark in zip(arrays.entries[span].tolist(), arrays.marks[span].tolist(), strict=True):
        if mark == OPENS or (mark in (TAIL, MIDDLE) and groups[-1][0] != mark):
            groups.append((mark, []))
        groups[-1][1].append(item)
    return groups


def describe_ranking(data: "Rankings", index: int) -> str:
    """Such as `Ash > {Birch = Cedar} > (Elm, Fir unranked)`; a long one is shortened."""
    arrays = data._arrays
    index = range(len(arrays))[index]

    def label(entry: int) -> str:
        players = [entry] if data._teams is None else data._teams.take(np.array([entry])).members
        return " + ".join(shortened(data.items[player]) for player in players[:_MOST_IN_GROUP])

    def words(mark: int, members: list[int]) -> str:
        labels = list(map(label, members[:_MOST_IN_GROUP]))
        if len(members) > _MOST_IN_GROUP:
            labels[-1] = f"{len(members) - _MOST_IN_GROUP + 1:,} more"
        if mark == OPENS:
            return labels[0] if len(labels) == 1 else "{" + " = ".join(labels) + "}"
        return f"({', '.join(labels)} {'unranked' if mark == TAIL else 'in unknown order'})"

    groups = _groups(arrays, index)
    if len(groups) > _MOST_GROUPS:
        hidden = sum(len(members) for _, members in groups[_MOST_GROUPS - 2 : -1])
        parts = [words(*group) for group in groups[: _MOST_GROUPS - 2]]
        parts += [f"… {hidden:,} more …", words(*groups[-1])]
    else:
        parts = [words(*group) for group in groups]
    others = counted(arrays.n_items - int(arrays.sizes[index]), "other item")
    if arrays.unlisted[index] == BELOW:
        parts.append(f"({others} unranked)")
    elif arrays.unlisted[index] == FIRST:
        parts.insert(0, f"{{{others} tied}}")
    return " > ".join(parts)
