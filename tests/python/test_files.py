"""Saving, opening, pickling and describing tables."""

import copy
import gc
import os
import pickle
import weakref
from pathlib import Path

import keyless
import numpy as np
import pytest

from .support import KINDS, METHODS, build, check, every_kind, run_script, words

pytestmark = pytest.mark.usefixtures("folder")
KEYS = words(300)


@every_kind
@pytest.mark.parametrize("path", ["é.kl", b"\xff.kl", Path("t.kl")])
@pytest.mark.parametrize("options", [{}, {"verify": False}, {"in_memory": True}])
def test_a_saved_table_opens_and_outlives_its_file(kind, path, options):
    build(kind, KEYS).save(path)
    os.chmod(path, 0o444)
    table = keyless.open(path, **options)
    os.remove(path)
    assert type(table) is kind
    check(table, KEYS)


@every_kind
def test_pickles_and_copies_are_the_same_table(kind):
    table = build(kind, KEYS, output="t.kl")
    os.remove("t.kl")
    pickled = [pickle.loads(pickle.dumps(table, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    for other in [copy.copy(table), copy.deepcopy(table), *pickled]:
        assert (type(other), bytes(other)) == (kind, bytes(table))


@pytest.mark.parametrize("form", [bytearray, lambda data: np.frombuffer(data, np.uint8).copy()])
def test_a_loaded_table_does_not_depend_on_a_buffer_that_can_change(form):
    data = form(bytes(build(keyless.Map, KEYS)))
    tables = [keyless.loads(data), keyless.loads(memoryview(data).toreadonly())]
    memoryview(data)[:] = bytes(len(data))
    for table in tables:
        check(table, KEYS)


def test_a_set_changes_no_file_buffer_or_copy_until_saved():
    original = keyless.Map({"ada": 36}, mutable=True, output="t.kl")
    data = bytes(original)
    for table in [keyless.loads(data), copy.copy(original), keyless.open("t.kl"), keyless.open("t.kl", verify=False)]:
        table["ada"] = 37
        assert (table["ada"], original["ada"], keyless.loads(data)["ada"]) == (37, 36, 36)
    assert Path("t.kl").read_bytes() == data
    table.save("t.kl")
    assert (keyless.open("t.kl")["ada"], original["ada"]) == (37, 36)


def test_another_process_and_the_command_line_give_the_same_answers(command):
    keyless.Map({"ada": "Lovelace", "alan": "Turing"}).save("t.kl")
    assert run_script("import keyless; print(keyless.open('t.kl')['alan'])") == "Turing\n"
    assert command("get", "t.kl", "alan") == "Turing\n"


def test_every_method_answers_the_same_in_another_process_and_on_the_command_line(command):
    answers = {}
    for kind, methods in METHODS.items():
        for method in methods:
            table, path = build(kind, KEYS, method=method), f"{KINDS[kind]}-{method}.kl"
            table.save(path)
            answers[path] = [int(key in table if kind is keyless.Filter else table[key]) for key in KEYS]
            assert command("get", path, *KEYS).split() == [str(answer) for answer in answers[path]]
    code = f"""
        import keyless
        tables = {{path: keyless.open(path) for path in {list(answers)}}}
        def answer(table, key):
            return int(key in table if isinstance(table, keyless.Filter) else table[key])
        print({{path: [answer(table, key) for key in {KEYS}] for path, table in tables.items()}})
    """
    assert run_script(code) == f"{answers}\n"


@every_kind
def test_a_table_cut_or_changed_anywhere_is_refused(kind):
    data = bytes(build(kind, KEYS[:20]))
    for place in range(len(data)):
        for damaged in [data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]]:
            with pytest.raises(keyless.FormatError):
                keyless.loads(damaged)


def test_file_errors_are_the_standard_ones_and_name_the_file():
    Path("words.txt").write_text("not a table\n" * 99)
    table = keyless.Filter([1])
    for call, path, error in [
        (keyless.open, "missing.kl", FileNotFoundError),
        (keyless.open, "words.txt", keyless.FormatError),
        (table.save, "missing/t.kl", FileNotFoundError),
        (lambda path: keyless.Filter([1], output=path), "missing/t.kl", FileNotFoundError),
        (lambda path: keyless.import_bbhash(path, [1]), "missing.bbhash", FileNotFoundError),
    ]:
        with pytest.raises(error, match=path):
            call(path)
    with pytest.raises(ValueError, match="null"):
        table.save("t\0.kl")
    assert os.listdir() == ["words.txt"]


def test_a_save_that_runs_out_of_room_leaves_the_old_table():
    old = keyless.Filter([1], output="t.kl")
    shown = run_script("""
        import errno, resource, keyless
        table = keyless.Filter(range(100_000))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            table.save("t.kl")
        except OSError as error:
            print(errno.errorcode[error.errno])
    """)
    assert shown == "EFBIG\n"
    assert [path.read_bytes() for path in Path().iterdir()] == [bytes(old)]


@pytest.mark.parametrize("keys", [[], iter([]), np.empty(0, "int64")])
def test_an_input_with_no_records_does_not_replace_a_table_that_has_keys(keys):
    assert len(keyless.Filter(keys, output="t.kl")) == len(keyless.Filter(keys, output="t.kl")) == 0
    old = keyless.Filter([1], output="t.kl")
    for call in [keyless.Filter, lambda keys, **options: keyless.Map(keys, [], **options)]:
        with pytest.raises(ValueError, match=r"t.kl keeps its 1 key; .*save\(\)"):
            call(keys, output="t.kl")
    assert Path("t.kl").read_bytes() == bytes(old)
    keyless.Filter(keys).save("t.kl")
    assert len(keyless.open("t.kl")) == 0


def test_output_follows_a_link_keeps_permissions_and_shows_no_other_file_meanwhile():
    def keys():
        yield from range(40_000)
        seen.extend(sorted(os.listdir()))

    seen = []
    Path("t.kl").touch(0o640)
    os.symlink("t.kl", "link.kl")
    table = keyless.Filter(keys(), output="link.kl")
    assert seen == sorted(os.listdir()) == ["link.kl", "t.kl"]
    assert (Path("t.kl").read_bytes(), os.stat("t.kl").st_mode & 0o777) == (bytes(table), 0o640)


def test_output_replaces_only_a_regular_file():
    os.mkfifo("pipe")
    with pytest.raises(OSError, match="pipe: it is not a regular file"):
        keyless.Filter([1], output="pipe")


@every_kind
def test_a_table_describes_itself(kind):
    table = build(kind, KEYS)
    assert isinstance(table, keyless.Table)
    assert all(part in repr(table) for part in [kind.__name__, "300", "text"])
    assert table.info["bytes"] == len(bytes(table))


def test_the_version_is_that_of_the_command_line(command):
    assert keyless.__version__ in command("--version").split()


def test_a_table_keeps_nothing_of_its_input():
    keys = np.arange(10)
    reference, table = weakref.ref(keys), keyless.Map(keys, keys)
    del keys
    gc.collect()
    assert (reference(), table[9]) == (None, 9)
