"""Builds one table and times its look-ups. Prints JSON, as the harness does."""

import argparse
import ctypes
import json
import statistics
import sys
import time
from pathlib import Path

from .batch import check_batch, time_batch
from .contenders import CONTENDERS
from .records import Records, in_form, random_records
from .single import time_single

# A table smaller than this is built several times, from other keys each time, to make up this many keys.
KEYS_PER_TIMING = 10**5
SIZE_SAMPLE = 10**4


def _peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def _reset_peak() -> int:
    """Also gives free memory back to the system, or a build could use it unseen."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_bytes()


def _object_bytes(given: Records) -> float:
    """The mean size of the key and the value that a dict or a set keeps alive."""
    return sum(statistics.fmean(map(sys.getsizeof, each[:SIZE_SAMPLE])) for each in (given.keys, given.values) if each)


def measure(options: argparse.Namespace) -> dict[str, float]:
    contender, job, sort, n = CONTENDERS[options.contender](), options.job, options.sort, options.n
    times = []
    for seed in range(max(1, KEYS_PER_TIMING // n)):
        table = None  # freed outside the time
        columns = random_records(job, sort, n, seed)
        given = in_form(columns, options.form)
        before, start = _reset_peak() if seed == 0 else 0, time.perf_counter_ns()
        table = contender.build(given, job, options.threads)
        times.append((time.perf_counter_ns() - start) / n)
    figures = {"build": statistics.median(times)}
    if len(times) == 1:
        figures["peak"] = (_peak_bytes() - before) / n
    figures["table"] = contender.size(table) / n
    figures["held"] = figures["table"] + (_object_bytes(given) if isinstance(table, dict | set) else 0)
    if options.form == "dict":
        given = Records(list(given.keys))
    if options.contender == "keyless":
        check_batch(table, job, given, columns)
    if options.form in ("list", "dict"):
        figures |= time_single(table, contender.method, job, sort, given.keys, columns)
    if options.library:
        figures |= time_batch(table, job, sort, given.keys, columns.keys, options.library)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pybench", description=__doc__)
    for name in ("job", "sort"):
        parser.add_argument(name)
    parser.add_argument("n", type=int)
    parser.add_argument("contender", choices=CONTENDERS)
    parser.add_argument("form")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--library", help="time batches too, beside this libkeyless.so")
    print(json.dumps({"figures": measure(parser.parse_args())}))


if __name__ == "__main__":
    main()
