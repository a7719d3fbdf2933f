"""Where the shards lie during a fit, and the one order in which their results are combined.

Consecutive shards form at most 256 blocks, and the blocks form a tree with eight branches at a
node. Its shape depends on the number of shards alone, so sums have the same bits whether one
process streams the shards or any number of workers hold them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, TypeAlias, TypeVar

Result = TypeVar("Result")
Tree: TypeAlias = "int | list[Tree]"  # a block's number, or branches

MOST_BLOCKS = 256
_BRANCHES = 8


class Store(Protocol):
    """A value for each shard. Work is a module's function of that value and of the arguments.

    A value or a result of None stands for a shard with nothing in it, and is passed over.
    """

    def transform(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Replace each value by its result."""

    def total(
        self,
        work: Callable[..., Result | None],
        combine: Callable[[Result, Result], Result],
        *arguments: Any,
    ) -> Result:
        """All the results combined. `combine` must leave its arguments as they are."""

    def each(self, work: Callable[[Any], Result | None]) -> Iterator[Result]:
        """The results one at a time, in the shards' order."""


@dataclass(frozen=True, eq=False)
class Job:
    work: Callable[..., Any]
    arguments: tuple[Any, ...] = ()

    def __call__(self, value: Any) -> Any:
        return None if value is None else self.work(value, *self.arguments)


def blocks_of(n_shards: int) -> list[range]:
    count = min(n_shards, MOST_BLOCKS)
    return [range(*ends) for ends in pairwise(n_shards * at // count for at in range(count + 1))]


def tree_of(n_blocks: int) -> list[Tree]:
    nodes: list[Tree] = list(range(n_blocks))
    while len(nodes) > _BRANCHES:
        nodes = [nodes[start : start + _BRANCHES] for start in range(0, len(nodes), _BRANCHES)]
    return nodes


def combined(combine: Callable[[Any, Any], Any], results: Iterable[Any]) -> Any:
    total = None
    for result in results:
        if result is not None:
            total = result if total is None else combine(total, result)
    return total
