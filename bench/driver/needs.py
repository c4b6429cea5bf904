"""Installs and compiles what a row needs, into build-bench/."""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = REPOSITORY / "build-bench"
RELEASE = "51054fd"
RELEASED = BUILD / f"released-{RELEASE}"
RELEASED_PROGRAM = RELEASED / "program/keyless"


@dataclass(frozen=True)
class Needs:
    cmake: tuple[str, ...] = ()  # targets; "released_cli" is the last release's program
    debian: tuple[str, ...] = ()
    pypi: tuple[str, ...] = ()  # with versions in bench/constraints.txt; "keyless" is this checkout
    crates: tuple[str, ...] = ()  # programs, as NAME@VERSION, which go to build-bench/NAME/bin
    tools: tuple[str, ...] = ()  # jobs of scripts/need, such as "rust"


def _run(*command: str | Path, **environment: str) -> None:
    subprocess.run(command, stdout=sys.stderr, env=os.environ | environment, check=True)


@cache
def _need(*jobs: str) -> None:
    _run(REPOSITORY / "scripts/need", *jobs)


@cache
def python() -> str:
    """The interpreter that runs every row."""
    if given := os.environ.get("BENCH_PYTHON"):
        return given
    if not (BUILD / "venv/bin/pip").exists():
        _run(sys.executable, "-m", "venv", BUILD / "venv")
    return str(BUILD / "venv/bin/python")


@cache
def _pip_install(package: str) -> None:
    pip = [python(), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--constraint", str(REPOSITORY / "bench/constraints.txt")]
    if package == "keyless":
        _need("build")
        _run(*pip, REPOSITORY)  # pip installs a folder afresh each time
    else:
        # A peer that pip compiles gets the native flags. keyless gets those that its users get.
        _run(*pip, "--no-cache-dir", package, CFLAGS="-O3 -march=native", CXXFLAGS="-O3 -march=native")


def _compile(source: Path, folder: Path, targets: list[str], *options: str) -> None:
    _need("build")
    _run("cmake", "-S", source, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *options)
    _run("cmake", "--build", folder, "--target", *targets)


def _compile_release(product: Path, target: str, *options: str) -> None:
    """The sources come from git, so this needs a clone with the whole history."""
    if product.exists():
        return
    RELEASED.mkdir(parents=True, exist_ok=True)
    _run("git", "-C", REPOSITORY, "archive", f"--output={RELEASED}/sources.tar", RELEASE)
    _run("tar", "-xf", RELEASED / "sources.tar", "-C", RELEASED)
    _compile(RELEASED, product.parent, [target], *options)


def provide(needs: Needs, compiled: set[str]) -> None:
    """`compiled` holds the CMake targets that are up to date, and gains the new ones."""
    _need(*needs.tools, *(f"debian:{package}" for package in needs.debian))
    if not os.environ.get("BENCH_PYTHON"):
        for package in needs.pypi:
            _pip_install(package)
    for crate in needs.crates:
        name, _, _ = crate.partition("@")
        _need("rust")
        _run("cargo", "install", "--quiet", "--locked", "--root", BUILD / name, crate, RUSTFLAGS="-C target-cpu=native")
    if "released_cli" in needs.cmake:
        _need("debian:zlib1g-dev")
        _compile_release(RELEASED_PROGRAM, "keyless_cli")
    if "bench-released" in needs.cmake:
        _compile_release(RELEASED / "build/libkeyless.a", "keyless_static", "-DKEYLESS_CLI=OFF")
    if targets := sorted(set(needs.cmake) - compiled - {"released_cli"}):
        _compile(REPOSITORY, BUILD, targets, "-DKEYLESS_BENCH=ON", f"-DBENCH_RELEASED_DIR={RELEASED}")
        compiled.update(targets)
