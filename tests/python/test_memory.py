"""Builds stay in bounded memory, and calls leak neither memory nor references."""

import ctypes
import datetime
import gc
import operator
import pickle
import sys
import tracemalloc
from contextlib import suppress

import keyless
import numpy as np
import pyarrow as pa
import pytest

from .support import run_script, words

KEY, ABSENT, NUMBER, DEFAULT = "".join(["clé", "1"]), "".join(["clé", "2"]), 2**63 + 5, object()
KEYS, ARRAY = [KEY, KEY], np.array([KEY, KEY])
TEXTS = keyless.Map({KEY: "a value"})
NUMBERS = keyless.Map({NUMBER: NUMBER}, mutable=True)
INDEX = keyless.PerfectHash([KEY], fp_rate=2**-32)
KMERS = keyless.Map({"ACGTA": 1}, key_type="kmer:5")
DATA = bytes(TEXTS)
WATCHED = [KEY, ABSENT, NUMBER, DEFAULT, KEYS, ARRAY, TEXTS, NUMBERS, INDEX, KMERS, DATA, keyless.Map, keyless.Filter]
DAY = datetime.date(2027, 1, 4)
ROWS = keyless.Map({(KEY, DAY): (KEY * 9, [0.5, 1.5], None, DAY)}, metadata={KEY: KEY})
WATCHED += [DAY, ROWS]


class MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def allocated():
    """The bytes that glibc's malloc, Python's and Arrow's have handed out, at 16 for each of Python's blocks."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    counts = mallinfo().counts
    mapped, in_use = counts[4], counts[7]
    return mapped + in_use + 16 * sys.getallocatedblocks() + pa.total_allocated_bytes()


def assert_no_leak(calls, failures, rounds):
    def run(rounds):
        for call in calls:
            for _ in range(rounds):
                call()
        for call in failures:
            for _ in range(rounds):
                with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
                    call()
                    pytest.fail("this call should fail")

    run(rounds // 4)  # fills caches
    before, references = allocated(), list(map(sys.getrefcount, WATCHED))
    run(rounds)
    assert allocated() - before < 12 * rounds  # less than one block for each round
    assert list(map(sys.getrefcount, WATCHED)) == references


def test_a_million_single_calls_leak_nothing():
    calls = [
        lambda: TEXTS[KEY],
        lambda: TEXTS.get(ABSENT, DEFAULT),
        lambda: TEXTS.get(KEY, default=DEFAULT),
        lambda: KEY in TEXTS,
        lambda: INDEX[KEY],
        lambda: NUMBERS[np.uint64(NUMBER)],
        lambda: operator.setitem(NUMBERS, NUMBER, NUMBER),
    ]
    failures = [
        lambda: TEXTS[ABSENT],
        lambda: TEXTS[NUMBER],
        lambda: KMERS.get(KEY, DEFAULT),
        lambda: NUMBERS[NUMBER * 2],
        lambda: operator.setitem(NUMBERS, NUMBER + 1, NUMBER),
        lambda: operator.setitem(NUMBERS, NUMBER, DEFAULT),
    ]
    assert_no_leak(calls, failures, 85_000)


def test_batches_leak_nothing():
    calls = [
        lambda: TEXTS.get_many([KEY, ABSENT], DEFAULT),
        lambda: TEXTS.contains_many(iter(KEYS)),
        lambda: INDEX.index_many(ARRAY),
        lambda: INDEX.index_many(pa.array(KEYS).dictionary_encode()),
        lambda: INDEX.index_many(pa.chunked_array([KEYS, KEYS])),
        lambda: KMERS.get_kmers("ACGTAC", DEFAULT),
        lambda: pickle.loads(pickle.dumps(TEXTS)).info,
        lambda: repr(keyless.loads(DATA)),
    ]
    failures = [
        lambda: TEXTS.get_many([KEY, ABSENT]),
        lambda: TEXTS.get_many([KEY, DEFAULT]),
        lambda: NUMBERS.get_many(ARRAY),
        lambda: KMERS.get_many(ARRAY),
        lambda: TEXTS.get_many(pa.chunked_array([KEYS, [KEY, None]])),
        lambda: TEXTS.get_many(pa.array([KEYS])),
        lambda: keyless.loads(DATA[:-1]),
        lambda: keyless.open(ABSENT),
    ]
    assert_no_leak(calls, failures, 2000)


def test_columns_leak_nothing():
    batch = pa.record_batch({"word": [KEY, None], "day": [DAY, DAY]})
    calls = [
        lambda: ROWS[KEY, DAY],
        lambda: ROWS.info,
        lambda: ROWS.get_many(iter([(KEY, DAY), None]), None),
        lambda: ROWS.join(batch, ["word", "day"]),
        lambda: ROWS.get_arrow(batch).__arrow_c_stream__(),
        lambda: pa.table(ROWS.get_arrow(batch)),
        lambda: keyless.Map([(KEY, DAY)], [DAY], metadata={KEY: KEY}, threads=1),
    ]
    failures = [lambda: ROWS[ABSENT, DAY], lambda: ROWS[DAY, KEY], lambda: ROWS.get_arrow([(DAY, KEY)])]
    assert_no_leak(calls, failures, 1000)


def test_builds_leak_nothing():
    calls = [
        lambda: keyless.Map(KEYS, ARRAY, threads=1),
        lambda: keyless.Map(iter([(KEY, NUMBER)]), threads=1),
        lambda: keyless.Map(iter([[bytearray(DATA), KEY]]), threads=1),
        lambda: keyless.Filter(pa.array(KEYS), exclude=[ABSENT], threads=1),
    ]
    failures = [
        lambda: keyless.PerfectHash(KEYS, threads=1),
        lambda: keyless.Map(KEYS, [NUMBER, DEFAULT], threads=1),
        lambda: keyless.Map(KEYS, iter([NUMBER]), threads=1),
        lambda: keyless.Filter(KEYS, method="sweep", tmpdir=ABSENT),
    ]
    assert_no_leak(calls, failures, 1000)


@pytest.mark.parametrize("form", [np.array, pa.array, lambda keys: pa.array(keys).dictionary_encode()])
def test_arrays_are_read_with_no_object_per_key(form):
    column = form(words(50_000))
    tracemalloc.start()
    try:
        assert keyless.Filter(column).contains_many(column).all()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < sys.getsizeof("") * len(column)


@pytest.mark.parametrize(("keys", "values"), [(">u8", ">f4"), (">i4", "float16"), (">U7", "longdouble")])
def test_arrays_of_any_byte_order_or_width_are_not_copied_whole(keys, values):
    count = 2**20 if values == "longdouble" else 2**17
    keys, values = np.arange(1000).astype(keys).repeat(count // 1000), np.ones(count // 1000 * 1000, values)
    tracemalloc.start()
    try:
        assert len(keyless.Map(keys, values)) == 1000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 6 * count


@pytest.mark.parametrize(
    ("keys", "count"), [("iter(range(count))", 6 * 10**6), ("(f'{n:>20000}' for n in range(count))", 10_000)]
)
def test_a_generator_is_built_in_bounded_memory(folder, keys, count):
    shown = run_script(f"""
        import pathlib, re, keyless
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) >> 10
        count, before = {count}, peak()
        print(len(keyless.PerfectHash({keys}, memory="32M", output="t.kl")), peak() - before)
    """)
    length, mebibytes = map(int, shown.split())
    assert length == count
    assert mebibytes <= 48
