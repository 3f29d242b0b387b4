import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jetools.runtime.threads import parallel_map


def test_a_lent_pool_serves_many_calls_in_order():
    with ThreadPoolExecutor(2) as pool:
        calls = [
            parallel_map(lambda n: (n, threading.current_thread()), range(9), 2, pool=pool)
            for _ in range(3)
        ]
        numbers, threads = zip(*(result for call in calls for result in call), strict=True)
    assert numbers == 3 * tuple(range(9)) and len(set(threads)) <= 2


def test_no_task_outlives_a_failed_call():
    started, ended = threading.Event(), []

    def work(number):
        if number == 0:
            started.wait()
            raise ValueError
        started.set()
        time.sleep(0.05)
        ended.append(number)

    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(ValueError):
            list(parallel_map(work, range(2), 2, pool=pool))
        assert ended == [1]
