"""A failure on any rank gives one message, and leaves the old output."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from .conftest import LAUNCHER_WARNING, OLD_OUTPUT, TIMEOUT

COUNT = 200_000


def rows(changes):
    return "".join(f"{changes.get(line, f'{line},{line}')}\n" for line in range(1, COUNT + 1)).replace(",", "\t")


@pytest.mark.parametrize(
    ("faults", "options"),
    [
        ({110_000: "lone", 140_000: "lone", 190_000: "lone"}, []),
        ({110_000: "1,word", 140_000: "lone"}, []),
        ({110_000: "1,300000"}, ["--mutable", "--value-bits", 18]),
    ],
)
def test_the_first_fault_is_named_with_its_true_line(cluster, faults, options):
    assert "in.tsv:110000: " in cluster.check_same_refusal(3, "map", cluster.write("in.tsv", rows(faults)), *options)


def test_counting_rows_does_not_hide_an_earlier_fault(cluster):
    cluster.write("in.tsv", "ab\n" * 300_000 + "xy\n" + "ab\n" * 10 + "ab\tcd\n" + "ab\n" * 400_000)
    assert "in.tsv:300001: " in cluster.check_same_refusal(3, "map", "in.tsv", "--row-numbers", "--key-type", "hex")


def test_a_key_repeated_on_two_ranks(cluster):
    cluster.write("a.tsv", rows({}))
    cluster.write("b.tsv", "x\t1\n150000\t2\n")
    message = cluster.check_same_refusal(5, "map", "a.tsv", "b.tsv")
    assert "b.tsv:2: " in message
    assert "a.tsv:150000" in message


def test_a_repeated_binary_key(cluster):
    cluster.write("in.u64le", b"".join(key.to_bytes(8, "little") for key in [*range(COUNT), 120_000]))
    assert "in record 120001" in cluster.check_same_refusal(3, "mphf", "in.u64le")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.txt"], "absent.txt: cannot read"),
        (["-"], "standard input: cannot be shared"),
        (["--colour"], "has no option --colour"),
        (["--method", "bbhash"], "one machine only"),
        (["--memory", "64M"], "needs at least"),
    ],
)
def test_refusals_before_reading(cluster, arguments, words):
    assert words in cluster.refusal(2, "mphf", cluster.write("in.txt", "a\n"), *arguments)


def test_ranks_that_see_different_files(cluster):
    for rank in range(2):
        (cluster.folder / str(rank)).mkdir()
        cluster.write(f"{rank}/in.txt", "a\n" * (1 + rank))
    wrapper = ["sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh"]
    assert "different inputs" in cluster.refusal(2, "mphf", "in.txt", wrapper=wrapper)


def has_input_open(launcher):
    """A rank that is reading, or None."""
    for rank in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()[1:]:
        with suppress(FileNotFoundError):  # a descriptor was closed meanwhile
            if any(os.readlink(link).endswith("in.u64le") for link in Path(f"/proc/{rank}/fd").iterdir()):
                return int(rank)
    return None


@pytest.mark.parametrize("target", ["launcher", "rank"])
def test_an_interrupt(cluster, target):
    os.truncate(cluster.folder / cluster.write("in.u64le", b""), 4 << 30)
    cluster.write("t.kl", OLD_OUTPUT)
    with cluster.start(cluster.command(2, "build", "filter", "in.u64le", "-o", "t.kl", "--force")) as launcher:
        while not (rank := has_input_open(launcher)):
            assert launcher.poll() is None
            time.sleep(0.01)
        os.kill(rank if target == "rank" else launcher.pid, signal.SIGINT)
        _, message = launcher.communicate(timeout=TIMEOUT)
    message = LAUNCHER_WARNING.sub("", message)
    if target == "launcher":  # Open MPI says this when a rank copies from one that mpirun has just killed.
        message = re.sub(r"(?m)^\[\S+\] Read -1, expected \d+, errno = 3\n", "", message)
    assert launcher.returncode != 0
    assert message == "keyless: interrupted\n" or (target == "launcher" and not message)
    assert cluster.read("t.kl") == OLD_OUTPUT
    assert sorted(os.listdir(cluster.folder)) == ["in.u64le", "t.kl"]
