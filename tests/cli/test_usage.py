"""Help, and mistakes on the command line."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text(encoding="utf-8") for page in ["command-line.md", "input.md"])


def test_version_and_overview(keyless):
    assert re.fullmatch(rb"keyless \d+\.\d+\.\d+\n", keyless.run("--version").stdout)
    assert keyless.run("--help").stdout.decode() == keyless.run(status=2).stderr


@pytest.mark.parametrize("command", ["build", "get", "select", "join", "set", "info", "verify", "import-bbhash"])
def test_every_option_in_the_help_is_in_the_manual(keyless, command):
    text = keyless.run(command, "--help").stdout.decode()
    assert text.startswith(f"Usage: keyless {command} ")
    assert f"\n  keyless {command} " in text, "no example"
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", MANUAL))
    assert keyless.run("help", command).stdout.decode() == text


@pytest.mark.parametrize("is_default", [True, False], ids=["SIGPIPE by default", "SIGPIPE ignored"])
@pytest.mark.parametrize("command", ["get t.kl a", "get t.kl", "select t.kl", "join t.kl", "info t.kl", "--help"])
def test_a_closed_pipe_ends_the_program_quietly(keyless, command, is_default):
    keyless.build("filter", "a\n")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as out:
        options = {"stdout": out, "restore_signals": is_default, "status": -signal.SIGPIPE}
        assert keyless.run(*command.split(), pipe="a\n", **options).stderr == ""


@pytest.mark.parametrize(
    "lists",
    [
        "in.txt --exclude a.txt --exclude b.txt",
        "--exclude a.txt --exclude b.txt in.txt",
        "--exclude a.txt --exclude b.txt -q in.txt /dev/null",
    ],
)
def test_inputs_may_stand_before_exclusions_or_start_after_them(keyless, lists):
    for name in "in", "a", "b":
        keyless.write(f"{name}.txt", name)
    keyless.run("build", "filter", *lists.split(), "-o", "t.kl")
    assert keyless.get("in", "a", "b", status=1) == ["1", "0", "0"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        *[(word, f'no command "{word}"; see') for word in ["frobnicate", "x", "map"]],
        *[(word, "did you mean `keyless build`?") for word in ["biuld", "buld", "BUILD", "bild map", "help biuld"]],
        *[(word, "did you mean `keyless select`?") for word in ["sel", "slect", "selcet", "sellectt"]],
        ("gte", "did you mean `keyless get`?"),
        ("import", "did you mean `keyless import-bbhash`?"),
        *[(f"--generate {name}", "--generate takes man|bash|zsh") for name in ["", "fish"]],
        *[
            (f"{start} {lists}", '"b.txt" would be an input and its keys members; give each')
            for start in ["build filter -o t.kl", "verify t.kl"]
            for excluded in ["--exclude a.txt b.txt", "--exclude=a.txt b.txt"]
            for lists in [f"in.txt {excluded}", f"{excluded} in.txt", f"{excluded} --key-type text in.txt"]
        ],
        ("get", "usage: keyless get TABLE"),
        ("get t.kl --force", "get has no option --force"),
        ("get t.kl -x", "get has no option -x"),
        ("get t.kl --missing", "--missing needs a value"),
        ("get t.kl --json --missing x", "drop --missing"),
        ("get t.kl a --input in.txt", "--input"),
        ("get t.kl --key-type int", "keys of type text"),
        ("get t.kl --format u64le", "holds keys of type int"),
        ("join t.kl --as ''", "--as takes"),
        ("join t.kl --header --no-header", "--no-header"),
        *[(f"build map in.txt -o t.kl --key-type {name}", "--key-type takes") for name in ["hex:3", "hex:", "kmer:65"]],
        ("get absent.kl a", "absent.kl"),
        ("verify absent.kl", "absent.kl"),
        ("info t.kl t.kl", "one table"),
        ("build map in.txt", "-o TABLE"),
        ("build map in.txt -o -", "standard output"),
        ("build map in.txt -o absent/t.kl", "absent/t.kl: cannot write"),
        ("build map -o t.kl", "too few arguments"),
        ("build in.txt in.txt -o t.kl", "keyless build map"),
        ("build map in.txt absent -o t.kl", "absent: cannot read"),
        ("build map . -o t.kl", "is a directory"),
        ("build map - - -o t.kl", "only once"),
        ("build map in.txt -o t.kl --method best", "--method takes auto|sweep|"),
        ("build map in.txt -o t.kl --method sweep", "sweep"),
        ("build map in.txt -o t.kl --format lines", "--row-numbers"),
        ("build map in.txt -o t.kl --row-numbers --value 2", "use one of them"),
        ("build map in.txt -o t.kl --value-type text --on-duplicate sum", "numeric values"),
        ("build mphf in.txt -o t.kl --row-numbers", "for a map"),
        ("build mphf in.txt -o t.kl --format tsv", "choose with --key"),
        *[(f"build map in.txt -o t.kl --fp-rate {rate}", "2^-64 to 1") for rate in ["0", "2", "nan", "2^-65", "2^1"]],
        ("build filter in.txt --key 1 -o t.kl --fp-rate 1", "lower rate"),
        *[(f"build {kind} in.txt -o t.kl --exclude in.txt", "--exclude is for a filter") for kind in ["map", "mphf"]],
        ("build filter in.txt -o t.kl --exclude absent", "absent: cannot read"),
        ("build filter in.txt -o t.kl --exclude ''", "--exclude takes a file name"),
        ("build filter - -o t.kl --exclude -", "only once"),
        ("build filter in.txt -o t.kl --exclude - --no-spill", "standard input: can be read only once"),
        ("build filter in.txt --key 1 -o t.kl --exclude - --method ribbon", "with exclusions"),
        ("build filter in.txt --key 1 -o t.kl --method cascade", "cascade cannot build"),
        *[(f"build map in.txt -o t.kl --mutable --method {m}", "a mutable map") for m in ["entropy", "cascade"]],
        ("build map in.txt -o t.kl --method best", "|entropy|cascade"),
        ("verify t.kl --exclude in.txt", "built without --exclude"),
        ("build filter in.txt -o t.kl --mutable", "--mutable is for a map"),
        ("build map in.txt -o t.kl --mutable --value-type text", "uint, int or float"),
        ("build map in.txt -o t.kl --mutable --fp-rate 1", "lower rate"),
        ("build map in.txt -o t.kl --mutable --method ribbon", "cannot build a mutable map"),
        ("build map in.txt -o t.kl --mutable --value-type float --value-bits 32", "cannot be narrowed"),
        ("build map in.txt -o t.kl --value-bits 8", "needs --mutable"),
        *[(f"build map in.txt -o t.kl --mutable --value-bits {bits}", "1 to 64") for bits in [0, 65]],
        *[(f"build mphf in.txt -o t.kl --gamma {gamma}", "1 to 1000") for gamma in ["0", "0.99", "1001", "nan", "x"]],
        *[(f"build mphf in.txt -o t.kl --rank-interval {bits}", "power of two") for bits in [0, 32, 100, 2**17]],
        *[(f"build mphf in.txt -o t.kl --levels {levels}", "1 to 64") for levels in [0, 65]],
        *[
            (f"build mphf in.txt -o t.kl --{name} 64", "--method bbhash")
            for name in ["gamma", "rank-interval", "levels"]
        ],
        ("build map in.txt -o t.kl --method bbhash", "bbhash cannot build"),
        *[(f"build map in.txt -o t.kl --memory {size}", "512M") for size in ["0", "-1G", "G", "4X", "4GG", "9999999T"]],
        *[(f"build map in.txt -o t.kl --memory {size}", "at least 32M") for size in ["512", "31.9M", "1024k"]],
        ("build map - -o t.kl --no-spill", "standard input: can be read only once"),
        ("import-bbhash in.txt -o t.kl", "usage: keyless import-bbhash FILE KEYS"),
        ("import-bbhash absent in.txt -o t.kl", "absent: cannot read"),
        ("import-bbhash - - -o t.kl", "both as the BBHash file and as its keys"),
        ("set t.kl", "KEY VALUE"),
        ("set t.kl a", "KEY VALUE"),
        ("set t.kl a 1 b 2", "KEY VALUE"),
        ("set t.kl a 1 --input in.txt", "--input"),
        ("set t.kl a 1", "--mutable"),
        ("set absent.kl a 1", "absent.kl"),
        ("set in.txt a 1", "in.txt"),
        ("set /dev/null a 1", "not a regular file"),
        ("select in.txt t.kl", "in.txt"),
        ("build map in.txt -o t.kl --key 0", "from 1"),
        ("build map in.txt -o t.kl --seed -1", "--seed takes"),
        ("build map in.txt -o t.kl --threads many", "--threads takes"),
        ("build map in.txt -o t.kl --delimiter ab", "--delimiter takes"),
    ],
)
def test_a_mistake_is_named(keyless, command, message):
    keyless.build("map", "a\t1\n")
    assert message in keyless.refusal(*shlex.split(command))
