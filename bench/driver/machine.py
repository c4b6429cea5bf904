"""Describes the machine and the versions that were measured."""

import os
import platform
import re
import subprocess
import tomllib
from pathlib import Path

from .measurement import Setup
from .needs import REPOSITORY

CRATES = ("sux", "ph", "ptr_hash", "xorf", "fastbloom")
DEBIAN_PACKAGES = ("libbbhash-dev", "libcmph-dev", "librocksdb-dev")


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return ""


def _version(*command: str) -> str:
    found = re.search(r"\d+(\.\d+)+", _output(*command))
    return found[0] if found else ""


def _machine() -> str:
    """A virtual machine may hide the CPU's model, so the family and the vector instructions are given too."""
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = cpu.get("model name", platform.machine())
    if "cpu family" in cpu:
        name += f" (family {cpu['cpu family']}, model {cpu['model']})"
    vectors = [title for flag, title in [("avx512f", "AVX-512"), ("avx2", "AVX2")] if flag in cpu.get("flags", "")]
    return ", ".join([name, *vectors[:1], f"{os.process_cpu_count()} CPUs"])


def describe_setup() -> Setup:
    compiler = os.environ.get("CC", "cc")
    family = "Clang" if "clang" in _output(compiler, "--version") else "GCC"
    locked = tomllib.loads((REPOSITORY / "bench/peers/Cargo.lock").read_text())["package"]
    versions = {
        "Rust": _version("rustc", "--version"),
        "Python": platform.python_version(),
        # A crate can be locked at several versions. They are in ascending order, and the peer is the newest.
        **{crate["name"]: crate["version"] for crate in locked if crate["name"] in CRATES},
        **{name: _version("dpkg-query", "--show", name) for name in DEBIAN_PACKAGES},
    }
    listed = ", ".join(f"{name} {version}" for name, version in versions.items() if version)
    return Setup(_machine(), f"{family} {_version(compiler, '--version')}", listed)
