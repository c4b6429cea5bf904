"""The package `filtercascade` on N random keys, of which a share are members. Prints JSON, as the harness does."""

import argparse
import io
import json
import math
import random
import sys
import time

from filtercascade import FilterCascade  # type: ignore[import-not-found]

# The package sizes every level for at least 1,000 keys by default, which would dwarf a table of 100 members.
SMALLEST_LEVEL = 100


def main() -> str | None:
    """Returns an error message, or None."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", type=int)
    parser.add_argument("--skew", required=True, help="the share of members, up to 50%%")
    options = parser.parse_args()
    n = options.n
    count = max(1, int(n * float(options.skew.removesuffix("%")) / 100))
    generator = random.Random(0)
    keys = [generator.randbytes(8) for _ in range(n)]
    members, excluded = keys[:count], keys[count:]

    start = time.perf_counter_ns()
    cascade = FilterCascade(min_filter_length=SMALLEST_LEVEL)
    cascade.set_crlite_error_rates(include_len=count, exclude_len=n - count)
    cascade.initialize(include=members, exclude=excluded)
    built = time.perf_counter_ns()
    answers = [key in cascade for key in keys]
    answered = time.perf_counter_ns()
    if not all(answers[:count]) or any(answers[count:]):
        return "filtercascade: an answer is wrong"

    file = io.BytesIO()
    cascade.tofile(file)
    figures = {
        "bits": 8 * file.tell() / n,
        "entropy": sum(each / n * math.log2(n / each) for each in (count, n - count)),
        "build": (built - start) / n,
        "loop_members": (answered - built) / n,
    }
    print(json.dumps({"contender": "filtercascade", "n": n, "figures": figures}))
    return None


if __name__ == "__main__":
    sys.exit(main())
