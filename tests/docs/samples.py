"""The input files that the examples name and do not make themselves."""

import gzip
import hashlib
import os
import random
import subprocess
from array import array


def fastq(reads, suffix=""):
    return "".join(f"@read{i}{suffix}\n{read}\n+\n{'F' * len(read)}\n" for i, read in enumerate(reads))


def texts():
    genome = "".join(random.Random(1).choices("ACGT", k=2000))
    # The last read shares too few k-mers with the genome.
    reads = [genome[at : at + 80] for at in range(0, 1000, 50)] + [("GATTACA" * 5)[:31]] * 3 + [genome[:39]]
    phage = "".join(random.Random(2).choices("ACGT", k=500)) + genome[-100:]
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
        "reads.fq.gz": fastq(reads),
        "phage.fa": f">phage\n{phage}\n",
        # Only the last pair has no mate from the genome.
        "R1.fq.gz": fastq([genome[:80], phage[100:180], phage[200:280]], "/1"),
        "R2.fq.gz": fastq([genome[200:280], genome[400:480], phage[400:480]], "/2"),
        "customers.txt": "ada\ngrace\n",
        "events.tsv.gz": "1\tlogin\tbob\n2\tlogin\tada\n3\tlogin\tbob\n4\tlogout\tgrace\n",
        "sales.csv": "day,shop,item,sold\n1,north,apples,5\n1,south,apples,9\n2,north,apples,7\n",
        **{f"keys-{part}.txt.gz": "".join(f"key-{part}-{number}\n" for number in range(500)) for part in range(4)},
    }


def write_samples(folder):
    for name, text in texts().items():
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    (folder / "kmers.u64le").write_bytes(array("Q", range(1000)).tobytes())
    save_bbhash = [os.environ["SAVE_BBHASH"], "kmers.u64le", "kmers.bbhash", "numbers.u64le", "2"]
    subprocess.run(save_bbhash, cwd=folder, check=True)
