"""Threads, processes, Ctrl-C and the progress bar."""

import multiprocessing
import operator
import os
import pty
import select
import signal
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import keyless
import numpy as np
import pyarrow as pa
import pytest

from .support import TIMEOUT, run_script, script, words

KEYS = np.arange(300_000)


@pytest.mark.parametrize("form", [list, np.array, pa.array])
def test_a_batch_gives_the_same_answers_on_any_number_of_threads(form):
    keys = words(150_001)
    table, column = keyless.Map(keys[::2], range(0, len(keys), 2)), form(keys)
    expected = [-1 if number % 2 else number for number in range(len(keys))]
    for threads in [None, 1, 7]:
        assert table.get_many(column, -1, threads=threads).tolist() == expected


def test_threads_build_and_query_at_once():
    shared = keyless.Map(KEYS, KEYS)

    def work(number):
        own = keyless.Map(KEYS, KEYS + number)
        return np.unique(own.get_many(KEYS) - shared.get_many(KEYS)).tolist(), shared[number]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [([number], number) for number in range(8)]


@pytest.mark.parametrize("method", ["slots", "peel"])
def test_readers_see_whole_values_and_whole_tables_while_another_thread_sets(method, folder):
    keys, ones = KEYS[:20_000], 2**61 - 1
    table = keyless.Map(keys, [0] * len(keys), mutable=True, value_bits=61, method=method)
    queries = np.tile(keys[:16], 20_000)

    def read():
        seen = set()
        for _ in range(10):
            table.save("t.kl")
            for reader in [table, keyless.loads(bytes(table)), keyless.open("t.kl")]:
                seen.update(np.unique(reader.get_many(queries)).tolist())
        return seen

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read)
        while not reading.done():
            for value in [ones, 0]:
                for key in range(16):
                    table[key] = value
        assert reading.result() <= {0, ones}


@pytest.mark.parametrize("method", ["slots", "peel"])
def test_threads_that_set_and_get_single_values_see_whole_ones(method):
    ones = 2**61 - 1
    table = keyless.Map(range(8), [0] * 8, mutable=True, value_bits=61, method=method)

    def work(own):
        seen = set()
        for step in range(20_000):
            table[own] = value = ones * (step % 2)
            assert table[own] == value
            seen.update([table[step % 8], table.get(7 - own)])
        return seen

    with ThreadPoolExecutor(4) as pool:
        assert set().union(*pool.map(work, range(4))) == {0, ones}


def test_a_signal_handler_may_set_a_value_during_a_batch():
    shown = run_script("""
        import signal, keyless, numpy as np
        table, queries = keyless.Map({1: 1}, mutable=True), np.broadcast_to(1, 2 * 10**7)
        signal.signal(signal.SIGALRM, lambda *_: table.__setitem__(1, 2))
        signal.setitimer(signal.ITIMER_REAL, 0.005)
        answers = table.get_many(queries, threads=1)
        print(answers[-1], table[1], (answers[:-1] <= answers[1:]).all())
    """)
    assert shown == "2 2 True\n"


def test_each_writer_of_one_path_gets_its_own_table(folder):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: keyless.Map({"k": n}, output="t.kl")["k"], range(100))) == list(range(100))
    assert os.listdir() == ["t.kl"]


def test_builds_and_batches_run_on_a_small_stack(folder):
    shown = run_script("""
        import threading, keyless, numpy as np
        def work():
            numbers = np.arange(140_000, dtype="int32")
            texts = np.char.zfill(numbers.astype("U6"), 6)
            for method in ["slots", "ribbon", "peel", "entropy"]:
                table = keyless.Map(texts, numbers % 9, key_type="hex", method=method, output="t.kl", threads=2)
                assert (table.get_many(texts, threads=2) == numbers % 9).all()
            assert keyless.Map(range(50_000), range(50_000)).get_many(range(9999))[-1] == 9998
            genome = "ACGTTGCA\\n" * 20_000
            table = keyless.Map(iter([genome]), [True], key_type="kmer:33", sequences=True, output="t.kl")
            print(table.get_kmers(genome).all())
        np.char.zfill  # NumPy's own imports need more stack
        threading.stack_size(96 << 10)
        threading.Thread(target=work).start()
    """)
    assert shown == "True\n"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_the_import_leaves_the_gil_off():
    assert run_script("import sys, keyless; print(sys._is_gil_enabled())") == "False\n"


def test_a_generator_of_queries_may_set_values():
    shown = run_script("""
        import keyless
        table = keyless.Map({1: 0}, mutable=True)
        def keys():
            for _ in range(100_000):
                table[1] = 5
                yield 1
        print(set(table.get_many(keys()).tolist()))
    """)
    assert shown == "{5}\n"


def test_a_list_that_is_emptied_while_it_is_read_is_survived():
    shown = run_script("""
        import contextlib, keyless
        class Emptying:
            def __index__(self):
                keys.clear()
                return 1
        for call in [keyless.Filter, keyless.Filter([1]).contains_many]:
            keys = [0, Emptying(), *range(1000, 50_000)]
            with contextlib.suppress(RuntimeError, ValueError, IndexError):
                call(keys)
        print(keys)
    """)
    assert shown == "[]\n"


@pytest.mark.parametrize("call", [keyless.PerfectHash, keyless.Filter(KEYS).contains_many], ids=["build", "batch"])
def test_long_calls_release_the_gil(call):
    """With no forced switches, the other thread can run only if a call gives up the GIL."""
    gate, ran = threading.Lock(), threading.Event()
    gate.acquire()
    other = threading.Thread(target=lambda: gate.acquire() and ran.set())
    call(KEYS)  # any import happens here
    interval = sys.getswitchinterval()
    sys.setswitchinterval(TIMEOUT)
    try:
        other.start()
        gate.release()
        assert any(call(KEYS, threads=1) is not None and ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("start", ["spawn", "forkserver"])
def test_tables_travel_to_and_from_worker_processes(start):
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        table = pool.submit(keyless.Map, {"ada": 36}).result(TIMEOUT)
        assert pool.submit(operator.getitem, table, "ada").result(TIMEOUT) == table["ada"] == 36


def test_a_child_forked_during_a_batch_can_query_set_and_build():
    shown = run_script("""
        import os, signal, threading, warnings, keyless, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)  # of a fork with threads
        keys = np.arange(300_000)
        table, stop = keyless.Map(keys, keys, mutable=True), threading.Event()
        table.get_many(keys)
        def query():
            while not stop.is_set():
                table.get_many(keys)
        threading.Thread(target=query).start()
        statuses = set()
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                table[1] = 7
                os._exit(table.get_many(keys)[1] != 7 or len(keyless.Filter(keys)) != len(keys))
            statuses.add(os.waitpid(child, 0)[1])
        stop.set()
        print(statuses, table[1])
    """)
    assert shown == "{0} 1\n"


# None of these runs Python code of the caller's, and each would run into the limit on CPU time.
ENDLESS = {
    "build from an array": "keyless.PerfectHash(endless, method='bbhash', no_spill=True, output='t.kl')",
    "build from an iterator": "keyless.Filter(itertools.repeat('x' * 10**4), output='t.kl')",
    "batch": "table.contains_many(np.broadcast_to(np.array('x' * 50), 2 * 10**9))",
    "batch of long keys": "table.contains_many(np.broadcast_to(np.array('x' * 10**5), 10**8), threads=1)",
    "search for a negative value": "keyless.Map(endless, endless)",
    "slow iterator": "keyless.Filter(map(sum, itertools.repeat([1] * 10**6)))",
    "sequences": "keyless.Filter(['A' * 10**7] * 1000, key_type='kmer:31', sequences=True, no_spill=True)",
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_a_call_and_leaves_no_file(folder, call):
    shown = run_script(f"""
        import itertools, resource, signal, keyless, numpy as np
        table, endless = keyless.Filter(["a"]), np.broadcast_to(1, 2**40)
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            {call}
        except KeyboardInterrupt:
            print(len(keyless.Filter([1, 2])))
    """)
    assert shown == "2\n"
    assert list(folder.iterdir()) == []


@contextmanager
def slow_build(on_terminal, options="", prelude=""):
    """A process that builds until its standard input ends, and the file that reads its standard error."""
    code = f"""
        import select, signal, sys, keyless
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {prelude}
        def keys():
            while not select.select([0], [], [], 0.1)[0]:
                yield from range(20_000)
        try:
            keyless.Filter(keys(), {options})
        except KeyboardInterrupt:
            sys.exit(3)
    """
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    with open(ours, "rb", 0) as screen, subprocess.Popen(script(code), stdin=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        yield process, screen


def read_to_end(screen):
    text = b""
    with suppress(OSError):  # a terminal ends with EIO
        while piece := screen.read(4096):
            text += piece
    return text.decode()


def test_progress_shows_on_a_terminal_or_in_a_notebook_unless_quiet():
    with (
        slow_build(True, "quiet=True") as quiet,
        slow_build(False) as piped,
        slow_build(True, prelude="sys.stderr.close()") as closed,
        slow_build(False, prelude="sys.modules['ipykernel'] = sys") as notebook,
        slow_build(True) as terminal,
    ):
        for _, screen in [notebook, terminal]:
            assert select.select([screen], [], [], TIMEOUT)[0]
        assert not select.select([quiet[1], piped[1]], [], [], 0.5)[0]
        terminal[0].send_signal(signal.SIGINT)
        assert terminal[0].wait(TIMEOUT) == 3
        for process, _ in [quiet, piped, closed, notebook]:
            process.stdin.close()
            assert process.wait(TIMEOUT) == 0
        assert read_to_end(quiet[1]) == read_to_end(piped[1]) == ""
        for _, screen in [notebook, terminal]:
            shown = read_to_end(screen)
            assert "reading" in shown
            assert shown.endswith("\r")
