"""docs/format.md is enough: the reader that follows it agrees with the program."""

import pytest
import xxhash

from .cases import CASES, GOLDEN, LARGE_CASES, each
from .program import build, digest, get, lines, run
from .reader import CHUNK_BYTES, KEY_TYPES, KINDS, METHODS, VALUE_TYPES, FormatError, Table, checksum


def assert_agreement(case, path, members):
    table = Table(path.read_bytes())
    keys = [*members, *case.excluded, *case.strangers]
    assert lines(map(table.get, keys)) == lines(get(case, path, keys))


@each(CASES)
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
    elif table.method in ("ribbon", "peel", "entropy"):
        assert table.layout.part_bits > 0


def test_the_golden_files_reach_every_type_and_structure():
    tables = {case.name: Table(case.path.read_bytes()) for case in CASES}
    for field, names in {"kind": KINDS, "method": METHODS, "key_type": KEY_TYPES, "value_type": VALUE_TYPES}.items():
        assert {getattr(table, field) for table in tables.values()} == set(names.values())
    assert not tables["sweep-tail"].layout.levels
    assert tables["sweep-level"].layout.levels
    assert tables["bbhash-rest"].layout.rest
    assert tables["bbhash-imported-rest"].layout.rest
    assert tables["cascade-numbers"].layout.levels > 1
    assert any(width and not first_child for _, first_child, _, _, width, _ in tables["entropy-ranges"].layout.nodes)


def flip(content, at):
    content[at] ^= 1


def raise_version(content):
    content[8] += 1
    content[88:96] = xxhash.xxh3_64_intdigest(content[:88]).to_bytes(8, "little")
    content[-8:] = checksum(content[:-8]).to_bytes(8, "little")


@pytest.mark.parametrize(
    ("change", "reason", "message"),
    [
        (lambda content: flip(content, 1), "not a table", "not a"),
        (raise_version, "another version", "version 2"),
        (lambda content: flip(content, 32), "wrong header checksum", "header"),
        (lambda content: content.pop(), "wrong size", "cut short"),
        (lambda content: flip(content, 300), "wrong checksum", "checksum"),
    ],
)
def test_both_refuse_a_wrong_frame(change, reason, message, tmp_path):
    content = bytearray((GOLDEN / "ribbon-1.kl").read_bytes())
    change(content)
    with pytest.raises(FormatError, match=reason):
        Table(content)
    path = tmp_path / "t.kl"
    path.write_bytes(content)
    assert message in run("info", path, status=2).stderr.decode().replace(str(path), "")
