"""What mutable maps and `set` promise."""

import random
import resource
import struct
import time

import pytest
from conftest import TIMEOUT

every_method = pytest.mark.parametrize("method", ["slots", "peel"])


def rows(pairs):
    return "".join(f"{key}\t{value}\n" for key, value in pairs).encode()


def finish(process):
    _, errors = process.communicate(timeout=TIMEOUT)
    return process.returncode, errors.decode()


def start_unfinished_set(keyless):
    """More is written than a pipe holds, so the process has the lock and has applied changes."""
    process = keyless.start("set", "t.kl", "--input", "-")
    process.stdin.writelines([b"ada\t1\n" * 500] * 400)
    return process


@pytest.fixture(params=["slots", "peel"])
def ages(keyless, request):
    keyless.build("map", "ada\t36\nalan\t41\n", "--mutable", "--value-bits", 8, "--method", request.param)
    return keyless


@every_method
@pytest.mark.parametrize(
    ("options", "draw"),
    [
        ("--value-bits 1", lambda rng: rng.getrandbits(1)),
        ("--value-bits 13 --value-type int", lambda rng: rng.randrange(-4096, 4096)),
        ("--key-type int", lambda rng: rng.getrandbits(64)),
        ("--value-type float", lambda rng: rng.randrange(-999, 999) + 0.25),
    ],
)
def test_random_sets_and_gets_agree_with_a_dict(keyless, method, options, draw):
    rng = random.Random(options)
    keys = [str(number) for number in range(-1000, 1000)]
    model = dict.fromkeys(keys, 0)
    keyless.build("map", rows(model.items()), "--mutable", "--method", method, *options.split())
    assert (keyless.info()["mutable"], keyless.info()["method"]) == (True, method)
    for count in [1, 30, 1, 40_000, 0, 1, 500]:
        changes = [(rng.choice(keys), draw(rng)) for _ in range(count)]
        keyless.run("set", "t.kl", *(changes[0] if count == 1 else ["--input", "-"]), pipe=rows(changes))
        model.update(changes)
        assert keyless.get(pipe="\n".join(keys)) == [str(model[key]) for key in keys]
    keyless.run("verify", "t.kl", "-", pipe=rows(model.items()))


def test_changes_are_read_like_any_records(ages):
    first, second = ages.write("a.txt", "age,x,name\n1,,ada\n\n2,,alan\n"), ages.write("b.txt", "name,age\r\nada,3")
    ages.run("set", "t.kl", "--input", first, "--input", second, "--key", "name", "--value", "age", "--delimiter", ",")
    assert ages.get("ada", "alan") == ["3", "2"]


def test_binary_changes(keyless):
    keyless.build("map", struct.pack("<4Q", 1, 10, 2, 20), "--mutable", name="in.u64le")
    keyless.run("set", "t.kl", "--input", keyless.write("new.u64le", struct.pack("<2Q", 2, 2**64 - 1)))
    assert keyless.get(1, 2) == ["10", str(2**64 - 1)]


@pytest.mark.parametrize(
    ("key", "value", "message", "status"),
    [
        ("bob", 1, 'key "bob" is absent', 1),
        ("alan", 256, "value 256 does not fit", 2),
        ("alan", -1, "out of range for type uint", 2),
        ("alan", 1.5, "does not fit type uint", 2),
    ],
)
def test_a_faulty_change_is_named_and_nothing_changes(ages, key, value, message, status):
    before = ages.files()
    assert message in ages.run("set", "t.kl", key, value, status=status).stderr
    assert ages.files() == before
    ages.write("new.tsv", rows([("ada", 1)] * 50_000 + [(key, value)] + [("eve", 2)] * 50_000))
    refusal = ages.refusal("set", "t.kl", "--input", "new.tsv", "--threads", 4)
    assert "new.tsv:50001: " in refusal
    assert message in refusal


def test_a_failed_write_changes_nothing(ages):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    assert "cannot write" in ages.refusal("set", "t.kl", "ada", 1, preexec_fn=limit)


def test_a_write_protected_or_damaged_table_is_refused(ages):
    whole = ages.read("t.kl")
    ages.write("damaged.kl", whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "checksum" in ages.refusal("set", "damaged.kl", "ada", 1)
    (ages.folder / "t.kl").chmod(0o444)
    assert "write-protected" in ages.refusal("set", "t.kl", "ada", 1)


def test_permissions_and_symbolic_links_are_kept(ages):
    (ages.folder / "t.kl").chmod(0o640)
    (ages.folder / "link.kl").symlink_to("t.kl")
    ages.run("set", "link.kl", "ada", 1)
    assert ages.get("ada") == ["1"]
    assert (ages.folder / "t.kl").stat().st_mode & 0o777 == 0o640


@every_method
def test_sets_at_once_lose_no_update(keyless, method):
    keys = range(24)
    keyless.build("map", rows((key, 0) for key in keys), "--mutable", "--method", method)
    processes = [keyless.start("set", "t.kl", key, key + 1) for key in keys]
    assert [finish(process) for process in processes] == [(0, "")] * len(keys)
    assert keyless.get(*keys) == [str(key + 1) for key in keys]


def test_a_set_does_not_undo_a_rename(ages):
    process = start_unfinished_set(ages)
    ages.run("build", "map", ages.write("other.txt", "bob\t7\n"), "-o", "other.kl")
    rebuilt = ages.read("other.kl")
    (ages.folder / "other.kl").rename(ages.folder / "t.kl")
    status, message = finish(process)
    assert (status, ages.read("t.kl")) == (2, rebuilt)
    assert "replaced" in message


def test_an_open_reader_keeps_its_answers(ages):
    with ages.start("get", "t.kl") as reader:
        for value in [1, 2]:
            reader.stdin.write(b"ada\n")
            assert reader.stdout.readline() == b"36\n"
            ages.run("set", "t.kl", "ada", value)
    assert ages.get("ada") == ["2"]


def test_a_killed_set_changes_nothing_and_frees_the_next(ages):
    with start_unfinished_set(ages) as killed:
        waiting = ages.start("set", "t.kl", "alan", 42)
        killed.kill()
    assert finish(waiting) == (0, "")
    assert ages.get("ada", "alan") == ["36", "42"]
    assert set(ages.files()) == {"in.txt", "t.kl"}


@every_method
def test_a_kill_at_any_moment_leaves_all_or_nothing(keyless, many_keys, method):
    old = keyless.build("map", rows((key, 0) for key in many_keys), "--mutable", "--method", method)
    arguments = ["set", "t.kl", "--input", keyless.write("new.tsv", rows((key, 1) for key in many_keys[::50]))]
    start = time.monotonic()
    keyless.run(*arguments)
    duration, new = time.monotonic() - start, keyless.read("t.kl")
    assert new != old
    for step in range(20):
        keyless.write("t.kl", old)
        with keyless.start(*arguments) as process:
            time.sleep(duration * step / 16)
            process.kill()
        assert keyless.read("t.kl") in (old, new)


@pytest.mark.parametrize(
    ("values", "value_type"),
    [("", "uint"), ("0 1", "uint"), ("1 -1", "int"), ("0 0.5 -0.25 -3", "float"), ("1 1e+100", "float")],
)
def test_a_mutable_map_infers_a_numeric_type(keyless, values, value_type):
    keyless.build("map", rows(enumerate(values.split())), "--mutable")
    assert (keyless.info()["value_type"], keyless.info()["value_bits"]) == (value_type, 64)
    assert keyless.get("--input", "in.txt", "--key", 1) == values.split()


@pytest.mark.parametrize(
    ("values", "options", "line", "message"),
    [
        ("price 1.5", "", 1, "--header"),
        ("1 many", "", 2, "only numbers"),
        ("1 007", "", 2, "--value-type"),
        ("1 0x10", "", 2, "--value-type"),
        ("0.5 9007199254740993", "", 2, "--value-type"),
        ("255 256", "--value-bits 8", 2, "in the map's 8-bit uint"),
        ("-128 127 128", "--value-bits 8", 3, "8-bit int"),
    ],
)
def test_a_value_that_a_mutable_map_cannot_hold_is_named(keyless, values, options, line, message):
    pipe = rows(enumerate(values.split()))
    refusal = keyless.refusal("build", "map", "-", "-o", "t.kl", "--mutable", *options.split(), pipe=pipe)
    assert f"standard input:{line}: " in refusal
    assert message in refusal


def test_a_sum_must_fit_the_value_bits(keyless):
    options = ["--mutable", "--value-bits", 8, "--on-duplicate", "sum"]
    keyless.build("map", "a\t200\na\t55\n", *options)
    assert keyless.get("a") == ["255"]
    assert "bits" in keyless.refusal("build", "map", keyless.write("more", "a\t200\na\t56\n"), "-o", "t.kl", *options)
