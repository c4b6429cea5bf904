"""Builds larger than memory: the cap, measured from outside the process, and the scratch files."""

import filecmp
import os
import resource
import signal
import subprocess
import sys
from array import array
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import TIMEOUT

MIB = 1 << 20
KEYS = 10**7
SPILLING_KEYS = 4 * 10**6  # their signatures alone exceed what --memory 32M leaves for them
SMALL = ["--memory", "32M"]

# A child's peak starts from the size of its parent, so this small process stands between pytest and the build.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A folder of large inputs. A map reads the numbers 0, 1, 2, 3... in pairs, so its keys are the even ones."""
    folder = tmp_path_factory.mktemp("data")
    numbers = memoryview(array("Q", range(2 * KEYS)))
    for name, count in [("pairs", 2 * KEYS), ("keys", KEYS), ("spilling", SPILLING_KEYS)]:
        (folder / f"{name}.u64le").write_bytes(numbers[:count])
    yield folder
    for path in folder.iterdir():
        path.unlink()


def is_sanitized(keyless):
    program = Path(keyless.program).read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def build_within(keyless, mebibytes, *arguments, **options):
    """Builds t.kl, and checks the peak resident size unless a sanitizer adds its own."""
    command = keyless.command(["build", *arguments, "-o", "t.kl", "--memory", f"{mebibytes}M"])
    measured = [sys.executable, "-I", "-S", "-c", MEASURE, *command]
    peak = int(subprocess.check_output(measured, cwd=keyless.folder, timeout=TIMEOUT, **options))
    assert peak <= mebibytes * MIB or is_sanitized(keyless)


def build_in_memory(keyless, *arguments):
    keyless.run("build", *arguments, "-o", "expected.kl", "--memory", "4G")


def is_as_in_memory(keyless, name="t.kl"):
    filecmp.clear_cache()
    return filecmp.cmp(keyless.folder / name, keyless.folder / "expected.kl", shallow=False)


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def unnamed_files(process, folder):
    """Those that the process holds open in the folder."""
    targets = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(link.readlink())
    return [target for target in targets if target.parent == folder.resolve() and target.name.endswith("(deleted)")]


def start_spilling(keyless, data, *arguments):
    """A build that has put records in scratch files, and waits for more."""
    process = keyless.start("build", "mphf", "-", "--format", "u64le", *SMALL, *arguments)
    process.stdin.write((data / "spilling.u64le").read_bytes())
    return process


# Every kind, and every method that spills, meets all three ways.
@pytest.mark.parametrize(
    ("kind", "method", "ways"),
    [
        ("mphf", "sweep", "file pipe no-spill"),
        ("mphf", "bbhash", "file pipe no-spill"),
        ("mphf", "split", "pipe no-spill"),
        ("filter", "slots", "file pipe"),
        ("filter", "ribbon", "pipe no-spill"),
        ("filter", "peel", "file no-spill"),
        ("map", "slots", "no-spill"),
        ("map", "ribbon", "file"),
        ("map", "peel", "pipe"),
        ("map", "entropy", "file pipe no-spill"),
    ],
)
@pytest.mark.big
def test_ten_million_keys_stay_within_64m_and_give_the_same_bytes(keyless, data, kind, method, ways):
    path, cap = data / ("pairs.u64le" if kind == "map" else "keys.u64le"), 64
    if is_sanitized(keyless):  # several times slower
        path, cap = data / "spilling.u64le", 64 if method == "peel" else 32  # its parts are large
    options = ["--method", method, "--format", "u64le", "--fp-rate", 1 if kind == "mphf" else "2^-8"]
    build_in_memory(keyless, kind, path, *options)
    for way in ways.split():
        if way == "pipe":
            with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
                build_within(keyless, cap, kind, "-", *options, stdin=cat.stdout)
        else:
            build_within(keyless, cap, kind, path, *options, *(["--no-spill"] if way == "no-spill" else []))
        assert is_as_in_memory(keyless)
    for name in ["t.kl", "expected.kl"]:
        (keyless.folder / name).unlink()
    assert not os.listdir(keyless.folder)


@pytest.mark.parametrize(
    ("members", "rate"),
    [(0, 1), (4000, 1), (SPILLING_KEYS // 2, "2^-8"), (SPILLING_KEYS - 4000, 1), (SPILLING_KEYS, "2^-8")],
)
@pytest.mark.big
def test_exclusions_are_exact_through_scratch_files(keyless, data, members, rate):
    content = (data / "spilling.u64le").read_bytes()
    included, excluded = keyless.write("in.u64le", content[: 8 * members]), content[8 * members :]
    lists = [included, "--exclude", keyless.write("out.u64le", excluded)]
    build_in_memory(keyless, "filter", *lists, "--fp-rate", rate)
    build_within(
        keyless, 32, "filter", included, "--exclude", "-", "--format", "u64le", "--fp-rate", rate, input=excluded
    )
    assert is_as_in_memory(keyless)
    assert keyless.run("select", "t.kl", data / "spilling.u64le").stdout == keyless.read(included)


@pytest.mark.big
def test_exclusions_are_counted_once_when_read_again(keyless, data):
    keyless.write("in.u64le", array("Q", [SPILLING_KEYS]).tobytes())
    lists = ["in.u64le", "--exclude", data / "spilling.u64le"]
    build_in_memory(keyless, "filter", *lists)
    summary = keyless.run("build", "filter", *lists, "-o", "t.kl", *SMALL, "--no-spill").stderr
    assert f" {SPILLING_KEYS} records excluded" in summary
    assert is_as_in_memory(keyless)


def test_a_cascade_past_the_cap_names_another_method(keyless, data):
    command = ["build", "map", data / "pairs.u64le", "-o", "t.kl", "--method", "cascade", *SMALL]
    assert "in memory only" in keyless.refusal(*command)


@pytest.mark.big
def test_a_table_may_exceed_the_cap_whatever_the_threads(keyless, data):
    arguments = [data / "spilling.u64le", "--row-numbers"]
    build_within(keyless, 32, "map", *arguments, "--fp-rate", "2^-64", "--threads", 64)
    assert keyless.info()["bytes"] > 32 * MIB
    keyless.run("verify", "t.kl", *arguments)


def test_long_values_from_a_pipe_stay_within_the_cap(keyless):
    values = ["a" * 5000, "b" * 5000]
    text = "".join(f"{number}\t{values[number % 2]}\n" for number in range(10_000))
    build_within(keyless, 32, "map", "-", input=text.encode())
    assert keyless.get(0, 9999) == values


def test_a_line_too_long_for_the_cap_asks_for_more(keyless):
    keyless.write("in.txt", "a\n" + "b" * MIB + "\n")
    message = keyless.refusal("build", "mphf", "in.txt", "-o", "t.kl", *SMALL)
    assert "in.txt:2: " in message
    assert "raise --memory" in message
    build_within(keyless, 128, "mphf", "in.txt")


@pytest.mark.parametrize("size", [32 * MIB, "32768k", "32MB", "32MiB", "0.5G", "1T"])
def test_sizes_may_be_spelled_in_several_ways(keyless, size):
    assert keyless.build("mphf", "a\nb\n", "--memory", size) == keyless.build("mphf", "a\nb\n")


def test_a_cap_too_small_for_the_build_is_an_error(keyless):
    keyless.write("in.tsv", "".join(f"{number}\t{number:x>1000}\n" for number in range(40_000)))
    message = keyless.refusal("build", "map", "in.tsv", "-o", "t.kl", *SMALL, "--no-spill")
    assert "too small" in message
    assert "--memory" in message


@pytest.mark.parametrize("folder", ["absent", "in.txt"])
def test_tmpdir_is_checked_before_any_input_is_read(keyless, folder):
    keyless.write("in.txt", "a\n")
    with keyless.start("build", "map", "-", "-o", "t.kl", "--tmpdir", folder) as process:
        assert process.wait(TIMEOUT) == 2
        assert f"{folder}: cannot hold scratch files".encode() in process.stderr.read()


def test_a_full_scratch_disk_is_named_and_no_spill_needs_none(keyless, data):
    keyless.build("mphf", "a\n")
    (keyless.folder / "scratch").mkdir()
    command = ["build", "mphf", data / "spilling.u64le", "-o", "t.kl", *SMALL, "--tmpdir", "scratch"]
    full = limit(resource.RLIMIT_FSIZE, 2 * MIB)
    assert "cannot keep scratch files in scratch" in keyless.refusal(*command, preexec_fn=full)
    assert not os.listdir(keyless.folder / "scratch")
    keyless.run(*command, "--no-spill", preexec_fn=full)
    assert keyless.info()["keys"] == SPILLING_KEYS


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_scratch_file_survives_a_signal(keyless, data, number):
    old = keyless.build("mphf", "a\n")
    scratch = keyless.folder / "scratch"
    scratch.mkdir()
    with start_spilling(keyless, data, "-o", "t.kl", "--tmpdir", scratch) as process:
        assert unnamed_files(process, scratch)
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert keyless.files() == {"in.txt": b"a\n", "t.kl": old}
    assert not os.listdir(scratch)


@pytest.mark.big
def test_two_builds_share_a_folder(keyless, data):
    build_in_memory(keyless, "mphf", data / "spilling.u64le")
    with start_spilling(keyless, data, "-o", "a.kl") as first, start_spilling(keyless, data, "-o", "b.kl") as second:
        for process in (first, second):
            assert len(unnamed_files(process, keyless.folder)) > 1  # the output, and scratch beside it
            process.stdin.close()
        assert (first.wait(TIMEOUT), second.wait(TIMEOUT)) == (0, 0)
    assert is_as_in_memory(keyless, "a.kl")
    assert is_as_in_memory(keyless, "b.kl")
    assert sorted(os.listdir(keyless.folder)) == ["a.kl", "b.kl", "expected.kl"]


@pytest.mark.parametrize("options", [[], ["--no-spill"], ["--method", "bbhash"]])
def test_hundreds_of_inputs_and_threads_need_few_descriptors(keyless, data, options):
    content, size = (data / "spilling.u64le").read_bytes(), 80_000
    names = [keyless.write(f"{start}.u64le", content[start : start + size]) for start in range(0, len(content), size)]
    build_in_memory(keyless, "mphf", data / "spilling.u64le", *options)
    build_within(keyless, 32, "mphf", *names, *options, "--threads", 200, preexec_fn=limit(resource.RLIMIT_NOFILE, 64))
    assert is_as_in_memory(keyless)


def test_the_current_directory_may_be_read_only(keyless, data):
    command = ["build", "mphf", data / "spilling.u64le", "-o", keyless.folder / "t.kl", *SMALL]
    keyless.run(*command, preexec_fn=lambda: os.chdir("/proc"))  # where not even root can make a file
    assert keyless.info()["keys"] == SPILLING_KEYS


@pytest.mark.parametrize("threads", [2, 64])
def test_a_build_that_would_not_fit_spills_unasked(keyless, data, threads):
    if is_sanitized(keyless):
        pytest.skip("AddressSanitizer needs terabytes of addresses")
    build_in_memory(keyless, "mphf", data / "keys.u64le")
    command = ["build", "mphf", data / "keys.u64le", "-o", "t.kl", "--threads", threads]
    keyless.run(*command, preexec_fn=limit(resource.RLIMIT_AS, 8 * KEYS))
    assert is_as_in_memory(keyless)


@pytest.mark.parametrize("options", [["filter"], ["mphf"], ["mphf", "--method", "bbhash"]])
@pytest.mark.big
def test_repeats_far_apart_give_the_table_of_the_distinct_keys(keyless, data, options):
    distinct = (data / "spilling.u64le").read_bytes()
    build_in_memory(keyless, *options, data / "spilling.u64le")
    size = len(distinct) // 256
    twice, thrice, often = (distinct[start : start + 800] for start in (0, 800, 1600))
    pieces = [distinct[start : start + size] + often for start in range(0, len(distinct), size)]
    million = distinct[-8:] * 10**6
    keyless.write("in.u64le", b"".join([million, thrice, *pieces, twice, thrice]))
    build_within(keyless, 32, *options, "in.u64le", "--on-duplicate", "first")
    assert is_as_in_memory(keyless)


@pytest.mark.big
def test_a_conflict_among_spilled_records_is_named_or_settled(keyless, data):
    keyless.write("more.u64le", array("Q", [6, 2]).tobytes() * 10**6)
    arguments = ["map", data / "spilling.u64le", "more.u64le"]
    message = keyless.refusal("build", *arguments, "-o", "t.kl", *SMALL)
    assert "more.u64le, record 1: key 6 has two values" in message
    assert "spilling.u64le, record 4)" in message
    for rule, value in [("first", 7), ("last", 2), ("sum", 2_000_007)]:
        build_within(keyless, 32, *arguments, "--on-duplicate", rule)
        assert keyless.get(6, 8) == [str(value), "9"]


def test_comments_before_a_header_in_a_pipe_stay_within_the_cap(keyless):
    text = b"## a comment of fifty letters, as in a VCF file..\n" * 10**6 + b"id\tv\n1\t2\n"
    build_within(keyless, 32, "map", "-", "--header", "--comment", "##", input=text)
    assert keyless.get(1) == ["2"]
    assert keyless.info()["key_columns"][0]["name"] == "id"
