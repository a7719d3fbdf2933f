"""Fits on a real local cluster of worker processes."""

import gc
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import plackett as pk
from tests.distributed.pieces import assert_same_fit, long_shards, write_frames, write_texts

pytest.importorskip("distributed")

import dask.config
import distributed

from plackett.distributed import likelihood
from plackett.distributed.stores import cluster, store, workers


@pytest.fixture(scope="module")
def client():
    with cluster.local_client(2, threads=1) as client:
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same_bits(one, other):
    assert one.table().equals(other.table())
    assert (one.log_likelihood, one.notes) == (other.log_likelihood, other.notes)


def test_workers_give_the_bits_of_one_process(tmp_path, client, monkeypatch):
    monkeypatch.setattr(store, "MOST_BLOCKS", 5)
    monkeypatch.setattr(store, "_BRANCHES", 2)
    frames = long_shards(5, n_rankings=30, window=8)
    # Out of order, so that the rankings' names must be compared.
    frames = [frame.with_columns(frame["ranking"] * 7 % 307) for frame in frames]
    pattern, whole = write_frames(tmp_path, [*frames, frames[0].clear()])
    fit = pk.fit(pk.read(pattern), scheduler=client, errors="robust")
    assert_same_bits(fit, pk.fit(pk.read(pattern), errors="robust"))
    assert_same_fit(fit, pk.fit(pk.read(whole), errors="robust"))


def test_the_cluster_holds_nothing_of_a_finished_fit(tmp_path, client, monkeypatch):
    pattern, _ = write_texts(tmp_path, "winner,loser", "a,b", "b,a")
    # So that waits time out, as they do on large shards.
    monkeypatch.setattr(workers, "_SECONDS_BETWEEN_CHECKS", 0.001)
    gc.disable()
    try:
        pk.fit(pk.read(pattern), scheduler=client)
        wait_until(lambda: not any(client.has_what().values()))
    finally:
        gc.enable()


def test_an_address_and_a_relative_pattern(tmp_path, client, monkeypatch):
    write_texts(tmp_path, "winner,loser", "a,b b,a x,y", "b,c c,b top,a")
    monkeypatch.chdir(tmp_path)
    fit = pk.fit(pk.read("part*.csv"), scheduler=client.scheduler.address)
    assert_same_fit(fit, pk.fit(pk.read("whole.csv")))


def test_no_rankings_cross_the_network_in_a_pass(tmp_path, client, monkeypatch):
    pattern, _ = write_frames(tmp_path, long_shards(4, n_rankings=3000))
    total, shards, moved = workers.Workers.total, set(), set()

    def watched(self, *arguments):
        shards.update(block.key for block in self.blocks)
        client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())
        result = total(self, *arguments)
        logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
        moved.update(key for log in logs.values() for entry in log for key in entry["keys"])
        return result

    monkeypatch.setattr(workers.Workers, "total", watched)
    pk.fit(pk.read(pattern), scheduler=client)
    assert shards and moved and not shards & moved


@pytest.mark.filterwarnings("error:Sending large graph")
def test_fits_in_threads_leave_dasks_settings(tmp_path, client):
    shards = pk.read(write_frames(tmp_path, long_shards(2))[0])
    name = "distributed.admin.large-graph-warning-threshold"
    with dask.config.set({name: "1MB"}), ThreadPoolExecutor(3) as pool:
        fits = pool.map(lambda _: pk.fit(shards, scheduler=client), range(3))
        assert_same_bits(next(fits), list(fits)[-1])
        with closing(workers.Workers(client, shards._files)) as held:
            held.transform(lambda _, padding: len(padding), bytes(2_000_000))
            assert held.total(abs, max) == 2_000_000
        assert dask.config.get(name) == "1MB"


def test_a_damaged_shard_is_named(tmp_path, client):
    pattern, _ = write_frames(tmp_path, long_shards(3))
    (tmp_path / "part002.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(pk.PlackettError, match=r"part002\.parquet"):
        pk.fit(pk.read(pattern), scheduler=client)


def test_it_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    for process in processes:
        listening = [c for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


def test_signals_unwind_the_fit_and_leave_the_workers_to_it(client):
    assert set(client.run(signal.getsignal, signal.SIGINT).values()) == {signal.SIG_IGN}
    with pytest.raises(SystemExit, match="143"):
        signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)


def test_a_killed_worker_changes_nothing(tmp_path, client, monkeypatch):
    pattern, _ = write_frames(tmp_path, long_shards(4, ties=True))
    expected = pk.fit(pk.read(pattern))
    pids, killed, products = client.run(os.getpid), [], []
    total = workers.Workers.total

    def killing(self, work, *arguments):
        products.extend([work] * (work is likelihood._product))
        if len(products) == 3 and not killed:
            killed.append(self.homes[0])
            os.kill(pids[killed[0]], signal.SIGKILL)
        return total(self, work, *arguments)

    monkeypatch.setattr(workers.Workers, "total", killing)
    assert_same_bits(pk.fit(pk.read(pattern), scheduler=client), expected)
    assert killed[0] not in client.nthreads()
    client.wait_for_workers(2, timeout=60)


@pytest.fixture
def pause(client, monkeypatch):
    """Pause workers as Dask's monitor of memory does."""

    def set_status(name, dask_worker):
        dask_worker.status = distributed.Status[name]

    def pause(*addresses):
        client.run(set_status, "paused", workers=addresses)

    monkeypatch.setattr(workers, "_SECONDS_FOR_A_PAUSE", 0.2)
    monkeypatch.setattr(workers, "_SECONDS_BETWEEN_CHECKS", 0.1)
    yield pause
    client.run(set_status, "running")


@pytest.mark.parametrize(("step", "call"), [("_locate", 1), ("_locate", 3), ("total", 8)])
def test_a_paused_worker_changes_nothing(step, call, tmp_path, client, pause, monkeypatch):
    """It pauses with shards still to read, with shards still to prepare, and between passes."""
    pattern, _ = write_frames(tmp_path, long_shards(6))
    expected, original, calls = pk.fit(pk.read(pattern)), getattr(workers.Workers, step), []

    def pausing(self, *arguments):
        calls.append(self.homes[0])
        if len(calls) == call:
            pause(self.homes[0])
        return original(self, *arguments)

    monkeypatch.setattr(workers.Workers, step, pausing)
    assert_same_bits(pk.fit(pk.read(pattern), scheduler=client), expected)
    assert len(calls) >= call


def test_a_cluster_that_has_paused_whole_is_named(tmp_path, client, pause, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_FOR_A_WORKER", 0.2)
    pause(*client.nthreads())
    with pytest.raises(pk.PlackettError, match="every worker has paused"):
        pk.fit(pk.read(write_frames(tmp_path, long_shards(2))[0]), scheduler=client)


def test_an_adaptive_cluster_starts_from_no_worker(tmp_path):
    shards = pk.read(write_frames(tmp_path, long_shards(3))[0])
    address = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, processes=False, **address) as adaptive:
        adaptive.adapt(minimum=0, maximum=2, interval="50ms")
        with distributed.Client(adaptive, set_as_default=False) as client:
            assert_same_bits(pk.fit(shards, scheduler=client), pk.fit(shards))


def test_bad_schedulers(tmp_path, monkeypatch):
    shards = pk.read(write_texts(tmp_path, "winner,loser", "a,b", "b,a")[0])
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        # First it refuses connections; then it takes them and says nothing.
        for _ in range(2):
            with pytest.raises(pk.PlackettError, match=f'reach the scheduler at "{address}"'):
                pk.fit(shards, scheduler=address)
            held.listen()
    for scheduler, words in ((" ", "is blank"), (8786, "expected an address")):
        with pytest.raises(pk.PlackettError, match=words):
            pk.fit(shards, scheduler=scheduler)


def test_a_workers_address_is_no_scheduler(tmp_path, client):
    shards = pk.read(write_texts(tmp_path, "winner,loser", "a,b", "b,a")[0])
    with pytest.raises(pk.PlackettError, match="a worker's address"):
        pk.fit(shards, scheduler=min(client.nthreads()))


def test_the_command_leaves_nothing_behind(tmp_path, cli):
    pattern, whole = write_frames(tmp_path, long_shards(2))
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "plackett", "fit", pattern, "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, **pipes) as process:
        wait_until(lambda: process.poll() is not None or len(process.children()) >= 2)
        children = process.children(recursive=True)
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (0, cli("fit", whole).stdout), errors
    assert "Traceback" not in errors

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))
    assert not list(scratch.iterdir())
