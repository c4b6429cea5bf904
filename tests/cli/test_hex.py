"""Keys of type hex."""

import hashlib

import pytest
from conftest import lines

DIGESTS = [hashlib.sha1(str(number).encode(), usedforsecurity=False).hexdigest() for number in range(30_000)]
HEX = ["--key-type", "hex"]


def test_hash_and_count_lines_answer_in_either_case(keyless):
    content = "".join(f"{digest.upper()}:{count}\r\n" for count, digest in enumerate(DIGESTS))
    table = keyless.build("map", content, "--delimiter", ":", *HEX)
    assert (keyless.info()["key_type"], keyless.info()["value_type"]) == ("hex:40", "uint")
    assert keyless.get(pipe=lines(DIGESTS)) == [str(count) for count in range(len(DIGESTS))]
    keyless.run("verify", "t.kl", "in.txt", "--delimiter", ":")
    assert keyless.build("map", content.lower().replace("\r", ""), "--delimiter", ":", *HEX) == table


def test_keys_of_any_length_are_set_and_found_in_either_case(keyless):
    keyless.build("map", "00ff\t1\nAB\t2\n", *HEX, "--mutable")
    keyless.run("set", "t.kl", "aB", 3)
    assert keyless.get("00FF", "ab", "ff", status=1) == ["1", "3", ""]
    assert "hex digits" in keyless.refusal("set", "t.kl", "xy", 3)


def test_a_stray_key_gets_a_note_whose_advice_leaves_it_out(keyless):
    keys = lines([DIGESTS[0], "abcd", *DIGESTS[1:9]])
    note = keyless.run("build", "filter", "-", *HEX, "-o", "t.kl", pipe=keys).stderr
    assert "standard input:2: note: this key does not have the 40 hex digits" in note
    assert "--key-type hex:40 --skip-invalid" in note
    assert "in.txt:2: " in keyless.refusal(
        "build", "filter", keyless.write("in.txt", keys), "--key-type", "hex:40", "-o", "t.kl"
    )
    table = keyless.build("filter", keys, "--key-type", "hex:40", "--skip-invalid")
    assert table == keyless.build("filter", lines(DIGESTS[:9]), *HEX)


@pytest.mark.parametrize("key", ["abc", "0x12", "12 ", "zz"])
@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_malformed_key_fails_a_build(keyless, key, threads):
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
