"""Keys of type hex."""

import hashlib

import pytest
from conftest import lines

DIGESTS = [hashlib.sha1(str(number).encode(), usedforsecurity=False).hexdigest() for number in range(30_000)]
HEX = ["--key-type", "hex"]


def test_hash_and_count_lines_answer_in_either_case(keyless):
    content = "".join(f"{digest.upper()}:{count}\r\n" for count, digest in enumerate(DIGESTS))
    table = keyless.build("map", content, "--delimiter", ":", *HEX)
    assert (keyless.info()["key_type"], keyless.info()["value_type"]) == ("hex", "uint")
    assert keyless.get(pipe=lines(DIGESTS)) == [str(count) for count in range(len(DIGESTS))]
    keyless.run("verify", "t.kl", "in.txt", "--delimiter", ":")
    assert keyless.build("map", content.lower().replace("\r", ""), "--delimiter", ":", *HEX) == table


def test_a_misspelled_query_is_absent(keyless):
    keyless.build("map", "00ff\t1\nAB\t2\n", *HEX, "--mutable")
    keyless.run("set", "t.kl", "aB", 3)
    assert keyless.get("00FF", "ab", "ff", "0ff", "xy", status=1) == ["1", "3", "", "", ""]
    assert keyless.run("select", "t.kl", pipe="zz\n\nAb\n").stdout == b"Ab\n"


@pytest.mark.parametrize("key", ["abc", "0x12", "12 ", "zz"])
@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_misspelled_key_fails_a_build(keyless, key, threads):
    keyless.write("in.txt", lines([*DIGESTS[:3000], key, *(digest + "g" for digest in DIGESTS)]))
    message = keyless.refusal("build", "filter", "in.txt", *HEX, "--threads", threads, "-o", "t.kl")
    assert f'in.txt:3001: key "{key}" is not an even number of hex digits' in message


@pytest.mark.parametrize(
    ("keys", "options", "has_hint"),
    [
        (DIGESTS, [], True),
        (DIGESTS, HEX, False),
        (DIGESTS, ["--quiet"], False),
        ([*DIGESTS, "g" * 40], [], False),
        (["cafe", "1234"], [], False),
        ([], [], False),
    ],
)
def test_the_summary_hints_at_hex_when_every_key_is_a_digest(keyless, keys, options, has_hint):
    summary = keyless.run("build", "filter", "-", "-o", "t.kl", *options, pipe=lines(keys)).stderr
    assert ("--key-type hex" in summary) == has_hint
