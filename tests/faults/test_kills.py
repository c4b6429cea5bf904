"""A table is replaced all at once and durably, whenever its writer dies and whoever else is writing it."""

import itertools
import os
import random
import signal
import subprocess
import time

import pytest

from .conftest import NO_LOCKS, NO_NAMELESS_FILES, NO_PROC, finish, rows, runs_with_a_fault

BUILD = ["build", "map", "new.tsv", "--mutable", "--threads", 1, "--quiet", "-o", "t.kl"]
SET = ["set", "t.kl", "--input", "new.tsv", "--threads", 1]
CREATE = [*BUILD[:-1], "fresh.kl"]
UPDATE = ["update", "t.kl", "new.tsv", "--threads", 1, "--quiet"]
WRITERS = {"build": BUILD, "set": SET, "update": UPDATE, "create": CREATE}


def old_and_new(keyless, arguments):
    old = keyless.files()
    keyless.run(*arguments)
    new = keyless.files()
    assert new != old
    keyless.restore(old)
    return old, new


def check_remains(keyless, arguments, old, new, lacks=0):
    """Returns the contents of any stray files, once it has seen the next write remove them."""
    files = keyless.files()
    strays = [files.pop(name) for name in list(files) if name.startswith(".keyless-")]
    assert files in (old, new)
    if strays:
        assert keyless.run_with(arguments, lacks=lacks).returncode == 0
        assert keyless.files() == new
    keyless.restore(old)
    return strays


@pytest.mark.big
@pytest.mark.parametrize("lacks", [0, NO_NAMELESS_FILES, NO_PROC])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_before_any_call_leaves_the_old_table_or_the_new(keyless, writer, lacks):
    arguments = WRITERS[writer]
    old, new = old_and_new(keyless, arguments)
    for nth in itertools.count(1):
        result = keyless.run_with(arguments, "killed", nth, lacks=lacks)
        if result.returncode == 0:
            break
        assert result.returncode == -signal.SIGKILL
        strays = check_remains(keyless, arguments, old, new, lacks)
        if not lacks:
            awaits_rename = result.calls.count("link") == 2 and "rename" not in result.calls
            assert strays == ([new["t.kl"]] if awaits_rename else [])
    assert nth > 10
    assert keyless.files() == new


@pytest.mark.big
@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_at_a_random_moment_leaves_the_old_table_or_the_new(keyless, writer):
    arguments = WRITERS[writer]
    keyless.build("map", rows(20_000), "--mutable", name="in.tsv")
    keyless.write("new.tsv", rows(20_000, 1))
    start = time.monotonic()
    old, new = old_and_new(keyless, arguments)
    duration, chance = min(time.monotonic() - start, 0.1), random.Random(1)
    for _ in range(60):
        process = keyless.start_with(arguments)
        time.sleep(chance.uniform(0, duration))
        process.kill()
        runs_with_a_fault["killed at random"] += finish(process).returncode == -signal.SIGKILL
        assert check_remains(keyless, arguments, old, new) in ([], [new["t.kl"]])


@pytest.mark.parametrize(
    ("writer", "lacks", "naming"),
    [
        ("create", 0, ["link"]),
        ("build", 0, ["link", "rename"]),
        ("set", 0, ["link", "rename"]),
        ("update", 0, ["link", "rename"]),
        ("build", NO_PROC, ["rename"]),
        ("set", NO_NAMELESS_FILES, ["rename"]),
    ],
)
def test_the_file_is_synced_before_it_is_named_and_its_folder_after(keyless, writer, lacks, naming):
    result = keyless.run_with(WRITERS[writer], lacks=lacks)
    steps = (call for call in result.calls if call in {"write", "fsync", "link", "rename", "fsync-folder"})
    assert result.returncode == 0
    assert [step for step, _ in itertools.groupby(steps)] == ["write", "fsync", *naming, "fsync-folder"]


def test_the_output_of_a_query_is_synced_before_it_is_named(keyless):
    result = keyless.run_with(["select", "t.kl", "in.tsv", "--key", 1, "-o", "out.tsv"])
    assert [call for call in result.calls if call in {"fsync", "link", "rename"}] == ["fsync", "link", "rename"]


@pytest.fixture
def pause(keyless):
    """Starts a command, and returns once it has stopped just before its rename."""
    processes = []

    def start(arguments, lacks=0):
        processes.append(keyless.start_with(arguments, "paused", lacks=lacks))
        assert os.waitid(os.P_PID, processes[-1].pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def resume(process):
    process.send_signal(signal.SIGCONT)
    return finish(process)


def await_lock(process):
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)


def test_a_set_does_not_undo_a_build(keyless, pause):
    _, new = old_and_new(keyless, BUILD)
    setting = pause(["set", "t.kl", "key1", 99])
    building = keyless.start_with(BUILD)
    await_lock(building)
    assert (resume(setting).returncode, finish(building).returncode) == (0, 0)
    assert keyless.files() == new


def test_a_set_that_waits_for_a_build_changes_the_new_table(keyless, pause):
    building = pause(BUILD)
    setting = keyless.start_with(["set", "t.kl", "key1", 99])
    await_lock(setting)
    assert (resume(building).returncode, finish(setting).returncode) == (0, 0)
    assert keyless.get("key1", "key2") == ["99", "3"]


def test_an_update_that_waits_for_another_loses_neither(keyless, pause):
    first = pause(["update", "t.kl", keyless.write("a.tsv", "a\t1\n")])
    second = keyless.start_with(["update", "t.kl", keyless.write("b.tsv", "b\t2\n")])
    await_lock(second)
    assert (resume(first).returncode, finish(second).returncode) == (0, 0)
    assert keyless.get("a", "b", "key3") == ["1", "2", "3"]


@pytest.mark.big
@pytest.mark.parametrize("option", ["--write-patch", "--apply"])
def test_a_kill_leaves_a_patch_whole_or_missing_and_applied_or_not(keyless, option):
    arguments = [*UPDATE, "--write-patch", "p"]
    if option == "--apply":
        keyless.run(*arguments)
        arguments = ["update", "t.kl", "--apply", "p", "--threads", 1]
    old, new = old_and_new(keyless, arguments)
    for nth in itertools.count(1):
        result = keyless.run_with(arguments, "killed", nth)
        assert {name: each for name, each in keyless.files().items() if not name.startswith(".keyless-")} in (old, new)
        if result.returncode == 0:
            break
        keyless.restore(old)
    assert nth > 5


def test_a_build_that_waits_can_be_interrupted(keyless, pause):
    pause(SET)
    before = keyless.files()
    building = keyless.start_with(BUILD, lacks=NO_NAMELESS_FILES)
    await_lock(building)
    building.terminate()
    assert finish(building).returncode == -signal.SIGTERM
    assert keyless.files() == before


@pytest.mark.parametrize("lacks", [NO_NAMELESS_FILES, NO_NAMELESS_FILES | NO_LOCKS])
def test_a_living_writer_keeps_its_temporary_file(keyless, pause, lacks):
    _, new = old_and_new(keyless, CREATE)
    first = pause(CREATE, lacks)
    assert keyless.run_with(["build", "map", "in.tsv", "-o", "fresh.kl"], lacks=lacks).returncode == 0
    assert resume(first).returncode == 0
    assert keyless.files() == new


def test_one_write_removes_the_files_of_several_dead_writers_and_no_others(keyless, pause):
    keyless.write(".keyless-notes", "mine")
    _, new = old_and_new(keyless, CREATE)
    for process in [pause(CREATE, NO_NAMELESS_FILES) for _ in range(3)]:
        process.kill()
        process.wait()
    assert len(keyless.files()) == len(new) - 1 + 3
    keyless.run(*CREATE)
    assert keyless.files() == new
