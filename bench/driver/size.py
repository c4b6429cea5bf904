"""The bytes of code in the inline reader, from programs that CMakeLists.txt compiles at -Os."""

import subprocess
from dataclasses import dataclass

from .options import BUILD_FOLDER
from .targets import CODE_BOUNDS

CODE_SECTIONS = (".text", ".rodata", ".data.rel.ro")


@dataclass(frozen=True)
class CodeSize:
    methods: str
    calls: str
    bytes: int
    bound: int
    met: bool


def _measure(methods: str, calls: str, bound: int) -> CodeSize:
    program = BUILD_FOLDER / "bench" / f"bench-size-{methods}-{calls}"
    listing = subprocess.run(["size", "-A", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    size = sum(int(line.split()[1]) for line in listing.splitlines() if line.startswith(CODE_SECTIONS))
    return CodeSize(methods, calls, size, bound, size <= bound)


def measure_code() -> list[CodeSize]:
    return [_measure(methods, calls, bound) for methods, bound in CODE_BOUNDS.items() for calls in ("every", "single")]
