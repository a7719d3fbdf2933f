import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

import plackett as pk
from plackett.support.threads import in_threads, thread_pool
from tests.examples import simulated


def blas_threads(*_):
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


def in_another_thread(work):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


@pytest.fixture
def two_blas_threads():
    """As in a process that has set no limit: the thread that sets this one ends."""
    before = in_another_thread(lambda: threadpool_limits(2, "blas"))
    assert blas_threads() == {2}
    yield
    in_another_thread(before.restore_original_limits)


def test_the_callers_own_limit_comes_back_when_the_last_block_ends():
    with threadpool_limits(2, "blas"):
        with thread_pool(2):
            with thread_pool(1):
                assert blas_threads() == {1}
            assert in_threads(blas_threads, range(2)) == [{1}, {1}]
        assert blas_threads() == {2}


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_blocks_in_two_threads_may_end_in_either_order(two_blas_threads, first_to_end):
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        blocks = [(one, thread_pool(1)), (other, thread_pool(1))]
        for thread, block in blocks:
            thread.submit(block.__enter__).result()
        for thread, block in blocks[:: -1 if first_to_end else 1]:
            assert thread.submit(blas_threads).result() == {1}
            thread.submit(block.__exit__, None, None, None).result()
        assert blas_threads() == {2}


def test_fits_leave_blas_to_the_next_thread(two_blas_threads):
    def limited(block):
        with block():
            return blas_threads()

    data, running = simulated(5, 3, 50), set(threading.enumerate())
    pk.fit(data).table()
    assert set(threading.enumerate()) <= running
    assert in_another_thread(lambda: limited(lambda: thread_pool(1))) == {1}
    assert in_another_thread(lambda: limited(lambda: threadpool_limits(1, "blas"))) == {1}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(pk.fit, [data] * 40))
    assert blas_threads() == {2}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_during_another_threads_fit_keeps_its_own_limit(two_blas_threads):
    def child():
        in_another_thread(lambda: threadpool_limits(2, "blas"))
        assert in_another_thread(lambda: thread_pool(1)(blas_threads)()) == {1}
        assert blas_threads() == {2}

    with ThreadPoolExecutor(1) as thread:
        thread.submit((block := thread_pool(1)).__enter__).result()
        (process := multiprocessing.get_context("fork").Process(target=child)).start()
        thread.submit(block.__exit__, None, None, None).result()
    process.join(60)
    assert process.exitcode == 0


def test_results_come_in_order_and_nested_work_does_not_deadlock():
    with thread_pool(2):
        sums = in_threads(lambda count: sum(in_threads(abs, range(count))), range(6))
    assert sums == [0, 0, 1, 3, 6, 10]


def test_a_pool_serves_the_blocks_within_it_that_ask_for_as_many_threads():
    def workers():
        return set(in_threads(lambda _: threading.current_thread(), range(50)))

    with thread_pool(2):
        found = workers()
        with thread_pool(2):
            found |= workers()
        with thread_pool(1):
            assert workers() == {threading.current_thread()}
        assert len(found | workers()) <= 2 and threading.current_thread() not in found
