"""Shards kept by Dask workers.

A block of shards is a task's result, so Dask rebuilds it from the files if its worker is lost. A
pass's tasks are pinned to the workers that hold their blocks, or Dask would move rankings to idle
workers; a pass that loses one of its workers is therefore started again. A worker that stays
paused for want of memory counts as lost, and its blocks are rebuilt elsewhere.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures as threads
from dataclasses import dataclass
from sys import getsizeof
from threading import Lock
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker

from plackett.distributed.shards import ShardFile
from plackett.distributed.stores.store import Job, Tree, blocks_of, combined, tree_of
from plackett.support.errors import PlackettError
from plackett.support.progress import progress
from plackett.support.text import listing

SECONDS_FOR_A_WORKER = 30.0
_SECONDS_FOR_A_PAUSE = 10.0
_SECONDS_BETWEEN_CHECKS = 0.5
_MOST_ATTEMPTS = 10
_LOST = object()
# A million items' vector is a large graph to Dask, whose settings belong to the whole process.
_LARGE_IS_MEANT = {"distributed.admin.large-graph-warning-threshold": "1TB"}
_setting_alone = Lock()


@dataclass(frozen=True, eq=False)
class _Block:
    values: list[Any]

    def __sizeof__(self) -> int:
        return sum(map(getsizeof, self.values))


class Workers:
    """A `Store` on a cluster."""

    def __init__(self, client: Client, files: Sequence[ShardFile]) -> None:
        self.client, self.files, self.spans = client, files, blocks_of(len(files))
        self.blocks: list[Any] = list(map(self._unread, range(len(self.spans))))
        self.jobs: list[Job] = []  # all that the blocks have been through
        self.paused_since: dict[str, float] = {}
        self.stalled: set[str] = set()  # paused for too long
        self.deserted: set[str] = set()  # the stalled workers whose tasks have been given to others
        self.homes = _shared_out(len(self.spans), self._alive())

    def transform(self, work: Callable[..., Any], *arguments: Any) -> None:
        self.jobs.append(Job(work, arguments))
        self.blocks = self._after(self.jobs[-1], self.blocks, self.homes)
        self._locate()

    def total(
        self, work: Callable[..., Any], combine: Callable[[Any, Any], Any], *arguments: Any
    ) -> Any:
        def submit(homes: list[str]) -> list[Future]:
            job = self._sent(Job(_block_total, (Job(work, arguments), combine)))
            leaves = self._at_homes(_applied, self.blocks, homes, job)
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
        with _setting_alone, dask.config.set(_LARGE_IS_MEANT):
            return self.client.submit(_same, job, pure=False)

    def _unread(self, block: int) -> _Block:
        return _Block([self.files[index] for index in self.spans[block]])

    def _after(self, job: Job, blocks: list[Any], homes: list[str]) -> list[Future]:
        sent = self._sent(job)
        built = self._at_homes(_transformed, blocks, homes, sent, allow_other_workers=True)
        # By hand: a wait that timed out keeps these frames until the garbage collector next runs.
        for used in (sent, *blocks):
            if isinstance(used, Future):
                used.release()
        return built

    def _at_homes(
        self,
        task: Callable[..., Any],
        blocks: list[Any],
        homes: list[str],
        job: Future,
        **options: Any,
    ) -> list[Future]:
        by_home = defaultdict(list)
        for block, home in enumerate(homes):
            by_home[home].append(block)
        found: dict[int, Future] = {}
        for home, own in by_home.items():
            columns = [blocks[block] for block in own], [job] * len(own)
            tasks = self.client.map(task, *columns, workers=[home], pure=False, **options)
            found.update(zip(own, tasks, strict=True))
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
        raise _too_many_losses()

    def _gathered(self, tasks: list[Future], needed: set[str]) -> Any:
        # `Client.gather` alone would wait for ever on a task that is pinned to a lost worker.
        async def fetch() -> Any:
            return await self.client.gather(tasks, asynchronous=True)

        loop: Any = self.client.loop
        coming = asyncio.run_coroutine_threadsafe(fetch(), loop.asyncio_loop)
        try:
            while not threads.wait([coming], _SECONDS_BETWEEN_CHECKS).done:
                if not needed <= self._alive() or self.stalled - self.deserted:
                    return _LOST
            return coming.result()
        except KilledWorker:
            return _LOST
        finally:
            coming.cancel()

    def _locate(self) -> None:
        """Wait until every block is built on a working worker, and note where it lies."""
        for _ in range(_MOST_ATTEMPTS):
            while not self.stalled - self.deserted:
                with progress("Preparing shards", len(self.blocks)) as advance:
                    for block, span in zip(self.blocks, self.spans, strict=True):
                        self._wait_for(block, span)
                        advance()
                holders = self._holders()
                if all(held - self.stalled for held in holders):
                    self.homes = [min(held - self.stalled) for held in holders]
                    return
                if all(holders):
                    break
                time.sleep(_SECONDS_BETWEEN_CHECKS / 10)
            self._desert_the_stalled()
        raise _too_many_losses()

    def _holders(self) -> list[set[str]]:
        holders = self.client.who_has(self.blocks)
        return [set(holders.get(block.key, ())) for block in self.blocks]

    def _desert_the_stalled(self) -> None:
        """Dask moves neither tasks nor results off a paused worker, so start those blocks again."""
        alive = self._alive()
        self.deserted = self.stalled
        stuck = [block for block, held in enumerate(self._holders()) if not held & alive]
        self.client.cancel([self.blocks[block] for block in stuck])
        rebuilt: list[Any] = list(map(self._unread, stuck))
        for job in self.jobs:
            rebuilt = self._after(job, rebuilt, _shared_out(len(stuck), alive))
        for block, future in zip(stuck, rebuilt, strict=True):
            self.blocks[block] = future

    def _wait_for(self, block: Future, span: range) -> None:
        """Return early if a worker stalls, since the block may be waiting for it."""
        error = None
        while block.status != "finished" and not self.stalled - self.deserted:
            try:
                error = block.exception(_SECONDS_BETWEEN_CHECKS)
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
        """The working workers' addresses, after waiting a while for the first if there is none."""
        deadline, demand = time.monotonic() + SECONDS_FOR_A_WORKER, None
        while not (addresses := self._working()):
            # An adaptive cluster starts no worker until a task waits for one.
            demand = demand or self.client.submit(int, pure=False)
            # One that it has asked a batch system for may be long in coming.
            is_queued = not self.stalled and getattr(self.client.cluster, "requested", None)
            if time.monotonic() > deadline and not is_queued:
                raise PlackettError(
                    "every worker has paused for want of memory; use more workers or smaller shards"
                    if self.stalled
                    else f"the scheduler has had no worker for {SECONDS_FOR_A_WORKER:g} seconds; "
                    "start some, or leave out --scheduler"
                )
            time.sleep(_SECONDS_BETWEEN_CHECKS / 10)
        return addresses

    def _working(self) -> set[str]:
        addresses, now = set(self.client.nthreads()), time.monotonic()
        self.paused_since = {
            address: self.paused_since.get(address, now)
            for address, worker in self.client.scheduler_info(n_workers=-1)["workers"].items()
            if worker["status"] == "paused"
        }
        self.stalled = {
            address
            for address, since in self.paused_since.items()
            if now - since >= _SECONDS_FOR_A_PAUSE
        }
        self.deserted = self.deserted & self.stalled
        return addresses - self.stalled


def _shared_out(count: int, workers: set[str]) -> list[str]:
    addresses = sorted(workers)
    return [addresses[at * len(addresses) // count] for at in range(count)]


def _too_many_losses() -> PlackettError:
    return PlackettError(
        f"workers were lost {_MOST_ATTEMPTS} times in one pass, as happens when they run out of "
        "memory; use more workers or smaller shards"
    )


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
