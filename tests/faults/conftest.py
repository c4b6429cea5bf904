"""Runs FAULTY_KEYLESS, a copy of the program whose calls to the system go wrong as the variable FAULT says."""

import os
import subprocess
import tempfile
from collections import Counter

import pytest
from cli.conftest import TIMEOUT, Keyless

# What the system lacks, as in injector.h.
NO_NAMELESS_FILES, NO_PROC, NO_LOCKS = 1, 2, 4

runs_with_a_fault = Counter()


class Faulty(Keyless):
    def start_with(self, arguments, kind="nothing", nth=1, persists=False, lacks=0, log=0):
        return subprocess.Popen(
            self.command(arguments),
            cwd=self.folder,
            env={**os.environ, "FAULT": f"{kind} {nth} {persists:d} {lacks} {log}"},
            pass_fds=[log] if log else [],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run_with(self, arguments, kind="nothing", nth=1, persists=False, lacks=0):
        """The result also has `calls`, the lines of the injector's log."""
        with tempfile.TemporaryFile("a+") as log:
            result = finish(self.start_with(arguments, kind, nth, persists, lacks, log.fileno()))
            log.seek(0)
            result.calls = log.read().splitlines()
        if "fault" in result.calls:
            runs_with_a_fault[kind] += 1
        return result

    def restore(self, files):
        for name in self.files():
            (self.folder / name).unlink()
        for name, content in files.items():
            self.write(name, content)


def finish(process):
    try:
        output, errors = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors.decode())


def rows(count, value=0, separator="\t"):
    return "".join(f"key{number}{separator}{number + value}\n" for number in range(count)).encode()


@pytest.fixture
def keyless(tmp_path):
    """Its folder holds t.kl, a mutable map of in.tsv, and other values in new.tsv."""
    program = Faulty(os.path.abspath(os.environ["FAULTY_KEYLESS"]), tmp_path)
    program.build("map", rows(200), "--mutable", name="in.tsv")
    program.write("new.tsv", rows(200, 1))
    return program


def pytest_terminal_summary(terminalreporter):
    for kind, count in runs_with_a_fault.items():
        terminalreporter.write_line(f"{kind}: {count} runs with a fault")
