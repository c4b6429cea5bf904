"""--memory, measured from outside each rank, and the scratch files."""

import random
import sys

import pytest

MIB = 1 << 20
CAP = 128
PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
sys.exit(status)
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Half of it exceeds the cap."""
    path, source = tmp_path_factory.mktemp("data") / "in.u64le", random.Random(3)
    with path.open("wb") as out:
        out.writelines(source.randbytes(MIB) for _ in range(2 * CAP + 16))
    yield path
    path.unlink()


@pytest.mark.parametrize(("kind", "threads"), [("mphf", 1), ("map", 8)])
def test_each_rank_stays_within_the_cap(cluster, large, kind, threads):
    options = ["--memory", f"{CAP}M", "--threads", threads]
    output, _ = cluster.check_same_table(2, kind, large, *options, wrapper=[sys.executable, "-I", "-S", "-c", PEAK])
    assert [int(peak) <= CAP * MIB for peak in output.split()] == [True, True]


def limit_files(rank):
    """To 8 MiB, which leaves room for MPI's shared memory."""
    return ["sh", "-c", f'[ "$OMPI_COMM_WORLD_RANK" != {rank} ] || ulimit -f 16384; exec "$@"', "sh"]


def test_a_full_scratch_disk_on_one_rank(cluster, large):
    message = cluster.refusal(3, "mphf", large, "--memory", f"{CAP}M", wrapper=limit_files(1))
    assert "cannot keep scratch files" in message


def test_a_full_disk_under_the_output(cluster, large):
    assert "t.kl" in cluster.refusal(3, "map", large, "--memory", "16G", wrapper=limit_files(0))


def test_strings_too_many_to_pass_on(cluster):
    cluster.write("in.tsv", "".join(f"{number}\t{number:x>1000}\n" for number in range(30_000)))
    assert "raise --memory" in cluster.refusal(2, "map", "in.tsv", "--memory", f"{CAP}M")
