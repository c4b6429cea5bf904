"""Decompressing on several threads gives the results and the messages that one thread gives."""

import array
import random
import struct

import pytest
from test_memory import build_within
from test_streams import BGZIP_END, bgzip, gz, skippable, through, zstd

COUNT = 120_000


def in_frames(pack, size):
    return lambda data: b"".join(pack(data[start : start + size]) for start in range(0, len(data), size))


def sized_zstd(data):
    return through("zstd", "-q", f"--stream-size={len(data)}")(data)


PACKERS = {
    "bgzip": bgzip,
    "joined bgzip": in_frames(bgzip, 700_001),
    "bgzip, gzip and padding": in_frames(lambda part: bgzip(part[:-9]) + gz(part[-9:]) + bytes(5), 900_001),
    "zstd frames of known size": in_frames(sized_zstd, 150_001),
    "zstd frames of unknown size": in_frames(lambda part: skippable(4) + zstd(part), 400_001),
}


@pytest.fixture(scope="module")
def rows():
    chance = random.Random(1)
    return [f"key-{chance.getrandbits(64):x}\t{number}\n".encode() for number in range(COUNT)]


def write_parts(keyless, rows, pack, count=5):
    size = len(rows) // count
    return [keyless.write(f"in{i}", pack(b"".join(rows[i * size : (i + 1) * size]))) for i in range(count)]


def answers(keyless, name, threads, status=0):
    packed = keyless.run("select", "t.kl", name, "--key", 1, "--threads", threads, status=status)
    return packed.stdout, packed.stderr


@pytest.mark.parametrize("packer", PACKERS)
def test_blocks_and_frames_keep_their_order(keyless, rows, packer):
    text = b"".join(rows)
    expected, packed = keyless.build("map", text), PACKERS[packer](text)
    name = keyless.write("in", packed)
    for threads in 1, 2, 7:
        assert keyless.build("map", packed, "--threads", threads) == expected
        assert answers(keyless, name, threads)[0] == text


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_or_damage_is_reported_as_one_thread_reports_it(keyless, rows, packer):
    text, chance = b"".join(rows), random.Random(2)
    keyless.build("map", text)
    packed = PACKERS[packer](text)
    for _ in range(3):
        place = chance.randrange(len(packed) // 2, len(packed) - 100)
        for spoiled in packed[:place], packed[:place] + bytes(40) + packed[place + 40 :]:
            name = keyless.write("in", spoiled)
            alone, together = answers(keyless, name, 1, status=2), answers(keyless, name, 4, status=2)
            assert alone[1].startswith("keyless: in:")
            assert together[1] == alone[1]
            assert together[0] == alone[0]


def test_a_bgzip_file_needs_its_closing_block_on_any_number_of_threads(keyless, rows):
    name = keyless.write("in", bgzip(b"".join(rows))[:-BGZIP_END])
    for threads in 1, 4:
        message = keyless.refusal("build", "map", name, "-o", "t.kl", "--threads", threads)
        assert f"in:{COUNT + 1}: the bgzip data is cut short" in message


@pytest.mark.parametrize("size", [0, 30, 500, 0xFFFF])
def test_a_wrong_block_size_changes_nothing(keyless, rows, size):
    """gzip itself ignores the field."""
    first, second = b"".join(rows[:50_000]), b"".join(rows[50_000:])
    blocks = bgzip(second)
    packed = bgzip(first) + blocks[:16] + struct.pack("<H", size) + blocks[18:]
    assert keyless.build("map", packed, "--threads", 4) == keyless.build("map", first + second)


@pytest.mark.parametrize("pack", [gz, bgzip, zstd])
@pytest.mark.parametrize("options", [[], ["--row-numbers", "--key", 1], ["--on-duplicate", "last"]])
def test_several_files_give_the_table_of_their_plain_text(keyless, rows, pack, options):
    if "last" in options:
        rows = rows[: COUNT // 2] + [row.replace(b"\t", b"\t1") for row in rows[: COUNT // 2]]
    expected = keyless.build("map", b"".join(rows), *options)
    names = write_parts(keyless, rows, pack)
    for threads in 1, 3:
        keyless.run("build", "map", *names, "-o", "t.kl", "--threads", threads, *options)
        assert keyless.read("t.kl") == expected


@pytest.mark.parametrize("value", ["count", "record", "name"])
def test_several_sequence_files_give_one_table_on_any_number_of_threads(keyless, value):
    chance = random.Random(3)
    reads = [f">r{i}\n{''.join(chance.choices('ACGT', k=40))}\n".encode() for i in range(30_000)]
    names, tables = write_parts(keyless, reads, gz), []
    for threads in 1, 4:
        keyless.run("build", "map", *names, "-o", "t.kl", "--key-type=kmer:31", "--value", value, "--threads", threads)
        tables.append(keyless.read("t.kl"))
    assert tables[0] == tables[1]


def test_of_faults_in_several_files_the_first_is_reported(keyless, rows):
    late = keyless.write("late", gz(b"".join(rows))[:-4])
    early = keyless.write("early", gz(b"other\t1\n") + b"rest")
    for threads in 1, 2, 4:
        message = keyless.refusal("build", "map", late, early, "-o", "t.kl", "--threads", threads, "--value-type=uint")
        assert f"late:{COUNT + 1}: the gzip data is cut short" in message


@pytest.mark.parametrize("pack", [bgzip, in_frames(zstd, 500_000), in_frames(zstd, 6 << 20)])
def test_reading_ahead_stays_within_the_cap(keyless, pack):
    parts = [array.array("Q", range(start, 6 * 10**6, 2)).tobytes() for start in range(2)]
    expected = keyless.build("mphf", b"".join(parts), name="in.u64le")
    names = [keyless.write(f"in{i}.u64le.gz", pack(part)) for i, part in enumerate(parts)]
    for inputs in names, [keyless.write("in.u64le.gz", b"".join(map(keyless.read, names)))]:
        build_within(keyless, 100, "mphf", *inputs, "--threads", 4)
        assert keyless.read("t.kl") == expected
