"""A Dask cluster for one fit: a local one, or the user's own."""

import asyncio
import logging
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from importlib import metadata
from typing import Any

import dask.config
from distributed import Client, LocalCluster, Security, rpc
from distributed.comm import CommClosedError

from plackett.distributed.shards import ShardFile
from plackett.distributed.stores.workers import Workers
from plackett.support.errors import PlackettError
from plackett.support.text import quoted
from plackett.support.threads import available_cores

SECONDS_TO_CONNECT = 4
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS: dict[str, Any] = {
    # Dask always opens a port for HTTP; with no routes it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A worker's shards stay where they are, and a paused worker would stall every pass.
    "distributed.worker.memory.pause": False,
    "distributed.worker.profile.enabled": False,
}
# Dask's settings and the environment belong to the process, and one cluster takes every core.
_one_local_cluster = threading.RLock()


@contextmanager
def on_cluster(
    files: Sequence[ShardFile], workers: int | None, scheduler: Any, threads: int | None
) -> Iterator[Workers]:
    with ExitStack() as stack:
        if workers is not None:
            client = stack.enter_context(local_client(workers, threads))
        elif isinstance(scheduler, str):
            client = stack.enter_context(_connected(scheduler))
        else:
            client = _checked(scheduler)
        try:
            store = stack.enter_context(closing(Workers(client, files)))
            if workers is None:
                _check_versions(client)
            yield store
        except (CancelledError, CommClosedError) as error:
            raise _lost() from error
        except Exception as error:
            if isinstance(error, PlackettError) or client.status == "running":
                raise
            raise _lost() from error


@contextmanager
def local_client(workers: int, threads: int | None = None) -> Iterator[Client]:
    """Worker processes that listen on loopback only, and that end with the block."""
    threads = threads or max(1, available_cores() // workers)
    with ExitStack() as stack:
        stack.enter_context(_one_local_cluster)
        stack.enter_context(_environment_kept())
        stack.enter_context(_tidy_on_termination())
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="plackett-"))
        stack.enter_context(dask.config.set(_LOCAL_SETTINGS | {"temporary-directory": folder}))
        try:
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=threads,
                env={"POLARS_MAX_THREADS": str(threads)},
                processes=True,
                host=_LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
            )
        except (RuntimeError, OSError) as error:
            raise PlackettError(
                f"the workers did not start ({error}). Each one imports the main script, so in a "
                'script put the fit under if __name__ == "__main__":'
            ) from error
        stack.enter_context(cluster)
        client = stack.enter_context(closing(Client(cluster, set_as_default=False)))
        client.wait_for_workers(workers, timeout=60)
        client.run(_ignore_interrupts)
        yield client


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the workers too, which would each print a traceback. The fit stops them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _tidy_on_termination() -> Iterator[None]:
    """A plain `kill` would leave the workers' folder, and any shards that they spilled to it."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _environment_kept() -> Iterator[None]:
    """Dask sets its workers' variables, such as OMP_NUM_THREADS, in the starting process."""
    names = dask.config.get("distributed.nanny.pre-spawn-environ").keys() | {"PYTHONHASHSEED"}
    before = {name: os.environ.get(name) for name in names}
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _connected(address: str) -> "closing[Client]":
    advice = "check the address, such as tcp://host:8786, and that the scheduler is running"
    if not address.strip():
        raise PlackettError(f"--scheduler is blank; {advice}")
    try:
        # In a thread, as a notebook's own is running an event loop already.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        return closing(Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False))
    except (OSError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        reason = str(error) or f"no scheduler answered in {SECONDS_TO_CONNECT:g} seconds"
        raise PlackettError(
            f"cannot reach the scheduler at {quoted(address)} ({reason}); {advice}"
        ) from error


async def _greet(address: str) -> None:
    """A `Client` waits for ever on a port that accepts a connection and then says nothing."""
    secured = Security().get_connection_args("client")
    async with rpc(address, connection_args=secured) as peer, asyncio.timeout(SECONDS_TO_CONNECT):
        if (await peer.identity())["type"] != "Scheduler":
            raise ValueError("that is a worker's address")


def _checked(client: object) -> Client:
    if not isinstance(client, Client):
        raise PlackettError(
            f"scheduler is a {type(client).__name__}; expected an address or a distributed.Client"
        )
    if client.status != "running" or client.asynchronous:
        raise PlackettError("the Client is closed or asynchronous; give a running, blocking one")
    return client


def _check_versions(client: Client) -> None:
    own = metadata.version("plackett")
    for worker, theirs in client.run(metadata.version, "plackett", on_error="return").items():
        # A worker that has just gone is no fault; the fit goes on without it.
        if theirs != own and not isinstance(theirs, OSError):
            found = f"plackett {theirs}" if isinstance(theirs, str) else "no plackett"
            raise PlackettError(f"the worker {worker} has {found}; install {own} on every worker")


def _lost() -> PlackettError:
    return PlackettError("the scheduler was lost during the fit; start it and run the fit again")
