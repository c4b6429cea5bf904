"""Every code block of every page runs, or is listed here with the reason why not.

A page's blocks run in order, in one folder that starts with the sample files.
"""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest
from mpi.conftest import SETTINGS, TIMEOUT

from .pages import PAGES, ROOT, blocks
from .samples import write_samples

# A page, a pattern for the start of a block, and the reason.
NOT_RUN = [
    ("README.md", r"make demo", "make test is what runs this, and examples/CMakeLists.txt tests the demo"),
    ("docs/c.md", r"cmake -S", "it installs on the system; tests/install does the same in a folder of its own"),
    ("docs/command-line.md", r"keyless build map\|filter\|mphf", "a synopsis"),
    ("docs/architecture.md", r"flowchart ", "a diagram"),
    ("docs/format.md", r".* = |bit mulhi", "formulas, which the reader in tests/format follows"),
    ("docs/spark.md", r"import keyless\.spark", "tests/spark runs it, in the Spark session that it has"),
    ("docs/clusters.md", r"spark-submit ", "it needs a YARN cluster, and has no option of keyless"),
    ("bench/README.md", r"bench/run|build-bench/", "benchmarks take minutes to hours"),
    ("bench/README.md", r"from collections", "a row, which only bench/run can import"),
]

SECONDS = re.compile(r"[\d.]+ s\b")
SUMMARY = re.compile(r"\S+: (mutable )?(map|filter|mphf) of \d|\d+ ranks?, \d+ bytes sent")


def is_listed(block, entry):
    page, start, _ = entry
    return block.page == page and re.match(start, block.code.lstrip())


def examples(page):
    return [block for block in blocks(page) if not any(is_listed(block, entry) for entry in NOT_RUN)]


class User:
    """Follows a page. There is a method for each language."""

    def __init__(self, folder):
        self.folder = folder
        programs = [str(Path(os.environ[name]).parent) for name in ("KEYLESS", "KEYLESS_MPI", "MPIEXEC")]
        # As in tests/mpi, ranks stay on this machine. It counts as two nodes, however many cores it has.
        mpi = {**SETTINGS, "orte_set_default_slots": "2", "rmaps_base_oversubscribe": "1"}
        self.environment = {
            **os.environ,
            **{f"OMPI_MCA_{name}": value for name, value in mpi.items()},
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "PATH": os.pathsep.join([*programs, os.environ["PATH"]]),
            "TMPDIR": str(folder),
        }

    def run(self, *command, may_fail=False):
        """What a terminal would show."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        result = subprocess.run(command, cwd=self.folder, env=self.environment, text=True, timeout=TIMEOUT, **streams)
        assert may_fail or result.returncode == 0, f"{command[-1]}\n{result.stdout}"
        return result.stdout

    def console(self, code):
        """Each command prints the lines below it, and succeeds unless they hold a message.

        A page may leave out a build's summary, and the times in one are not compared."""
        before, *steps = re.split(r"^\$ ", code, flags=re.MULTILINE)
        assert before == ""
        for step in steps:
            command, _, text = step.partition("\n")
            output = self.run("bash", "-o", "pipefail", "-c", command, may_fail="keyless: " in text)
            shown, printed = (SECONDS.sub("some s", each).splitlines() for each in (text, output))
            assert [line for line in printed if line in shown or not SUMMARY.match(line)] == shown, command

    def sh(self, code):
        self.run("bash", "-eu", "-o", "pipefail", "-c", code)

    def python(self, code):
        assert self.run(sys.executable, "-W", "error", "-c", code) == ""

    def c(self, code):
        """The program stays as ./example, for a console block to show its output."""
        (self.folder / "example.c").write_text(code, encoding="utf-8")
        flags = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
        self.run(os.environ["CC"], *flags, "example.c", os.environ["LIBKEYLESS"], "-pthread", "-lm", "-o", "example")
        self.run("./example")


LANGUAGES = {"console": User.console, "sh": User.sh, "python": User.python, "c": User.c}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_every_example_runs_as_shown(page, tmp_path):
    write_samples(tmp_path)
    user = User(tmp_path)
    for language, group in groupby(examples(page), lambda block: block.language):
        codes = [block.code for block in group]
        assert language in LANGUAGES, f"fence this as one of {list(LANGUAGES)}, or add it to NOT_RUN:\n{codes[0]}"
        # A Python block may use the names of those before it.
        for code in ["".join(codes)] if language == "python" else codes:
            LANGUAGES[language](user, code)


def test_every_exception_is_still_needed():
    assert [entry for entry in NOT_RUN if not any(is_listed(block, entry) for block in blocks(entry[0]))] == []
