"""Describes the machine and the versions that were measured."""

import os
import platform
import subprocess
import tomllib
from pathlib import Path

from .options import REPOSITORY
from .targets import CRATES, DEBIAN_PACKAGES

UNKNOWN = "unknown"


def _first_line(*command: str) -> str:
    try:
        output = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return UNKNOWN
    return output.partition("\n")[0]


def _setting(path: str, label: str = "") -> str:
    """What follows `label` on the first line of the file that starts with it."""
    lines = Path(path).read_text().splitlines() if Path(path).exists() else []
    return next((line.removeprefix(label).strip(" \t:") for line in lines if line.startswith(label)), UNKNOWN)


def describe_machine() -> dict[str, str | int]:
    return {
        "cpu": _setting("/proc/cpuinfo", "model name"),
        "cpus": len(os.sched_getaffinity(0)),
        "level_3_cache": _setting("/sys/devices/system/cpu/cpu0/cache/index3/size"),
        "memory": _setting("/proc/meminfo", "MemTotal"),
        "huge_pages": _setting("/sys/kernel/mm/transparent_hugepage/enabled"),
        "system": platform.platform(),
    }


def describe_versions() -> dict[str, str]:
    locked = tomllib.loads((REPOSITORY / "bench/peers/Cargo.lock").read_text())["package"]
    # A crate can be locked at several versions. They are in ascending order, and the peer is the newest.
    crates = {crate["name"]: crate["version"] for crate in locked if crate["name"] in CRATES}
    return {
        "keyless": _first_line("git", "describe", "--always", "--dirty"),
        "cc": _first_line(os.environ.get("CC", "cc"), "--version"),
        "rustc": _first_line("rustc", "--version"),
        **crates,
        **{name: _first_line("dpkg-query", "--show", "--showformat=${Version}", name) for name in DEBIAN_PACKAGES},
    }
