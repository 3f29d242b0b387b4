import inspect
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import threadpoolctl

import jetools
from jetools.runtime.blas import on_one_blas_thread, one_blas_thread


def blas_threads():
    found = threadpoolctl.threadpool_info()
    return {library["num_threads"] for library in found if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def callers_setting():
    """Three threads, set so that any thread may still change the number."""
    if not blas_threads():
        pytest.skip("threadpoolctl does not know this BLAS")
    limits = threadpoolctl.threadpool_limits(3, "blas")
    with threadpoolctl.threadpool_limits():
        pass
    yield
    with limits:
        pass


def test_nested_limits_restore_the_setting_after_an_error():
    @one_blas_thread()
    def fail():
        with one_blas_thread():
            assert blas_threads() == {1}
        assert blas_threads() == {1}
        raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert blas_threads() == {3}


def test_the_limit_holds_until_the_last_thread_leaves():
    entered, first_left = threading.Event(), threading.Event()

    @one_blas_thread()
    def second():
        entered.set()
        first_left.wait(10)
        return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with one_blas_thread():
            seen = pool.submit(second)
            entered.wait(10)
        first_left.set()
        assert seen.result() == {1}
        assert blas_threads() == {3}


def test_an_iterator_is_limited_while_it_works_and_not_between_its_items():
    steps = on_one_blas_thread(lambda: (blas_threads() for _ in range(2)))()
    assert [(inside, blas_threads()) for inside in steps] == [({1}, {3})] * 2


def test_public_functions_are_limited_and_keep_their_signatures(tmp_path):
    seen = []

    def corpus():
        seen.append(blas_threads())
        yield ["river"] * 9

    jetools.vocab(corpus(), tmp_path / "vocab.bin")
    assert seen == [{1}] and blas_threads() == {3}
    assert "corpus" in inspect.signature(jetools.vocab).parameters
    assert pickle.loads(pickle.dumps(jetools.vocab)) is jetools.vocab


def test_python_shows_warnings_but_no_notes_unasked():
    script = "from jetools.runtime.messages import *; note('a note'); warn('a \\x1b warning')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("", "a \\x1b warning\n")


def test_more_threads_than_cpus_get_one_warning():
    script = "import jetools; [jetools.Resources(n) for n in (1, 4000, 4001)]"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr.count("--bind-to none") == 1
