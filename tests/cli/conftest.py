"""Runs the program that the environment variable KEYLESS names, in a folder of each test's own."""

import json
import os
import shutil
import subprocess
import zlib
from contextlib import suppress
from itertools import groupby

import pytest

TIMEOUT = 120  # seconds; it turns a hang into a failure


def pytest_collection_modifyitems(config, items):
    """With SAMPLE_CASES set, keeps the first case of each test, and about one in four of its others."""
    if not os.environ.get("SAMPLE_CASES"):
        return
    kept, left_out = [], []
    for _, cases in groupby(items, key=lambda item: item.nodeid.partition("[")[0]):
        first, *others = cases
        kept.append(first)
        for case in others:
            # A stride could fall in step with a parameter, so a hash picks the cases.
            (left_out if zlib.crc32(case.name.encode()) % 4 else kept).append(case)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def lines(keys):
    return "".join(f"{key}\n" for key in keys).encode()


def read_to_end(screen):
    text = b""
    with suppress(OSError):  # a terminal ends with EIO
        while piece := os.read(screen, 4096):
            text += piece
    return text.decode()


class Keyless:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def write(self, name, content):
        (self.folder / name).write_bytes(as_bytes(content))
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def command(self, arguments):
        return [self.program, *(word if isinstance(word, bytes) else str(word) for word in arguments)]

    def run(self, *arguments, status=0, pipe=b"", env=None, **options):
        options.setdefault("stdout", subprocess.PIPE)
        if "stdin" not in options:
            options["input"] = as_bytes(pipe)
        result = subprocess.run(
            self.command(arguments),
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stderr=subprocess.PIPE,
            timeout=TIMEOUT,
            check=False,
            **options,
        )
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        assert "Sanitizer" not in result.stderr
        return result

    def start(self, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(self.command(arguments), cwd=self.folder, bufsize=0, **pipes)

    def build(self, kind, content, *arguments, name="in.txt", **options):
        """Builds t.kl from a file with this content, and returns its bytes."""
        self.run("build", kind, self.write(name, content), "-o", "t.kl", *arguments, **options)
        return self.read("t.kl")

    def get(self, *arguments, **options):
        """The lines that t.kl answers with."""
        *lines, rest = self.run("get", "t.kl", *arguments, **options).stdout.decode().split("\n")
        assert rest == ""
        return lines

    def info(self):
        return json.loads(self.run("info", "t.kl", "--json").stdout)

    def refusal(self, *arguments, **options):
        """The one-line message of a command that must fail and leave every file as it was."""
        before = self.files()
        message = self.run(*arguments, status=2, **options).stderr
        assert self.files() == before
        assert message.startswith("keyless: ")
        assert message.count("\n") == 1
        return message


@pytest.fixture
def keyless(tmp_path):
    program = shutil.which(os.environ.get("KEYLESS", ""))
    if not program:
        pytest.exit("set KEYLESS to the path of the keyless program", returncode=2)
    return Keyless(os.path.abspath(program), tmp_path)


@pytest.fixture(scope="session")
def many_keys():
    """Enough to fill many chunks, with lengths that put line ends at every offset of a vector."""
    return [f"key-{number}" + "é" * (number % 11) for number in range(60_000)]
