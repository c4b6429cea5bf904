"""The output files and the summary of `get`, `select` and `join`."""

import gzip
import os
import pty
import random
import resource
import signal
import subprocess

import pytest
from conftest import TIMEOUT, lines, read_to_end

COMMANDS = ["get t.kl --input", "select t.kl", "join t.kl"]
UNPACKERS = {"out.txt": ["cat"], "out.txt.gz": ["gzip", "-dc"], "out.txt.zst": ["zstd", "-dc"]}
every_command = pytest.mark.parametrize("command", [command.split() for command in COMMANDS], ids=COMMANDS)


def unpacked(keyless, name):
    return subprocess.check_output([*UNPACKERS[name], name], cwd=keyless.folder)


@pytest.fixture
def names(keyless):
    keyless.build("filter", "ada\nalan\n")
    return keyless


@every_command
def test_a_file_holds_what_standard_output_would(keyless, many_keys, command):
    keyless.build("filter", lines(many_keys[::2]))
    arguments = [*command, keyless.write("all.txt", lines(["name", *many_keys])), "--header", "--threads", 3]
    printed = keyless.run(*arguments, "-o", "-").stdout
    for name in UNPACKERS:
        assert keyless.run(*arguments, "-o", name).stdout == b""
        assert unpacked(keyless, name) == printed
    assert max(len(keyless.read("out.txt.gz")), len(keyless.read("out.txt.zst"))) < len(printed) / 2


@pytest.mark.parametrize("name", UNPACKERS)
def test_an_empty_result_and_the_answers_to_arguments_make_valid_files(names, name):
    names.run("select", "t.kl", "-o", name, pipe="bob\n")
    assert unpacked(names, name) == b""
    names.run("get", "t.kl", "ada", "bob", "-o", name, status=1)
    assert unpacked(names, name) == b"1\n0\n"


@pytest.mark.parametrize("name", UNPACKERS)
def test_sequences_of_any_length_are_selected_into_a_file(keyless, name):
    chance = random.Random(1)
    mark = "GATTACAGGCTTAACCGGATC"
    keyless.build("filter", mark, "--key-type", "kmer:21")
    sizes = [*chance.choices([30, 150], k=1500), 100_000, 100_000, 40, 40]
    bodies = ["".join(chance.choices("ACGT", k=size)) for size in sizes]
    records = [f">r{number}\n{body}{mark * (number % 2)}\n" for number, body in enumerate(bodies)]
    keyless.run("select", "t.kl", keyless.write("a.fa", "".join(records)), "-o", name, "--threads", 3)
    assert unpacked(keyless, name).decode() == "".join(records[1::2])


@every_command
@pytest.mark.parametrize("has_old_file", [False, True])
def test_a_bad_record_or_a_full_disk_leaves_no_partial_file(names, command, has_old_file):
    if has_old_file:
        names.write("out.txt", "old")
    assert "bad.txt:3" in names.refusal(*command, names.write("bad.txt", b"ada\nalan\n\xff\n"), "-o", "out.txt")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3, 3))}
    assert "out.txt: cannot write" in names.refusal(*command, "in.txt", "-o", "out.txt", **limit)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_partial_file(names, number):
    before = names.files()
    with names.start("select", "t.kl", "-o", "out.txt") as process:
        for _ in range(100):  # far more than a pipe holds, so some has been answered
            process.stdin.write(b"ada\n" * 1000)
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert names.files() == before


@every_command
@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("./in.txt", "both an input and the output"),
        ("./t.kl", "both the table and the output"),
        ("other.kl", "is a keyless table"),
        ("out.xz", "name a .gz or .zst file"),
        ("absent/out.txt", "absent/out.txt: cannot write"),
        (".", "Is a directory"),
    ],
)
def test_a_mistaken_output_is_refused(names, command, output, message):
    names.write("other.kl", names.read("t.kl"))
    assert message in names.refusal(*command, "in.txt", "-o", output)


@every_command
@pytest.mark.parametrize("name", ["in.txt", "t.kl"])
def test_standard_output_is_not_appended_to_an_input_or_the_table(names, command, name):
    with (names.folder / name).open("ab") as same:
        assert "and the output" in names.refusal(*command, "in.txt", stdout=same)


def test_a_replaced_file_keeps_its_permissions_and_links(names):
    private = names.folder / names.write("private.txt", "old")
    private.chmod(0o640)
    (names.folder / "link").symlink_to(private.name)
    names.run("select", "t.kl", "in.txt", "-o", "link")
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"ada\nalan\n", 0o640)


def test_a_link_to_a_file_that_does_not_exist_yet_is_followed(names):
    (names.folder / "link").symlink_to("new.txt")
    names.run("select", "t.kl", "in.txt", "-o", "link")
    assert names.read("new.txt") == b"ada\nalan\n"


def test_a_pipe_and_standard_output_are_written_directly(names):
    reader, writer = os.pipe()
    with open(reader, "rb") as received:
        with open(writer, "wb"):
            names.run("select", "t.kl", "in.txt", "-o", f"/dev/fd/{writer}", pass_fds=[writer])
        assert received.read() == b"ada\nalan\n"
    with (names.folder / names.write("log.txt", "old\n")).open("ab") as log:
        names.run("select", "t.kl", "in.txt", "-o", "/dev/stdout", stdout=log)
    assert names.read("log.txt") == b"old\nada\nalan\n"


def shown_on_terminal(keyless, *arguments):
    screen, terminal = pty.openpty()
    with open(screen, "rb"):
        with open(terminal, "wb") as errors:
            streams = {"stdout": subprocess.DEVNULL, "stderr": errors}
            subprocess.run(keyless.command(arguments), cwd=keyless.folder, timeout=TIMEOUT, check=True, **streams)
        return read_to_end(screen)


@every_command
def test_only_a_terminal_gets_a_summary_and_quiet_silences_it(names, command):
    arguments = [*command, names.write("all.txt", "ada\nbob\nalan\n")]
    assert shown_on_terminal(names, *arguments) == "3 records read, 2 matched, 0 skipped\r\n"
    assert shown_on_terminal(names, *arguments, "-q") == ""
    assert names.run(*arguments).stderr == ""


def test_the_summary_counts_sequences_for_select_and_kmers_for_get(keyless):
    keyless.build("filter", "AAA\n", "--key-type", "kmer:3")
    keyless.write("a.fa", ">a\nAAAAC\n>b\nCCC\n>c\nTTT\n")
    assert shown_on_terminal(keyless, "select", "t.kl", "a.fa").startswith("3 records read, 2 matched")
    assert shown_on_terminal(keyless, "get", "t.kl", "--input", "a.fa").startswith("5 records read, 3 matched")
    assert shown_on_terminal(keyless, "get", "t.kl", "AAA") == ""


def test_text_that_does_not_shrink_is_compressed_whole(keyless):
    chance = random.Random(1)
    rows = b"".join(b"k" + chance.randbytes(size).translate(None, b"\0\r\n") + b"\n" for size in [1, 70_000, 900_000])
    keyless.build("filter", rows, "--format", "lines", "--key-type", "bytes")
    keyless.run("select", "t.kl", "in.txt", "--format", "lines", "-o", "out.gz")
    assert gzip.decompress(keyless.read("out.gz")) == rows
