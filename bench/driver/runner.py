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
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby, product

from .model import Contender, Figures, IfSlow, Run
from .options import BUILD_FOLDER, Options
from .plan import Job

# A table smaller than this is built several times, from other keys each time, to make up this many keys.
KEYS_PER_TIMING = 10**6


@dataclass
class Result:
    rounds: list[Figures] = field(default_factory=list)
    # The build was stopped, and its only figure is a lower bound.
    timed_out: bool = False
    checksum: str | None = None

    def medians(self) -> Figures:
        """Only the first round is checked, so only that one has every figure."""
        return {name: statistics.median(each[name] for each in self.rounds if name in each) for name in self.rounds[0]}


Results = dict[Run, Result]


class ContenderError(Exception):
    """A contender failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Output:
    figures: Figures
    checksum: str | None  # of the table's file, if there is one


def program_of(contender: Contender) -> str:
    return str(BUILD_FOLDER / "bench" / contender.program)


def command_for(job: Job, options: Options, results: Results) -> list[str]:
    run, contender = job.run, job.run.contender
    common = [str(run.n), "--threads", str(run.threads)]
    if run in results or not options.check:
        common.append("--no-check")
    if contender.scale_options is not None:
        return [program_of(contender), *common, *contender.scale_options]
    command = [program_of(contender), contender.name, run.sort, *common]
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
    if not job.lookups:
        command.append("--no-lookups")
    return command


def execute(command: list[str], huge_malloc: bool = False) -> Output | None:
    """Returns None if the build reached its time limit."""
    environment = dict(os.environ)
    if huge_malloc:
        environment["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    with tempfile.TemporaryDirectory() as scratch:
        process = subprocess.run(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, check=False)
    if process.returncode == -signal.SIGALRM:
        return None
    if process.returncode != 0:
        raise ContenderError(f"{shlex.join(command)} ended with status {process.returncode}")
    printed = json.loads(process.stdout)
    return Output(printed["figures"], printed.get("checksum"))


def run_rounds[Trial](
    plan: list[list[Trial]], command: Callable[[Trial], list[str]], rounds: int, results: dict[Trial, Result]
) -> str | None:
    """The trials of each group take turns. Adds to `results` as it goes, and returns an error message or None."""
    try:
        for trials, number in product(plan, range(rounds)):
            # A process gains from the pages that the one before it freed, so the order changes.
            for trial in reversed(trials) if number % 2 else trials:
                if output := execute(command(trial)):
                    results.setdefault(trial, Result()).rounds.append(output.figures)
                    print(f"{trial}: {output.figures}", file=sys.stderr)
    except (ContenderError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return "interrupted"
    return None


def _record(run: Run, output: Output, results: Results) -> None:
    """The contenders that write a file differ only in memory and threads, which must not change its bytes."""
    results.setdefault(run, Result(checksum=output.checksum)).rounds.append(output.figures)
    for other, result in results.items():
        if other.n == run.n and output.checksum and result.checksum not in (None, output.checksum):
            raise ContenderError(f"{run} wrote a file with checksum {output.checksum}, and {other} {result.checksum}")


def _run_job(job: Job, options: Options, results: Results) -> None:
    run = job.run
    limit_per_key = options.time_limit * 1e9 / run.n
    was_slow = run in results and results[run].medians()["build"] >= limit_per_key
    if was_slow and run.contender.if_slow is not IfSlow.REPEAT:
        return
    output = execute(command_for(job, options, results), options.huge_malloc)
    if output:
        _record(run, output, results)
    elif run not in results:
        results[run] = Result([{"build": limit_per_key}], timed_out=True)
    outcome = " ".join(f"{name}={value:.2f}" for name, value in output.figures.items()) if output else "out of time"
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
