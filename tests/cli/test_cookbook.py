"""The cookbook's commands print what the page shows."""

import gzip
import hashlib
import os
import random
import re
import subprocess
from pathlib import Path

from conftest import TIMEOUT

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "cookbook.md").read_text(encoding="utf-8")


def sample_files():
    genome = "".join(random.Random(1).choices("ACGT", k=2000))
    # The last read shares too few k-mers with the genome.
    reads = [genome[at : at + 80] for at in range(0, 1000, 50)] + [("GATTACA" * 5)[:31]] * 3 + [genome[:39]]
    counts = {"password": 9545824, **{f"secret{number}": number for number in range(100)}}
    return {
        "pwned.txt.gz": "".join(
            f"{hashlib.sha1(word.encode()).hexdigest().upper()}:{count}\r\n" for word, count in counts.items()
        ),
        "oui.csv": "Registry,Assignment,Organization Name,Organization Address\r\n"
        'MA-L,00000C,"Cisco Systems, Inc","1 Main Street\nSan Jose"\r\n'
        'MA-L,080030,"The ""First"" Company",\r\n'
        "MA-L,080030,Another,Geneva\r\n",
        "genome.fna.gz": ">chr1 a sample\n" + "".join(f"{genome[at : at + 70]}\n" for at in range(0, 2000, 70)),
        "reads.fq.gz": "".join(f"@read{i}\n{read}\n+\n{'F' * len(read)}\n" for i, read in enumerate(reads)),
        "customers.txt": "ada\ngrace\n",
        "events.tsv.gz": "1\tlogin\tbob\n2\tlogin\tada\n3\tlogin\tbob\n4\tlogout\tgrace\n",
        "sales.csv": "day,shop,item,sold\n1,north,apples,5\n1,south,apples,9\n2,north,apples,7\n",
    }


def test_every_command_prints_what_the_page_shows(keyless):
    for name, text in sample_files().items():
        keyless.write(name, gzip.compress(text.encode()) if name.endswith(".gz") else text)
    environment = {**os.environ, "PATH": os.path.dirname(keyless.program) + os.pathsep + os.environ["PATH"]}
    blocks = re.findall(r"^```console\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    assert 2 * len(blocks) == PAGE.count("```") > 0
    for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        shell = ["bash", "-o", "pipefail", "-c", command]
        result = subprocess.run(shell, cwd=keyless.folder, env=environment, capture_output=True, timeout=TIMEOUT)
        assert (result.returncode, result.stdout.decode()) == (0, shown), f"{command}\n{result.stderr.decode()}"


def test_every_link_leads_to_a_file():
    links = re.findall(r"\]\(([^)#]+)", PAGE)
    assert links
    assert [link for link in links if not (DOCS / link).exists()] == []
