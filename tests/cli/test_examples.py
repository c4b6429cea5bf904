"""The shell examples do what they say."""

import re
import subprocess
from pathlib import Path

from conftest import TIMEOUT

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(keyless, name):
    return subprocess.check_output([EXAMPLES / name, keyless.program], text=True, timeout=TIMEOUT)


def counts(output):
    return {name: int(count) for count, name in re.findall(r"^ *(\d+) (\S+)$", output, re.MULTILINE)}


def test_the_directory_is_small_and_follows_records_that_move(keyless):
    output = run_example(keyless, "directory")
    assert re.findall(r"-(\d+)@example.org\t(\d)", output) == [("41", "1"), ("42", "2"), ("41", "0"), ("42", "3")]
    assert "\nnowhere\n" in output
    assert counts(output)["directory.kl"] * 5 < counts(output)["holdings.tsv"]


def test_a_pruned_join_reads_few_rows_and_loses_none(keyless):
    output = run_example(keyless, "prune-join")
    assert counts(output)["joined.txt"] == 2000
    assert 2000 <= counts(output)["candidates.tsv"] < 2600
    assert output.endswith("the same rows.\n")


def test_the_watch_list_never_matches_a_known_innocent_name(keyless):
    found = counts(run_example(keyless, "watch-list"))
    assert (found["matched-watched.txt"], found["matched-innocent.txt"]) == (1000, 0)
    assert found["false-alarms.txt"] > 0
    assert found["matched-strangers.txt"] < 500
    assert found["watch.kl"] < 2 * found["plain.kl"]
