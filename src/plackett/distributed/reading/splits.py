"""A ranking whose rows lie in two shards would count as two rankings, so it is refused.

Where each shard's names lie in a range of their own, as running numbers do, the ranges prove that
none is shared. Otherwise the names' hashes are sorted on disk, a bounded number at a time.
"""

import operator
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from plackett.distributed.reading.parsing import Parsed
from plackett.distributed.stores.store import Store
from plackett.distributed.stores.streaming import temporary_space
from plackett.support.errors import PlackettError
from plackett.support.text import shortened
from plackett.support.types import Ints

HASHES_IN_MEMORY = 500_000
_MOST_SUSPECTS = 1000  # far more than ever share a hash by chance


@dataclass(frozen=True)
class _Range:
    first: str
    last: str
    count: int


def refuse_split_rankings(store: Store) -> None:
    ranges = sorted(store.total(_range_of, operator.add) or [], key=lambda found: found.first)
    if all(one.last < other.first for one, other in pairwise(ranges)):
        return
    with temporary_space():
        suspects = _repeated_hashes(store, sum(found.count for found in ranges))
    if not len(suspects):
        return
    homes: dict[tuple[str, ...], str] = {}
    for name, keys in store.each(_keys_of):
        for key in keys.filter(np.isin(_hashes(keys), suspects, kind="sort")).iter_rows():
            if key in homes:
                pairs = zip(keys.columns, key, strict=True)
                which = ", ".join(
                    f"{shortened(column)} {shortened(cell)}" for column, cell in pairs
                )
                raise PlackettError(
                    f"{which} has rows in both {homes[key]} and {name}, and a ranking must lie in "
                    "one shard; cut the shards between rankings or, if these are two rankings, add "
                    "a column that tells them apart to --ranking"
                )
            homes[key] = name


def _range_of(shard: Parsed) -> list[_Range] | None:
    if shard.keys is None or shard.keys.is_empty():
        return None
    # Each cell follows its length, so that numbers sort as numbers do.
    lengths = pl.all().str.len_bytes().cast(pl.String).str.zfill(5)
    names = shard.keys.select(lengths + pl.all()).select(pl.concat_str(pl.all())).to_series()
    return [_Range(str(names.min()), str(names.max()), len(names))]


def _keys_of(shard: Parsed) -> tuple[str, pl.DataFrame] | None:
    return None if shard.keys is None else (shard.name, shard.keys)


def _hashes(keys: pl.DataFrame) -> Ints:
    # Always in the process that leads the fit: Polars' hashes may differ between machines.
    return keys.hash_rows().to_numpy()


def _sorted_runs(store: Store) -> Iterator[Ints]:
    waiting: list[Ints] = []
    count = 0
    for _, keys in store.each(_keys_of):
        waiting.append(_hashes(keys))
        count += len(keys)
        if count >= HASHES_IN_MEMORY:
            yield np.sort(np.concatenate(waiting))
            waiting, count = [], 0
    if waiting:
        yield np.sort(np.concatenate(waiting))


def _repeated_hashes(store: Store, total: int) -> Ints:
    """Write sorted runs, then gather one slice of the hashes' range at a time from all of them."""
    n_slices = total // HASHES_IN_MEMORY + 1
    bounds = np.arange(n_slices, dtype=np.uint64) * np.uint64((2**64 - 1) // n_slices)
    repeated = np.empty(0, np.uint64)
    with tempfile.TemporaryFile() as file:
        cuts = []
        for run in _sorted_runs(store):
            cuts.append(file.tell() + 8 * np.append(np.searchsorted(run, bounds), len(run)))
            file.write(run.tobytes())
        for index in range(n_slices):
            pieces = bytearray()
            for cut in cuts:
                file.seek(cut[index])
                pieces += file.read(cut[index + 1] - cut[index])
            hashes = np.sort(np.frombuffer(pieces, np.uint64))
            repeated = np.union1d(repeated, hashes[1:][hashes[1:] == hashes[:-1]])
            if len(repeated) >= _MOST_SUSPECTS:
                break
    return repeated[:_MOST_SUSPECTS]
