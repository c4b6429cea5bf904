"""docs/format.md is enough: the reader that follows it agrees with the program."""

import pytest
import xxhash

from .cases import CASES, GOLDEN, LARGE_CASES, STORED_CASES, each
from .program import build, digest, get, lines, run
from .reader import CHUNK_BYTES, KEY_TYPES, KINDS, METHODS, VALUE_TYPES, FormatError, Split, Table, checksum


def assert_agreement(case, path, members):
    table = Table(path.read_bytes())
    keys = [*members, *case.excluded, *case.strangers]
    assert lines(map(table.get, keys)) == lines(get(case, path, keys))


@each(STORED_CASES)
def test_it_agrees_on_members_and_strangers(case):
    assert_agreement(case, case.path, case.keys)


@each(LARGE_CASES)
def test_it_agrees_on_a_large_table_with_the_golden_digest(case, tmp_path):
    path = tmp_path / "table.kl"
    content = build(case, path)
    assert digest(content) == case.digest_path.read_text()
    assert_agreement(case, path, case.keys[:: case.count // 5000])
    table = Table(content)
    if table.method == "sweep":
        assert len(table.layout.levels) > 1
    elif table.method == "slots":
        assert len(content) > 2 * CHUNK_BYTES
    elif table.method in ("ribbon", "peel", "entropy", "split"):
        assert table.layout.part_bits > 0


def test_the_golden_files_reach_every_type_and_structure():
    tables = {case.name: Table(case.path.read_bytes()) for case in CASES}
    for field, names in {"kind": KINDS, "method": METHODS, "key_type": KEY_TYPES, "value_type": VALUE_TYPES}.items():
        assert {getattr(table, field) for table in tables.values()} == set(names.values()) - {"row"}
    assert tables["digests"].hex_digits == 40
    assert tables["below-2-to-the-63"].dtype == "int64"
    assert "Columns" in tables["below-2-to-the-63"].sections
    assert tables["ribbon-128"].dtype == "uint64"
    assert not tables["sweep-tail"].layout.levels
    assert tables["sweep-level"].layout.levels
    assert tables["bbhash-rest"].layout.rest
    assert tables["bbhash-imported-rest"].layout.rest
    assert tables["cascade-numbers"].layout.levels > 1
    assert any(width and not first_child for _, first_child, _, _, width, _ in tables["entropy-ranges"].layout.nodes)


def test_the_nodes_of_any_bucket_of_a_split_lie_within_its_keys_share_of_the_stream():
    for keys in range(512):
        assert Split.subtree(keys) - Split.own(keys) <= keys * 6085 // 64


def flip(content, at):
    content[at] ^= 1


def raise_version(content):
    content[8] += 1
    reseal(content)


def add_section(content, name):
    content[-8:-8] = name.ljust(8, b"\0") + bytes(16)
    content[21] += 1
    content[48:56] = len(content).to_bytes(8, "little")
    reseal(content)


def reseal(content):
    content[88:96] = xxhash.xxh3_64_intdigest(content[:88]).to_bytes(8, "little")
    content[-8:] = checksum(content[:-8]).to_bytes(8, "little")


@pytest.mark.parametrize(
    ("change", "reason", "message"),
    [
        (lambda content: flip(content, 1), "not a table", "not a"),
        (raise_version, "another version", "version 3"),
        (lambda content: add_section(content, b"Future"), "unknown section", "upgrade"),
        (lambda content: flip(content, 32), "wrong header checksum", "header"),
        (lambda content: content.pop(), "wrong size", "cut short"),
        (lambda content: flip(content, 300), "wrong checksum", "checksum"),
    ],
)
def test_both_refuse_a_wrong_frame(change, reason, message, tmp_path):
    content = bytearray((GOLDEN / "v2" / "ribbon-1.kl").read_bytes())
    change(content)
    with pytest.raises(FormatError, match=reason):
        Table(content)
    path = tmp_path / "t.kl"
    path.write_bytes(content)
    assert message in run("info", path, status=2).stderr.decode().replace(str(path), "")


def test_both_pass_over_an_optional_section_that_they_do_not_know(tmp_path):
    case = next(case for case in CASES if case.name == "digests")
    content = bytearray(case.path.read_bytes())
    add_section(content, b"future")
    path = tmp_path / "t.kl"
    path.write_bytes(content)
    assert all(get(case, path, case.keys))
    assert_agreement(case, path, case.keys)
