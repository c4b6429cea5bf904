"""Each test runs in a folder of its own, and Hypothesis draws the same examples on every run."""

import os
import subprocess
import tempfile

import pytest
from hypothesis import HealthCheck, configuration, settings

from .support import TIMEOUT

HYPOTHESIS_CACHE = tempfile.TemporaryDirectory()
configuration.set_hypothesis_home_dir(HYPOTHESIS_CACHE.name)
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_unconfigure():
    HYPOTHESIS_CACHE.cleanup()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(tmp_path):
    """Runs the program that the environment variable KEYLESS names, and returns what it prints."""
    program = os.path.abspath(os.environ["KEYLESS"])

    def run(*arguments):
        words = [program, *map(str, arguments)]
        return subprocess.check_output(words, cwd=tmp_path, timeout=TIMEOUT, text=True)

    return run
