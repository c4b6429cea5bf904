"""Runs the contender programs, each time in a new process."""

import json
import os
import random
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from itertools import groupby

from .model import Figures, IfSlow, Run
from .options import BUILD_FOLDER, Options
from .plan import Job

# A table smaller than this is built several times, from other keys each time, to make up this many keys.
KEYS_PER_TIMING = 10**6


@dataclass
class Result:
    rounds: list[Figures] = field(default_factory=list)
    # The build was stopped, and its only figure is a lower bound.
    timed_out: bool = False

    def medians(self) -> Figures:
        """Only the first round is checked, so only that one has every figure."""
        return {name: statistics.median(each[name] for each in self.rounds if name in each) for name in self.rounds[0]}


Results = dict[Run, Result]


class ContenderError(Exception):
    """A contender failed, or gave a wrong answer."""


def command_for(job: Job, options: Options, results: Results) -> list[str]:
    run, contender = job.run, job.run.contender
    command = [str(BUILD_FOLDER / "bench" / contender.program), contender.name, run.sort, str(run.n)]
    command += ["--threads", str(run.threads)]
    if run.shape.check_bits:
        command += ["--check-bits", str(run.shape.check_bits)]
    if run.shape.value_bits:
        command += ["--value-bits", str(run.shape.value_bits)]
    if run.shape.kind == "mutable":
        command.append("--mutable")
    if run.n < KEYS_PER_TIMING:
        command += ["--builds", str(KEYS_PER_TIMING // run.n)]
    if contender.if_slow is IfSlow.STOP:
        command += ["--time-limit", str(options.time_limit)]
    if contender.sized_like and (model := results.get(replace(run, contender=contender.sized_like))):
        command += ["--table-bytes", str(round(model.medians()["bits"] * run.n / 8))]
    if run in results or not options.check:
        command.append("--no-check")
    if not job.lookups:
        command.append("--no-lookups")
    return command


def _execute(command: list[str], options: Options) -> Figures | None:
    """The figures, or None if the build reached its time limit."""
    environment = dict(os.environ)
    if options.huge_malloc:
        environment["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    with tempfile.TemporaryDirectory() as scratch:
        process = subprocess.run(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, check=False)
    if process.returncode == -signal.SIGALRM:
        return None
    if process.returncode != 0:
        raise ContenderError(f"{shlex.join(command)} ended with status {process.returncode}")
    figures: Figures = json.loads(process.stdout)["figures"]
    return figures


def _run_job(job: Job, options: Options, results: Results) -> None:
    run = job.run
    limit_per_key = options.time_limit * 1e9 / run.n
    was_slow = run in results and results[run].medians()["build"] >= limit_per_key
    if was_slow and run.contender.if_slow is not IfSlow.REPEAT:
        return
    figures = _execute(command_for(job, options, results), options)
    if figures:
        results.setdefault(run, Result()).rounds.append(figures)
    elif run not in results:
        results[run] = Result([{"build": limit_per_key}], timed_out=True)
    outcome = " ".join(f"{name}={value:.2f}" for name, value in figures.items()) if figures else "out of time"
    print(f"{run}: {outcome}", file=sys.stderr)


def run_jobs(jobs: list[Job], options: Options, results: Results) -> None:
    """Adds to `results` as it goes, so that they survive an interruption."""
    shuffler = random.Random(0)
    for _, group in groupby(jobs, key=lambda job: (job.run.sort, job.run.n, job.run.shape)):
        turns = list(group)
        for _ in range(options.rounds):
            for job in turns:
                _run_job(job, options, results)
            # A process gains from the pages that the one before it freed, so the order changes.
            shuffler.shuffle(turns)
