"""Writes the golden files that are missing. From tests/, with KEYLESS and SAVE_BBHASH set:

python -m format.write_golden
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import CASES, LARGE_CASES
from .frames import FRAMES, LARGE_FRAME
from .program import build, digest, write_records
from .updates import PATCHED, UPDATES


def save_bbhash(case, folder):
    """Has BooPHF.h save its function, and the number that it gives each key."""
    keys = write_records(case, folder)
    outputs = [case.bbhash_path, case.bbhash_path.with_suffix(".numbers")]
    subprocess.run([os.environ["SAVE_BBHASH"], keys, *outputs, case.command.split()[1]], check=True)


def main(folder):
    CASES[0].path.parent.mkdir(parents=True, exist_ok=True)
    for case in CASES:
        if case.is_imported and not case.bbhash_path.exists():
            save_bbhash(case, folder)
        if not case.path.exists():
            case.path.write_bytes(build(case, folder / f"{case.name}.kl"))
    for case in LARGE_CASES:
        if not case.digest_path.exists():
            case.digest_path.write_text(digest(build(case, folder / f"{case.name}.kl")))
    for frame in FRAMES:
        if not frame.path.exists():
            frame.path.write_bytes(frame.build(folder / f"{frame.name}.kl"))
    if not LARGE_FRAME.digest_path.exists():
        LARGE_FRAME.digest_path.write_text(digest(LARGE_FRAME.build(folder / "large.kl")))
    for update in UPDATES:
        if not update.path.exists():
            update.path.write_bytes(update.run(folder))
    if not PATCHED.patch_path.exists():
        PATCHED.run(folder, "--write-patch", PATCHED.patch_path)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
