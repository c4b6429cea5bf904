"""Plans, runs, judges and reports. A missed target is a result: only a failure to measure is an error."""

import shlex
import sys
from subprocess import CalledProcessError

from .judge import judge
from .options import parse_options
from .plan import plan_jobs, select_cases
from .report import print_figures, print_verdicts, write_json
from .runner import ContenderError, Results, command_for, run_jobs
from .size import CodeSize, measure_code
from .targets import CODE_ROW


def main() -> str | None:
    """Returns an error message, or None."""
    options = parse_options()
    cases = select_cases(options)
    if not cases and CODE_ROW not in options.rows:
        return "no target applies to these rows, sizes, sorts, threads and widths"
    jobs = plan_jobs(cases, options)
    results: Results = {}
    if options.list_only:
        for job in jobs:
            print(shlex.join(command_for(job, options, results)))
        return None

    failure = None
    code: list[CodeSize] = []
    try:
        if CODE_ROW in options.rows:
            code = measure_code()
        run_jobs(jobs, options, results)
    except (CalledProcessError, ContenderError, OSError) as error:
        failure = str(error)
    except KeyboardInterrupt:
        failure = "interrupted"
    verdicts = [judge(case, results) for case in cases]
    print_figures(results)
    print_verdicts(verdicts, code)
    try:
        write_json(options, results, verdicts, code)
    except OSError as error:
        return f"cannot write the results: {error}"
    return failure


if __name__ == "__main__":
    if message := main():
        sys.exit(f"bench/run: {message}")
