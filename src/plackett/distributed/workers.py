"""Shards kept by Dask workers.

A block of shards is a task's result, so Dask rebuilds it from the files if its worker is lost. A
pass's tasks are pinned to the workers that hold their blocks, or Dask would move rankings to idle
workers; a pass that loses one of its workers is therefore started again.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures as threads
from dataclasses import dataclass
from sys import getsizeof
from typing import Any

from distributed import Client, Future, KilledWorker

from plackett.distributed.shards import ShardFile
from plackett.distributed.store import Job, Tree, blocks_of, combined, tree_of
from plackett.support.errors import PlackettError
from plackett.support.progress import progress
from plackett.support.text import listing

SECONDS_FOR_A_WORKER = 30.0
_SECONDS_BETWEEN_CHECKS = 0.5
_MOST_ATTEMPTS = 10
_LOST = object()


@dataclass(frozen=True, eq=False)
class _Block:
    values: list[Any]

    def __sizeof__(self) -> int:
        return sum(map(getsizeof, self.values))


class Workers:
    """A `Store` on a cluster."""

    def __init__(self, client: Client, files: Sequence[ShardFile]) -> None:
        self.client, self.files, self.spans = client, files, blocks_of(len(files))
        self.blocks: list[Any] = [_Block([files[index] for index in span]) for span in self.spans]
        addresses = sorted(self._alive())
        self.homes = [
            addresses[at * len(addresses) // len(self.spans)] for at in range(len(self.spans))
        ]

    def transform(self, work: Callable[..., Any], *arguments: Any) -> None:
        job, before = self._sent(Job(work, arguments)), self.blocks
        self.blocks = self._at_homes(_transformed, self.homes, (job,), allow_other_workers=True)
        # By hand: a wait that timed out keeps these frames until the garbage collector next runs.
        for used in (job, *before):
            if isinstance(used, Future):
                used.release()
        self._locate()

    def total(
        self, work: Callable[..., Any], combine: Callable[[Any, Any], Any], *arguments: Any
    ) -> Any:
        def submit(homes: list[str]) -> list[Future]:
            job = self._sent(Job(_block_total, (Job(work, arguments), combine)))
            leaves = self._at_homes(_applied, homes, (job,))
            return [self._joined(node, leaves, combine) for node in tree_of(len(leaves))]

        return combined(combine, self._results(submit))

    def each(self, work: Callable[[Any], Any]) -> Iterator[Any]:
        for block, span in enumerate(self.spans):
            for place in range(len(span)):
                job = Job(_one_of, (place, Job(work)))

                def submit(homes: list[str], block: int = block, job: Job = job) -> list[Future]:
                    there = {"workers": [homes[block]], "pure": False}
                    return [self.client.submit(_applied, self.blocks[block], job, **there)]

                if (result := self._results(submit)[0]) is not None:
                    yield result

    def close(self) -> None:
        """Free the workers' memory, on a cluster that may go on running."""
        held, self.blocks = [block for block in self.blocks if isinstance(block, Future)], []
        if held and self.client.status == "running":
            self.client.cancel(held)

    def _sent(self, job: Job) -> Future:
        """A task of its own, which goes to each worker once, and survives the loss of any."""
        return self.client.submit(_same, job, pure=False)

    def _at_homes(
        self, task: Callable[..., Any], homes: list[str], more: tuple[Any, ...], **options: Any
    ) -> list[Future]:
        by_home = defaultdict(list)
        for block, home in enumerate(homes):
            by_home[home].append(block)
        found: dict[int, Future] = {}
        for home, blocks in by_home.items():
            columns = [[self.blocks[block] for block in blocks], *([x] * len(blocks) for x in more)]
            tasks = self.client.map(task, *columns, workers=[home], pure=False, **options)
            found.update(zip(blocks, tasks, strict=True))
        return [found[block] for block in range(len(homes))]

    def _joined(self, node: Tree, leaves: list[Future], combine: Callable[..., Any]) -> Future:
        if isinstance(node, int):
            return leaves[node]
        branches = [self._joined(branch, leaves, combine) for branch in node]
        # Ahead of the other blocks' work, so that their results do not pile up.
        return self.client.submit(combined, combine, branches, pure=False, priority=1)

    def _results(self, submit: Callable[[list[str]], list[Future]]) -> list[Any]:
        for _ in range(_MOST_ATTEMPTS):
            homes = self.homes
            tasks = submit(homes)
            results = self._gathered(tasks, set(homes))
            if results is not _LOST:
                return results
            self.client.cancel(tasks)
            self._locate()
        raise PlackettError(
            f"workers were lost {_MOST_ATTEMPTS} times in one pass, as happens when they run out "
            "of memory; use more workers or smaller shards"
        )

    def _gathered(self, tasks: list[Future], needed: set[str]) -> Any:
        # `Client.gather` alone would wait for ever on a task that is pinned to a lost worker.
        async def fetch() -> Any:
            return await self.client.gather(tasks, asynchronous=True)

        loop: Any = self.client.loop
        coming = asyncio.run_coroutine_threadsafe(fetch(), loop.asyncio_loop)
        try:
            while not threads.wait([coming], _SECONDS_BETWEEN_CHECKS).done:
                if not needed <= self._alive():
                    return _LOST
            return coming.result()
        except KilledWorker:
            return _LOST
        finally:
            coming.cancel()

    def _locate(self) -> None:
        """Wait until every block is built, and note where it lies."""
        while True:
            with progress("Preparing shards", len(self.blocks)) as advance:
                for block, span in zip(self.blocks, self.spans, strict=True):
                    self._wait_for(block, span)
                    advance()
            holders = self.client.who_has(self.blocks)
            if all(holders.get(block.key) for block in self.blocks):
                self.homes = [min(holders[block.key]) for block in self.blocks]
                return
            time.sleep(_SECONDS_BETWEEN_CHECKS / 10)

    def _wait_for(self, block: Future, span: range) -> None:
        while True:
            try:
                error = (
                    block.exception(_SECONDS_BETWEEN_CHECKS) if block.status != "finished" else None
                )
                break
            except TimeoutError:
                self._alive()
        if isinstance(error, KilledWorker):
            names = listing([self.files[index].name for index in span], most=4, joiner="or")
            raise PlackettError(
                f"workers keep dying while they read {names}, as happens when they run out of "
                "memory; use smaller shards"
            ) from error
        if error is not None:
            raise error

    def _alive(self) -> set[str]:
        """The workers' addresses, after waiting a while for the first if there is none."""
        deadline = time.monotonic() + SECONDS_FOR_A_WORKER
        while not (addresses := set(self.client.nthreads())):
            if time.monotonic() > deadline:
                raise PlackettError(
                    f"the scheduler has had no worker for {SECONDS_FOR_A_WORKER:g} seconds; start "
                    "some, or leave out --scheduler"
                )
            time.sleep(_SECONDS_BETWEEN_CHECKS / 10)
        return addresses


def _same(job: Job) -> Job:
    return job


def _applied(block: _Block, job: Job) -> Any:
    return job(block)


def _transformed(block: _Block, job: Job) -> _Block:
    return _Block([job(value) for value in block.values])


def _block_total(block: _Block, job: Job, combine: Callable[[Any, Any], Any]) -> Any:
    return combined(combine, map(job, block.values))


def _one_of(block: _Block, place: int, job: Job) -> Any:
    return job(block.values[place])
