"""Runs KEYLESS_MPI under Open MPI's MPIEXEC, on this machine alone, and compares it with the program KEYLESS."""

import os
import re
import subprocess

import pytest

TIMEOUT = 120  # seconds; it turns a hang into a failure
SETTINGS = {
    "pml": "ob1",
    "btl": "self,vader",
    "plm": "isolated",
    "oob_tcp_if_include": "lo",
    "btl_tcp_if_include": "lo",
    "mpi_yield_when_idle": "1",
    "odls_base_sigkill_timeout": "0",
}
OLD_OUTPUT = b"the old output"
# mpirun itself sometimes prints this while it ends a failed job.
LAUNCHER_WARNING = re.compile(r"^\[warn\] Epoll .*\n", re.MULTILINE)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.settings = dict(SETTINGS)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def command(self, ranks, *arguments, wrapper=()):
        launcher = [os.environ["MPIEXEC"], "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", ranks]
        settings = [word for pair in self.settings.items() for word in ("--mca", *pair)]
        return [*launcher, *settings, *wrapper, os.environ["KEYLESS_MPI"], *arguments]

    def start(self, command):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([str(word) for word in command], cwd=self.folder, text=True, **pipes)

    def run(self, command, status=0):
        """Returns standard output and standard error."""
        with self.start(command) as process:
            try:
                output, messages = process.communicate(timeout=TIMEOUT)
            finally:
                process.terminate()
        assert process.returncode == status, (output, messages)
        return output, LAUNCHER_WARNING.sub("", messages)

    def alone(self, *arguments, status=0):
        return self.run([os.environ["KEYLESS"], "build", *arguments, "-o", "alone.kl"], status)[1]

    def check_same_table(self, ranks, *arguments, wrapper=()):
        """The notes and the summary must agree too, apart from the time. Returns standard output and the steps."""
        expected = self.alone(*arguments).replace("alone.kl", "t.kl")
        output, messages = self.run(self.command(ranks, "build", *arguments, "-o", "t.kl", wrapper=wrapper))
        assert self.read("t.kl") == self.read("alone.kl")
        said, wanted = (
            [line.rpartition(", ")[0] or line for line in text.splitlines()] for text in (messages, expected)
        )
        steps = next(line for line in said if " bytes sent" in line)
        assert sorted(said) == sorted([*wanted, steps])
        return output, steps

    def refusal(self, ranks, *arguments, wrapper=()):
        """The one line of a job that must fail, and leave the folder as it was."""
        self.write("t.kl", OLD_OUTPUT)
        before = sorted(self.folder.iterdir())
        output, message = self.run(
            self.command(ranks, "build", *arguments, "-o", "t.kl", "--force", wrapper=wrapper), 2
        )
        assert (output, self.read("t.kl"), sorted(self.folder.iterdir())) == ("", OLD_OUTPUT, before)
        assert message.startswith("keyless: ")
        assert message.count("\n") == 1, message
        return message

    def check_same_refusal(self, ranks, *arguments):
        message = self.refusal(ranks, *arguments)
        assert message == self.alone(*arguments, status=2)
        return message


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)
