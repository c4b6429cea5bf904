"""Runs the program that the environment variable KEYLESS names."""

import json
import os
import subprocess
from array import array
from hashlib import sha256

TIMEOUT = 600  # seconds; it turns a hang into a failure


def run(*arguments, pipe=b"", status=0, **environment):
    command = [os.environ["KEYLESS"], *map(str, arguments)]
    env = {**os.environ, **environment}
    result = subprocess.run(command, input=pipe, env=env, capture_output=True, timeout=TIMEOUT, check=False)
    assert result.returncode == status, result.stderr.decode()
    return result


def spell(item):
    return item if isinstance(item, bytes) else repr(item).encode()


def lines(*columns):
    return b"".join(b"\t".join(map(spell, row)) + b"\n" for row in zip(*columns, strict=True))


def write_records(case, folder):
    """Integers go in binary where they can, which saves most of a large case's time."""
    if case.key_type != "int" or case.value_type not in (None, "uint"):
        path, content = folder / "records.txt", lines(case.keys, case.values) if case.value else lines(case.keys)
    elif case.value:
        path, content = folder / "records.u64le", case.keys * 2
        content[0::2], content[1::2] = case.keys, array("Q", case.values)
    else:
        path, content = folder / "records.u64le", case.keys
    path.write_bytes(content)
    return path


def build(case, output, **environment):
    """Writes the case's table, with its inputs beside it, and returns its bytes."""
    records = write_records(case, output.parent)
    if case.is_imported:
        arguments = ["import-bbhash", case.bbhash_path, records]
    else:
        arguments = ["build", *case.command.split(), records, "--key-type", case.key_type]
    if case.value:
        arguments += ["--value-type", case.value_type]
    if case.excluded:
        arguments += ["--exclude", "-"]
    run(*arguments, "-o", output, "--quiet", pipe=lines(case.excluded), **environment)
    return output.read_bytes()


def digest(content):
    return sha256(content).hexdigest() + "\n"


def get(case, path, keys, **environment):
    """The program's answers, in the form of the reader's."""
    output = run("get", path, "--json", "--format", "lines", pipe=lines(keys), **environment).stdout
    answers = [json.loads(line, parse_int=float if case.value_type == "float" else int) for line in output.splitlines()]
    return [None if answer is None else convert(case, answer) for answer in answers]


def convert(case, answer):
    if case.kind == "filter":
        return bool(answer) or None
    if case.value_type in ("text", "bytes"):
        return answer.encode(errors="surrogateescape")
    return float(answer) if case.value_type == "float" else answer
