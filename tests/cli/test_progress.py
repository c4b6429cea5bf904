"""The progress bar, and cancelling a build."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import TIMEOUT, read_to_end

SIGNALS = [signal.SIGINT, signal.SIGTERM]


@contextmanager
def on_terminal(keyless, *arguments, columns=80):
    """A build of t.kl, and the descriptor from which its standard error is read."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = keyless.command(["build", *arguments, "-o", "t.kl"])
    with subprocess.Popen(command, cwd=keyless.folder, stdin=subprocess.PIPE, stderr=terminal, bufsize=0) as process:
        os.close(terminal)
        try:
            yield process, screen
        finally:
            process.kill()
            os.close(screen)


def feed_slowly(process):
    """For longer than the bar waits before it first appears."""
    for number in range(30):
        process.stdin.write(b"%d\n" % number)
        time.sleep(0.01)


def await_handler(process):
    """Returns once the build catches SIGTERM, which it sets up after SIGINT."""
    while process.poll() is None:
        caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8"))[1]
        if int(caught, 16) >> (signal.SIGTERM - 1) & 1:
            return
        time.sleep(0.005)


def endless_keys(keyless):
    """A sparse file that takes far longer to read than any test lasts."""
    with (keyless.folder / "zeros.u64le").open("wb") as file:
        file.truncate(1 << 39)
    return ["mphf", "zeros.u64le", "--method", "bbhash", "--no-spill"]


@pytest.mark.parametrize("number", SIGNALS)
def test_the_bar_shows_phase_rate_and_time_left_until_a_signal_erases_it(keyless, number):
    with on_terminal(keyless, *endless_keys(keyless)) as (process, screen):
        assert select.select([screen], [], [], TIMEOUT)[0]
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
        shown = read_to_end(screen)
    assert re.fullmatch(r"(\rreading( +\[[#-]{20}\] +\d+%  [\d.]+[kMG]?/s  [\d:]+ left)? *)+\r +\r", shown)
    assert os.listdir(keyless.folder) == ["zeros.u64le"]


def test_the_bar_counts_a_pipe_fits_the_terminal_and_gives_way_to_the_summary(keyless):
    with on_terminal(keyless, "filter", "-", columns=20) as (process, screen):
        while not select.select([screen], [], [], 0)[0]:
            feed_slowly(process)
        process.stdin.close()
        *drawings, erasure, summary, _ = read_to_end(screen).split("\r")
    assert re.match(r"reading  \d+ rec", drawings[1])
    assert erasure.isspace()
    assert max(map(len, drawings)) == len(erasure) == 19
    assert summary.startswith("t.kl: filter of 30 text keys")


def test_there_is_no_bar_when_quiet_or_off_a_terminal(keyless):
    with on_terminal(keyless, "filter", "-", "--quiet") as (process, screen):
        feed_slowly(process)
        process.stdin.close()
        assert read_to_end(screen) == ""
    with keyless.start("build", "filter", "-", "-o", "t.kl") as process:
        feed_slowly(process)
        assert process.communicate(timeout=TIMEOUT)[1].startswith(b"t.kl: filter")


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize(
    "command", ["build map -", "build mphf - --threads 8", "build mphf fifo", "import-bbhash fifo in.txt"]
)
def test_a_signal_ends_a_wait_for_a_pipe(keyless, command, number):
    keyless.build("mphf", "a\n")
    os.mkfifo(keyless.folder / "fifo")
    before = keyless.files()
    with keyless.start(*command.split(), "-o", "t.kl") as process:
        await_handler(process)
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
        assert process.stderr.read() == b""
    assert keyless.files() == before


def test_a_named_pipe_may_get_its_writer_late(keyless):
    os.mkfifo(keyless.folder / "fifo")
    with keyless.start("build", "mphf", "fifo", "-o", "t.kl") as process:
        await_handler(process)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.1)
        keyless.write("fifo", "a\nb\n")
        assert process.wait(TIMEOUT) == 0
    assert keyless.info()["keys"] == 2
