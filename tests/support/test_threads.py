import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from plackett.support.threads import in_threads, thread_pool


def blas_threads():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


def test_blas_is_held_to_one_thread_until_the_last_block_ends():
    with threadpool_limits(2, "blas"):
        first, second = thread_pool(1), thread_pool(1)
        with first:
            with second:
                assert blas_threads() == {1}
            assert blas_threads() == {1}
        assert blas_threads() == {2}


def test_results_come_in_order_and_nested_work_does_not_deadlock():
    with thread_pool(2):
        sums = in_threads(lambda count: sum(in_threads(abs, range(count))), range(6))
    assert sums == [0, 0, 1, 3, 6, 10]
