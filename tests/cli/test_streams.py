"""Compressed and encoded inputs give the plain file's table, or an error that says where and what to do."""

import array
import fcntl
import gzip
import io
import os
import random
import select
import signal
import struct
import subprocess
import tarfile
import termios
import zlib

import pytest
from conftest import TIMEOUT, lines
from test_memory import build_within

ROWS = "ada\t36\nalan\t41\n"
BGZIP_END = 28  # the size of its closing block


def through(*command):
    return lambda data: subprocess.check_output(command, input=data)


def in_parts(pack, data):
    """Packs each part by itself. The cuts fall inside lines, and one part is empty."""
    cuts = [0, 1, 1, len(data) // 3, len(data)]
    return b"".join(pack(data[start:end]) for start, end in zip(cuts, cuts[1:], strict=False))


def skippable(size):
    return struct.pack("<II", 0x184D2A50 + size % 16, size) + bytes(size)


def gz(data):
    return gzip.compress(data, 1, mtime=0)


def with_extra_field(data):
    """Three members, so that a field spans two reads."""

    def pack(part):
        member = gz(part)
        return member[:3] + b"\4" + member[4:10] + b"\xff\xff" + b"x" * 0xFFFF + member[10:]

    return pack(b"") + pack(b"") + pack(data)


zstd = through("zstd", "-q")
bgzip = through("bgzip")
PACKERS = {
    "gzip": gz,
    "gzip members": lambda data: in_parts(gz, data),
    "gzip with zero padding": lambda data: in_parts(lambda part: gz(part) + bytes(700), data),
    "gzip with the longest extra field": with_extra_field,
    "bgzip": bgzip,
    "zstd": zstd,
    "zstd of known size": lambda data: through("zstd", "-q", "--no-check", f"--stream-size={len(data)}")(data),
    "zstd frames": lambda data: in_parts(lambda part: skippable(len(part)) + zstd(part), data) + skippable(0),
}


@pytest.fixture(scope="module")
def rows(many_keys):
    return "".join(f"{key}\t{number}\n" for number, key in enumerate(many_keys[:30_000]))


def refusal(keyless, content, *arguments):
    return keyless.refusal("build", "map", keyless.write("in", content), "-o", "t.kl", *arguments)


def write_and_await_reading(process, data):
    process.stdin.write(data)
    unread = array.array("i", [1])
    while unread[0] and process.poll() is None:
        fcntl.ioctl(process.stdin, termios.FIONREAD, unread)
        os.sched_yield()


def next_answer(process):
    assert select.select([process.stdout], [], [], TIMEOUT)[0]
    return process.stdout.readline()


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed_files_and_pipes_give_the_plain_table(keyless, rows, packer):
    expected, packed = keyless.build("map", rows), PACKERS[packer](rows.encode())
    assert keyless.build("map", packed, "--threads", 4) == expected
    keyless.run("build", "map", "-", "-o", "t.kl", pipe=packed)
    assert keyless.read("t.kl") == expected
    keyless.run("verify", "t.kl", "in.txt", "in.txt")
    assert keyless.get(pipe=PACKERS[packer](b"")) == []


@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gz), (".BGZ", bgzip), (".zst", zstd)])
def test_the_extension_under_the_compression_chooses_the_format(keyless, suffix, pack):
    assert keyless.build("mphf", pack(b"a\t\nb\t\n"), name="in.tsv" + suffix) == keyless.build("mphf", "a\nb\n")
    numbers = struct.pack("<3Q", 1, 2, 3)
    expected = keyless.build("mphf", numbers, name="in.u64le")
    assert keyless.build("mphf", pack(numbers), name="in.u64le" + suffix) == expected
    assert keyless.get("--format", "u64le", pipe=pack(numbers)) == keyless.get(1, 2, 3)


@pytest.mark.parametrize("key", [0x088B1F, 0xFD2FB528, 0x184D2A50, 0xFEFF])
def test_a_binary_key_may_look_like_a_magic(keyless, key):
    keyless.build("map", struct.pack("<2Q", key, 7), name="in.u64le")
    assert keyless.get(key) == ["7"]


@pytest.mark.parametrize("key", [b"(", b"P", b"P*M", b"\x1f\x8b", b"\xff", b"\xef\xbb"])
def test_an_input_may_be_the_start_of_a_magic(keyless, key):
    keyless.build("map", key, "--row-numbers", "--key-type", "bytes")
    assert keyless.get(key) == ["0"]


@pytest.mark.parametrize("pack", [gz, zstd])
def test_a_cut_at_any_byte_is_an_error(keyless, pack):
    member = pack(ROWS.encode())
    for size in [*range(4, len(member)), *range(len(member) + 1, len(member) + 6)]:
        assert "data is cut short" in refusal(keyless, (member * 2)[:size])


@pytest.mark.parametrize("pack", [gz, bgzip, zstd])
def test_a_cut_names_its_line_and_the_records_before_are_answered(keyless, rows, pack):
    keyless.build("map", rows)
    packed = pack(rows.encode())
    result = keyless.run("get", "t.kl", "--key", 1, pipe=packed[: len(packed) * 3 // 4], status=2)
    count = result.stdout.count(b"\n")
    assert count > 10_000
    assert result.stdout == lines(range(count))
    assert f"standard input:{count + 1}: " in result.stderr


@pytest.mark.parametrize("pack", [gz, zstd])
def test_a_flipped_bit_never_gives_another_table(keyless, rows, pack):
    packed, chance = pack(rows.encode()), random.Random(1)
    for _ in range(10):
        damaged = bytearray(packed)
        damaged[chance.randrange(16, len(packed))] ^= 1 << chance.randrange(8)
        assert refusal(keyless, bytes(damaged)).startswith("keyless: in:")


def test_all_records_before_an_invalid_block_are_answered(keyless, rows):
    keyless.build("map", rows)
    # The last member's text lies across the end of the first 128 KiB.
    text = rows[: rows.index("\n", 140_000) + 1].encode()
    count, packer = text.count(b"\n"), zlib.compressobj(wbits=31)
    packed = gz(text[:120_000]) + packer.compress(text[120_000:]) + packer.flush(zlib.Z_SYNC_FLUSH) + b"\7" * 20
    result = keyless.run("get", "t.kl", "--key", 1, pipe=packed, status=2)
    assert result.stdout == lines(range(count))
    assert f"standard input:{count + 1}: the gzip data is corrupt" in result.stderr


def tar(data):
    archive, member = io.BytesIO(), tarfile.TarInfo("rows.tsv")
    member.size = len(data)
    with tarfile.open(fileobj=archive, mode="w") as writer:
        writer.addfile(member, io.BytesIO(data))
    return archive.getvalue()


FAULTS = {
    "text after gzip": (lambda data: gz(data) + b"bob\t1\n", [], "in:3: other bytes follow the gzip data"),
    "zeros after zstd": (lambda data: zstd(data) + bytes(8), [], "in:3: other bytes follow the zstd data"),
    "gzip checksum": (lambda data: gz(data)[:-8] + bytes(8), [], "in:3: the gzip data is corrupt"),
    "zstd checksum": (lambda data: zstd(data)[:-4] + bytes(4), [], "in:3: the zstd data is corrupt"),
    "bgzip cut between blocks": (lambda data: bgzip(data)[:-BGZIP_END], [], "in:3: the bgzip data is cut short"),
    "cut skippable frame": (lambda data: zstd(data) + skippable(9)[:-1], [], "in:3: the zstd data is cut short"),
    "large window": (through("zstd", "-q", "--long=22"), ["--memory", "32M"], "2 MiB that this much memory allows"),
    "compressed twice": (lambda data: gz(gz(data)), [], "in: is compressed twice"),
    "tar": (lambda data: gz(tar(data)), [], "in: is a tar archive"),
    "unnamed encoding": (lambda data: data + b"caf\xe9\t1\n", [], "--encoding windows-1252"),
    "wrong encoding": (
        lambda data: data + b"\x81\t1\n",
        ["--encoding", "cp1252"],
        "in:3: the text is not valid cp1252",
    ),
    "lone surrogate": (lambda _: ROWS.encode("utf-16") + b"\0\xdca\0", [], "in:3: the text is not valid UTF-16LE"),
    "half a character": (lambda _: ROWS.encode("utf-16") + b"a", [], "in:3: the input ends inside a character"),
    "unknown encoding": (bytes, ["--encoding", "klingon"], "`iconv -l`"),
    "lossy encoding": (bytes, ["--encoding", "UTF-8//IGNORE"], "`iconv -l`"),
    "encoded binary": (bytes, ["--encoding", "latin1", "--format", "u64le"], "drop --encoding"),
    "mixed line ends": (lambda _: b"a\t1\r" * 20_000 + b"b\t1\n", [], "in:20001: has a line feed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_stream_is_explained(keyless, fault):
    spoil, arguments, expected = FAULTS[fault]
    assert expected in refusal(keyless, spoil(ROWS.encode()), *arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_honoured_and_overrules_the_option(keyless, rows, encoding):
    text = rows.replace("key-", "key\U0001f511")
    marked = ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)
    expected = keyless.build("map", text)
    assert keyless.build("map", marked) == expected
    keyless.run("build", "map", "-", "-o", "t.kl", "--encoding", "latin1", pipe=gz(marked))
    assert keyless.read("t.kl") == expected
    assert keyless.build("map", marked, "--key-type", "bytes") == keyless.build("map", text, "--key-type", "bytes")


# The converter for windows-1255 holds each letter back, in case a vowel mark follows.
@pytest.mark.parametrize(
    ("encoding", "word"), [("windows-1252", "€é"), ("UTF-16BE", "é"), ("shift_jis", "表示"), ("windows-1255", "שלום")]
)
def test_a_named_encoding_gives_the_utf8_table(keyless, encoding, word):
    text = "\n".join(f"{number}{word}" for number in range(30_000))
    assert keyless.build("filter", text.encode(encoding), "--encoding", encoding) == keyless.build("filter", text)
    assert keyless.run("select", "t.kl", "--encoding", encoding, pipe=text.encode(encoding)).stdout == lines([text])


@pytest.mark.parametrize("save", [str.encode, lambda text: zstd(text.encode("utf-16"))])
def test_carriage_returns_alone_end_lines(keyless, rows, save):
    for clean in rows, ROWS, ROWS[:-1], "a\t1\n":
        assert keyless.build("map", save(clean.replace("\n", "\r"))) == keyless.build("map", clean)
    assert "in:30001: " in refusal(keyless, save(rows.replace("\n", "\r") + "bob\r"))


def test_a_stray_line_feed_among_carriage_returns_is_named(keyless):
    assert "has a line feed" in refusal(keyless, b"a\t1\rb\t2\rc\t3\n")


def test_a_carriage_return_inside_a_line_stays(keyless):
    keyless.build("map", "a\rb\nc\nd\re", "--row-numbers")
    assert keyless.get("a\rb", "c", "d\re", "a", status=1) == ["0", "1", "2", ""]


def gzip_dialogue(questions):
    packer = zlib.compressobj(wbits=31)
    parts = [packer.compress(question.encode()) + packer.flush(zlib.Z_SYNC_FLUSH) for question in questions]
    return parts, packer.flush()


@pytest.mark.parametrize(
    "dialogue",
    [
        gzip_dialogue,
        lambda questions: ([zstd(question.encode()) for question in questions], b""),
        lambda questions: ([questions[0].encode("utf-16"), questions[1].encode("utf-16-le")], b""),
        lambda questions: ([question.encode() for question in questions], b""),
    ],
)
def test_a_pipe_that_comes_byte_by_byte_is_answered_line_by_line(keyless, dialogue):
    keyless.build("map", "P\t1\n\U0001f511\t2\n")
    parts, ending = dialogue(["P\n", "\U0001f511\r\n"])
    with keyless.start("get", "t.kl") as process:
        for part, answer in zip(parts, [b"1\n", b"2\n"], strict=True):
            for byte in part:
                write_and_await_reading(process, bytes([byte]))
            assert next_answer(process) == answer
        assert process.communicate(ending, TIMEOUT) == (b"", b"")
        assert process.returncode == 0


def test_a_build_that_waits_inside_a_member_can_be_cancelled(keyless, rows):
    with keyless.start("build", "map", "-", "-o", "t.kl") as process:
        write_and_await_reading(process, gz(rows.encode())[:-100])
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert not keyless.files()


def test_a_second_reading_finds_the_lines_of_a_repeat(keyless, rows):
    message = refusal(keyless, zstd((rows + "key-0\t1\n").encode("utf-16")))
    assert 'in:30001: key "key-0" has two values (first on line 1)' in message


def test_the_largest_window_stays_within_the_cap(keyless):
    keys = array.array("Q", range(3 * 10**6)).tobytes()
    expected = keyless.build("mphf", keys, name="in.u64le")
    name = keyless.write("in.u64le.zst", through("zstd", "-q", "-1", "--long=21")(keys))
    build_within(keyless, 32, "mphf", name, "--no-spill")
    assert keyless.read("t.kl") == expected
