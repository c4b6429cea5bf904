"""The man page, and completion in real shells."""

import os
import pty
import re
import subprocess

import pytest
from conftest import TIMEOUT


@pytest.mark.parametrize("device", ["utf8", "ps"])
def test_the_man_page_renders_without_warnings(keyless, device):
    page = keyless.run("--generate", "man").stdout
    result = subprocess.run(["groff", "-man", "-ww", "-z", f"-T{device}"], input=page, capture_output=True, check=True)
    assert result.stderr == b""


def test_the_man_page_has_every_option_and_examples_that_can_be_pasted(keyless):
    page = keyless.run("--generate", "man").stdout
    text = subprocess.check_output(["groff", "-man", "-Tutf8", "-P-cbou"], input=page).decode()
    commands = re.findall(r"^  keyless ([a-z][a-z-]+) ", keyless.run("--help").stdout.decode(), re.MULTILINE)
    assert {"build", "import-bbhash"} <= set(commands)
    for command in commands:
        for line in keyless.run(command, "--help").stdout.decode().splitlines():
            if line.startswith("  "):
                assert " ".join(line.split()) in " ".join(text.split())


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source _keyless"),
    "zsh": (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}

# What is typed before a tab, and the words that the line then has.
COMPLETIONS = {
    "bu": "build",
    "imp": "import-bbhash",
    "--vers": "--version",
    "--generate z": "--generate zsh",
    "build fi": "build filter",
    "build --quiet mp": "build --quiet mphf",
    "build map fi": "build map first.tsv",
    "build map --on-d": "build map --on-duplicate",
    "build map --on-duplicate fi": "build map --on-duplicate first",
    "build map --method=rib": "build map --method=ribbon",
    "build map --key-type by": "build map --key-type bytes",
    "build map --format u": "build map --format u64le",
    "build map --key-type km": "build map --key-type kmer:",
    "build map -o tw": "build map -o two words.kl",
    "build map --tmpdir f": "build map --tmpdir folder",
    "build map --seed fi": "build map --seed fi",
    "build filter --exclude=fi": "build filter --exclude=first.tsv",
    "jo": "join",
    "up": "update",
    "update t.kl --remove fi": "update t.kl --remove first.tsv",
    "join t.kl -o tw": "join t.kl -o two words.kl",
    "get tw": "get two words.kl",
    "get t.kl --wi": "get t.kl --with-key",
    "info t.kl --wi": "info t.kl --wi",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes_commands_options_and_values(keyless, shell):
    command, setup = SHELLS[shell]
    keyless.write("_keyless", keyless.run("--generate", shell).stdout)
    keyless.write("setup", setup + '\nkeyless() { echo "$*" >>lines; }\n')
    keyless.write("first.tsv", "")
    keyless.write("two words.kl", "")
    (keyless.folder / "folder").mkdir()
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write("".join(["source ./setup\n", *(f"keyless {each}\t\n" for each in COMPLETIONS), "exit\n"]).encode())
        environment = {"PATH": os.environ["PATH"], "HOME": str(keyless.folder), "TERM": "dumb"}
        subprocess.run(
            command, stdin=stdin, cwd=keyless.folder, env=environment, start_new_session=True, timeout=TIMEOUT
        )
    # The shells differ in whether a folder keeps its slash, and an option gets an equals sign.
    assert [line.rstrip("/=") for line in keyless.read("lines").decode().splitlines()] == list(COMPLETIONS.values())
