"""keyless update: changes, patches, and what is refused."""

import random
import shutil
import struct
from pathlib import Path

import pytest
from conftest import TIMEOUT, lines

GOLDEN = Path(__file__).parents[1] / "format/golden"
UPDATE = ["update", "t.kl"]


def kmer(number, length):
    """With an A at each end, none is another's reverse complement."""
    return "A" + "".join("ACGT"[number >> 2 * i & 3] for i in range(length - 2)) + "A"


KEYS = {
    "text": lambda n: f"key{n}é",
    "bytes": lambda n: f"k{n}",
    "int": lambda n: str(n * 7 - 100),
    "hex": lambda n: f"{n:040x}",
    "kmer:21": lambda n: kmer(n, 21),
    "kmer:40": lambda n: kmer(n, 40),
    "int16": str,
    "uuid": lambda n: f"{n:032x}",
    "text,date": lambda n: f"shop{n // 9}\t2027-01-0{1 + n % 9}",
}
# Each makes a value, as get prints it, from a random number and the count of updates so far.
VALUES = {
    "uint": lambda n, step: str(n % 4 << 20 * step),
    "int": lambda n, step: str((n % 5 - 2) << 20 * step),
    "uint8": lambda n, step: str(n % 4 - 300 * step),
    "float": lambda n, step: f"{n % 4 + step}.5",
    "float32": lambda n, step: f"{n % 4}.{step + 1}",
    "text": lambda n, step: f"city{n % (4 + 3 * step)}",
    "bool": lambda n, step: ["true", "false"][n % 2],
    "date": lambda n, step: f"20{27 + step}-01-0{1 + n % 9}" if n % 5 or not step else "",
    "decimal(6,2)": lambda n, step: f"{n % 900}.25",
    "int16,text,float32[2]": lambda n, step: f"{n % 99 if n % 3 or not step else ''}\tt{n % 50}\t[{n % 7}.5,0.25]",
}
TABLES = [
    ("filter --method slots", "text", None),
    ("filter --method ribbon --fp-rate 2^-1", "hex", None),
    ("filter --method peel --fp-rate 2^-2", "kmer:21", None),
    ("filter --exclude /dev/null --fp-rate 1", "int16", None),
    ("filter", "text,date", None),
    ("map --method slots", "int", "uint8"),
    ("map --method ribbon --fp-rate 1", "bytes", "uint"),
    ("map --method peel --fp-rate 2^-2", "kmer:40", "float"),
    ("map --method entropy --fp-rate 2^-1", "uuid", "text"),
    ("map --method cascade", "int", "int"),
    ("map --mutable", "text", "int"),
    ("map", "hex", "float32"),
    ("map", "text", "bool"),
    ("map", "int", "date"),
    ("map", "text", "decimal(6,2)"),
    ("map --fp-rate 2^-2", "text,date", "int16,text,float32[2]"),
]


@pytest.mark.parametrize(("command", "key_type", "value_type"), TABLES)
def test_updates_and_patches_follow_a_model(keyless, command, key_type, value_type):
    chance = random.Random(command + key_type)
    universe = [KEYS[key_type](n) for n in range(200)]
    key_count = key_type.count(",") + 1
    choice = ["--key", ",".join(str(1 + i) for i in range(key_count))]

    def draw(keys, step):
        return {key: VALUES[value_type](chance.randrange(10**6), step) if value_type else "1" for key in keys}

    def spell(records):
        return lines(f"{key}\t{value}" if value_type else key for key, value in records.items())

    kind, *options = command.split()
    if value_type:
        numbers = range(key_count + 1, key_count + value_type.count(",") + (value_type != "decimal(6,2)") + 1)
        options += ["--value-type", value_type, "--value", ",".join(map(str, numbers))]
    model, removed = draw(universe[:80], 0), set()
    keyless.build(kind, spell(model), *choice, *options, "--key-type", key_type, name="in.tsv")
    for step in range(1, 4):
        touched = chance.sample(universe, 70)
        added, gone = draw(touched[:45], step), draw(touched[45:], step)
        arguments = [*choice, "--format", "tsv", "--remove", keyless.write("gone", spell(gone))]
        before = keyless.read("t.kl")
        keyless.run(*UPDATE, "-", *arguments, "--write-patch", "patch", pipe=spell(added))
        assert keyless.read("t.kl") == before
        keyless.run("update", keyless.write("copy.kl", before), "--apply", "patch")
        keyless.run(*UPDATE, keyless.write("new", spell(added)), *arguments)
        assert keyless.read("t.kl") == keyless.read("copy.kl")

        model = {key: value for key, value in (model | added).items() if key not in gone}
        removed = (removed | gone.keys()) - added.keys()
        absent = "\t".join(["0"] * (next(iter(model.values())).count("\t") + 1))
        missing = ["--missing", "absent"] if value_type else []
        answers = keyless.get(*choice, "--format", "tsv", *missing, pipe=lines([*model, *removed]))
        assert answers == [*model.values(), *[absent.replace("0", "absent") if value_type else "0"] * len(removed)]
    keyless.run("verify", "t.kl", keyless.write("all.tsv", spell(model)), *choice)
    if "--fp-rate" not in command:
        assert keyless.info()["keys"] == len(model)


@pytest.fixture
def ages(keyless):
    keyless.build("map", "name,age\nada,36\nalan,41\nbob,7\n", "--header", name="in.csv")
    return keyless


def test_the_tables_names_choose_the_columns_of_both_files(ages):
    ages.write("new.csv", "age,note,name\n85,x,grace\n-1,y,ada\n")
    ages.run(*UPDATE, "new.csv", "--remove", ages.write("gone.csv", "age,name\n,alan\n\n"))
    assert ages.run("join", "t.kl", "in.csv", "--as", "now").stdout == b"name,age,now\nada,36,-1\nalan,41,\nbob,7,7\n"
    assert ages.run("select", "t.kl", pipe="grace\nalan\n").stdout == b"grace\n"
    info = ages.info()
    assert (info["keys"], info["changes"], info["value_type"]) == (3, 3, "int")
    assert 0 < info["change_bytes"] < info["bytes"]
    assert "has been updated" in ages.run("verify", "t.kl", "in.csv", status=1).stderr


def test_an_old_patch_is_refused_though_later_ones_have_undone_it(ages):
    steps = [(["-"], "grace\t85\n"), (["--remove", "-"], "grace\n"), (["-"], "grace\t85\n")]
    for number, (words, text) in enumerate(steps):
        ages.run(*UPDATE, *words, "--write-patch", f"{number}.patch", pipe=text)
        ages.run(*UPDATE, "--apply", f"{number}.patch")
        for old in range(number + 1):
            assert "patch" in ages.run(*UPDATE, "--apply", f"{old}.patch", status=2).stderr
    assert ages.run("get", "t.kl", "grace").stdout == b"85\n"


FILES = {"new.tsv": "x\t1\nbob\t2\n", "gone.txt": "ada\nbob\n", "twice.tsv": "x\t1\nx\t2\n", "gap.csv": "ada,1\n,2\n"}
FILES |= {"word.tsv": "x\t1\ny\told\n", "both.tsv": f"x\t{2**63}\ny\t-1\n", "swapped.csv": "36,ada\n"}
FILES |= {"empty.csv": 'ada\n""\n'}
REFUSALS = {
    "": "nothing to update",
    "new.tsv --remove gone.txt": 'gone.txt:2: key "bob" is both added and removed (added at new.tsv:2)',
    "twice.tsv": 'twice.tsv:2: key "x" has two values (first on line 1)',
    "twice.tsv --on-duplicate sum": "error, first or last",
    "word.tsv": 'word.tsv:2: value "old"',
    "both.tsv": 'both.tsv:2: value "-1"',
    "--remove gap.csv --key 1 --skip-invalid": "gap.csv:2: ",
    "--remove empty.csv": "empty.csv:2: ",
    "--remove gone.txt new.tsv": "its keys added",
    "--remove gone.txt --header": 'gone.txt:1: --header would skip "ada"',
    "--remove swapped.csv --value 1": "choose with --remove-key",
    "--remove gone.txt --key 2": "--remove-key",
    "new.tsv --remove-key 1": "for the files of --remove",
    "- --remove -": "only once",
    "gone.txt --row-numbers": "--first-row",
    "new.tsv --first-row 3": "--row-numbers",
    "new.tsv --write-patch t.kl": "both the table and the output",
    "new.tsv --write-patch new.tsv": "both an input and the output",
    "--remove gone.txt --write-patch gone.txt": "is not a keyless patch",
    "--write-patch twice.tsv new.tsv": "is not a keyless patch",
    "new.tsv --write-patch p.gz": "drop the extension",
    "twice.tsv --write-patch p": "two values",
    "--apply new.tsv": "not a keyless patch",
    "--apply p new.tsv": "give it alone",
    "--apply p --apply q": "one patch",
}


@pytest.mark.parametrize("arguments", REFUSALS)
def test_a_refusal_names_its_cause_and_changes_nothing(ages, arguments):
    for name, content in FILES.items():
        ages.write(name, content)
    assert REFUSALS[arguments] in ages.refusal(*UPDATE, *arguments.split())


@pytest.mark.parametrize("key_type", ["int", "int16", "hex", "kmer:21", "uuid", "text,date"])
def test_a_malformed_key_is_skipped_among_records_but_never_among_removals(keyless, key_type):
    member, other = KEYS[key_type](1), KEYS[key_type](2)
    bad = {"int16": "70000", "text,date": "a\tx", "kmer:21": "N" * 21}.get(key_type, "x!")
    choice = ["--key", "1,2" if "," in key_type else "1"]
    keyless.build("filter", member, "--key-type", key_type, *choice, name="in.tsv")
    keyless.write("bad.tsv", f"{other}\n{bad}\n")
    assert "bad.tsv:2: " in keyless.refusal(*UPDATE, "bad.tsv", *choice)
    for skip in [[], ["--skip-invalid"]]:
        message = keyless.refusal(*UPDATE, "in.tsv", "--remove", "bad.tsv", *choice, *skip)
        assert "bad.tsv:2: " in message and "--skip-invalid" not in message
    assert "1 record skipped" in keyless.run(*UPDATE, "bad.tsv", *choice, "--skip-invalid").stderr
    assert keyless.get(member, other) == ["1", "1"]


def test_an_mphf_is_refused_with_advice_that_works(keyless):
    keyless.build("mphf", "a\nb\n")
    assert "--row-numbers" in keyless.refusal(*UPDATE, "in.txt")
    keyless.build("map", "a\nb\n", "--row-numbers")
    numbering = [keyless.write("more.txt", "c\n\nd\n"), "--row-numbers", "--first-row", 2]
    keyless.run(*UPDATE, *numbering)
    assert keyless.get("a", "b", "c", "d") == ["0", "1", "2", "3"]
    keyless.run("verify", "t.kl", *numbering)


def test_a_patch_applies_once_and_only_whole(ages):
    patch = ages.run(*UPDATE, "-", "--write-patch", "-", pipe="grace\t85\n").stdout
    for damaged in [b"", patch[:-1], patch[:50] + bytes([patch[50] ^ 1]) + patch[51:]]:
        assert "standard input: cannot be applied" in ages.refusal(*UPDATE, "--apply", "-", pipe=damaged)
    assert "--apply" in ages.refusal(*UPDATE, ages.write("p", patch))
    ages.run(*UPDATE, "--apply", "-", pipe=patch)
    assert "another state" in ages.refusal(*UPDATE, "--apply", "p")
    assert ages.get("grace") == ["85"]


def test_a_write_protected_table_gives_a_patch_but_takes_no_update(ages):
    (ages.folder / "t.kl").chmod(0o444)
    ages.run(*UPDATE, "in.csv", "--write-patch", "p")
    assert "write-protected" in ages.refusal(*UPDATE, "in.csv")


@pytest.mark.parametrize("last", [-5, 2**64 - 1])
@pytest.mark.parametrize("source", ["new.tsv", "-"])
def test_the_last_of_many_numbers_may_change_the_type(ages, source, last):
    records = lines(f"key{n}\t{n}" for n in range(30_000)) + b"last\t%d\n" % last
    ages.write("new.tsv", records)
    ages.run(*UPDATE, source, pipe=records)
    assert ages.get("ada", "key0", "key29999", "last") == ["36", "0", "29999", str(last)]
    assert "standard input:1: " in ages.refusal(*UPDATE, "-", pipe=f"other\t{2**63 if last < 0 else -1}\n")


def test_a_narrow_float_widens_only_for_a_value_that_needs_it(keyless):
    keyless.build("map", "a\t0.5\n", "--value-type", "float32")
    keyless.run(*UPDATE, "-", pipe="b\t0.1\n")
    assert (keyless.info()["value_dtype"], keyless.get("b")) == ("float32", ["0.1"])
    keyless.run(*UPDATE, "-", pipe="c\t0.123456789012\n")
    assert (keyless.info()["value_dtype"], keyless.get("a", "c")) == ("float64", ["0.5", "0.123456789012"])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_verify_does_not_round_more_than_the_build_did(keyless, dtype):
    keyless.build("map", "a\t1000\n", "--value-type", dtype)
    keyless.run(*UPDATE, "-", pipe="c\t0.123456789012\n")
    keyless.run("verify", "t.kl", keyless.write("same.tsv", "a\t1000\n"))
    keyless.run("verify", "t.kl", keyless.write("near.tsv", "a\t1000.1\n"), status=1)


def test_binary_records_have_values_and_binary_removals_do_not(keyless):
    keyless.build("map", struct.pack("<4Q", 1, 10, 2, 20), name="in.u64le")
    keyless.write("new.u64le", struct.pack("<2Q", 3, 2**63))
    keyless.run(*UPDATE, "new.u64le", "--remove", keyless.write("gone.u64le", struct.pack("<Q", 1)))
    assert keyless.get(1, 2, 3, status=1) == ["", "20", str(2**63)]


def test_set_changes_added_keys_and_refuses_removed_ones(keyless):
    keyless.build("map", "a\t1\nb\t2\nc\t3\n", "--mutable", "--value-bits", 8)
    keyless.run(*UPDATE, "-", "--remove", keyless.write("gone", "b\n"), pipe="a\t1000\nd\t4\n")
    keyless.run("set", "t.kl", "--input", "-", pipe="c\t7\nd\t8\n")
    keyless.run("set", "t.kl", "b", 9, status=1)
    assert keyless.get(*"abcd", status=1) == ["1000", "", "7", "8"]
    assert "standard input:1: " in keyless.refusal(*UPDATE, "-", pipe="e\t\n")


def test_sequences_are_added_and_removed_whole(keyless):
    old, new, gone = ("".join(random.Random(seed).choices("ACGT", k=60)) for seed in range(3))
    keyless.build("map", f">a\n{old}\n>b\n{gone}\n", "--key-type", "kmer:21", "--value", "name", name="in.fa")
    keyless.write("new.fa", f">a\n{new[:40]}\n>c\n{new[20:]}\n")
    keyless.run(*UPDATE, "new.fa", "--value", "name", "--remove", keyless.write("gone.fa", f">b\n{gone}N\n"))
    reads = f">1\n{old[:30]}N{new[:30]}N{new[25:]}\n>2\n{gone}\n"
    assert keyless.get("--per-read", pipe=reads) == ["1\ta\t20\t35\t35", "2\t\t0\t0\t40"]
    keyless.run("build", "map", "in.fa", "--key-type", "kmer:21", "--value", "count", "-o", "t.kl")
    assert "earlier counts" in keyless.refusal(*UPDATE, "new.fa", "--value", "count")
    keyless.run(*UPDATE, "new.fa", "--value", "record", "--first-row", 2)
    assert keyless.get(new[:21], new[-21:]) == ["2", "3"]


def test_per_read_counts_a_string_once_where_all_the_builds_differ(keyless):
    keyless.build("map", lines(f"{kmer(n, 12)}\tv{n}" for n in range(70_000)), "--key-type", "kmer:12")
    keyless.run(*UPDATE, "-", pipe=f"{kmer(80_000, 12)}\tv5\n")
    read = "N".join(kmer(n, 12) for n in [1, 5, 80_000])
    assert keyless.get("--per-read", pipe=f">r\n{read}\n") == ["r\tv5\t2\t3\t3"]


def test_an_updated_table_of_format_1_is_still_queried_by_its_rules(keyless):
    shutil.copyfile(GOLDEN / "v1/empty-filter.kl", keyless.folder / "t.kl")
    assert "in.csv:2: " in keyless.refusal(*UPDATE, keyless.write("in.csv", "a,1\n,2\n"), "--key", 1)
    assert "seems to have columns" in keyless.refusal(*UPDATE, "-", pipe="a,1\nb,2\n")
    keyless.run(*UPDATE, keyless.write("in.csv", 'a,1\n"",2\n'), "--key", 1)
    assert keyless.info()["format_version"] == 2
    assert keyless.get("--key", 1, pipe="a,1\n,2\nb,3\n") == ["1", "1", "0"]


def test_the_summary_advises_a_rebuild_only_when_that_is_clearly_smaller(keyless):
    keyless.build("filter", lines(range(10_000)), "--key-type", "int")
    assert "rebuild" not in keyless.run(*UPDATE, "-", pipe=lines(range(10_000, 10_100))).stderr
    summary = keyless.run(*UPDATE, "-", pipe=lines(range(10_100, 13_000))).stderr
    assert "3000 changes" in summary and "a rebuild would be smaller" in summary
    size = keyless.info()["bytes"]
    assert len(keyless.build("filter", lines(range(13_000)), "--key-type", "int")) < 0.75 * size


def test_updates_and_sets_at_once_lose_nothing(keyless):
    keyless.build("map", "old\t0\n", "--mutable")
    writers = [keyless.start(*UPDATE, keyless.write(f"{n}.tsv", f"key{n}\t{n}\n")) for n in range(6)]
    writers.append(keyless.start("set", "t.kl", "old", 9))
    for writer in writers:
        writer.communicate(timeout=TIMEOUT)
    assert [writer.returncode for writer in writers] == [0] * 7
    assert keyless.get("old", *(f"key{n}" for n in range(6))) == list("9012345")


def test_titles_above_the_header_do_not_make_another_column_the_key(ages):
    ages.write("gone.csv", "Leavers,\n,\nage,name\n41,alan\n")
    assert 'gone.csv:3: "age,name" looks like a header' in ages.refusal(*UPDATE, "--remove", "gone.csv")
    assert '--key "name"' in ages.refusal("select", "t.kl", "gone.csv")
    ages.run(*UPDATE, "--remove", "gone.csv", "--key", "name")
    assert ages.get("alan", status=1) == [""]


def test_a_key_with_spaces_around_it_gets_a_note(ages):
    assert 'gone:1: note: "alan "' in ages.run(*UPDATE, "--remove", ages.write("gone", "alan \n")).stderr
