"""The inline reader answers as the reader in plain Python does.

The environment gives the commands that run builds of query.c: QUERY_C is built for speed, QUERY_SMALL for size, and
QUERY_RIBBON with one method. QUERY_MIXED opens tables in an optimized file, and queries them in one that is not.
"""

import os
import re
import shlex
import struct
import subprocess
from functools import cache

import pytest
from format.cases import STORED_CASES
from format.program import TIMEOUT
from format.reader import Table
from format.updates import UPDATES

MOST_MEMBERS = 1000  # of each table, because the reader in Python is slow
METHOD_AT, RIBBON = 13, 3  # the header's byte for the method, and its value


def sized(content):
    return struct.pack("<Q", len(content)) + content


def run(program, jobs):
    """The line that the program prints for each pair of a table file and keys."""
    pipe = bytearray()
    for content, keys in jobs:
        pipe += sized(content) + struct.pack("<Q", len(keys))
        pipe += b"".join(sized(struct.pack("<Q", key) if isinstance(key, int) else key) for key in keys)
    command = shlex.split(os.environ[program])
    result = subprocess.run(command, input=pipe, capture_output=True, timeout=TIMEOUT, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode().splitlines()


def spell(answer):
    match answer:
        case None:
            return "-"
        case True:
            return "+"
        case bytes():
            return "x" + answer.hex()
        case float():
            return str(int.from_bytes(struct.pack("<d", answer), "little"))
    return str(answer % 2**64)


@cache
def golden_jobs():
    jobs = []
    for case in STORED_CASES:
        members = case.keys[:: 1 + case.count // MOST_MEMBERS]
        jobs.append((case.path.read_bytes(), [*members, *case.excluded[:MOST_MEMBERS], *case.strangers]))
    return jobs


@cache
def expected_answers():
    return [[spell(answer) for answer in map(Table(content).get, keys)] for content, keys in golden_jobs()]


@pytest.mark.parametrize("program", ["QUERY_C", "QUERY_SMALL", "QUERY_MIXED"])
def test_every_golden_file_gives_the_same_answers(program):
    for case, line, expected in zip(STORED_CASES, run(program, golden_jobs()), expected_answers(), strict=True):
        assert line.split() == expected, case.path


@pytest.mark.parametrize("program", ["QUERY_C", "QUERY_SMALL", "QUERY_MIXED"])
def test_an_updated_table_gives_the_latest_answers(program):
    jobs, expected = [], []
    for case in UPDATES:
        table = Table(case.path.read_bytes())
        keys = [key[0] % 2**64 if case.has_columns else key for key in case.answers]
        # The program prints a row's number, and a null as the number that stands for it.
        words = (table.find(table.sign(key))[0] for key in keys)
        jobs.append((table.content, keys))
        expected.append([*map(spell, words if case.has_columns else case.answers.values())])
    assert [line.split() for line in run(program, jobs)] == expected


def test_a_reader_of_one_method_answers_for_it_and_refuses_the_others():
    lines = run("QUERY_RIBBON", golden_jobs())
    for case, line, expected in zip(STORED_CASES, lines, expected_answers(), strict=True):
        if case.path.read_bytes()[METHOD_AT] == RIBBON:
            assert line.split() == expected, case.path
        else:
            assert re.match("refused: .*KEYLESS_METHODS", line), case.path


def damaged_copies(content):
    size = len(content)
    yield from (content[:end] for end in (0, 7, 40, size // 2, size - 1))
    yield content + b"\0"
    for at in (0, 8, METHOD_AT, 40, size // 2, size - 9, size - 1):
        yield content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]


@pytest.mark.parametrize("program", ["QUERY_C", "QUERY_SMALL"])
def test_a_damaged_file_is_refused(program):
    jobs = [(copy, []) for case in [*STORED_CASES, *UPDATES] for copy in damaged_copies(case.path.read_bytes())]
    assert [line.partition(":")[0] for line in run(program, jobs)] == ["refused"] * len(jobs)
