"""BARE_OBJECT in the environment names the object file of bare.c."""

import os
import re
import subprocess

# Functions of <string.h>, and what compilers add for arithmetic and their own checks.
STRING_FUNCTIONS = r"(mem(chr|cmp|cpy|move|set)|bcmp|str(chr|len))(_chk)?"
ALLOWED = re.compile(rf"_*({STRING_FUNCTIONS}|popcountdi2|stack_chk_\w+|GLOBAL_OFFSET_TABLE_)")


def test_a_view_in_the_callers_storage_needs_no_malloc_threads_files_or_environment():
    listing = subprocess.check_output(["nm", "-P", os.environ["BARE_OBJECT"]], text=True)
    types = dict(line.split()[:2] for line in listing.splitlines())
    assert "T" in types.values()
    assert [name for name, letter in types.items() if letter == "U" and not ALLOWED.fullmatch(name)] == []
