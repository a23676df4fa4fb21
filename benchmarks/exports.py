"""Time exports, snapshots and a release as whole commands, on made-up posts with a label and two votes each.

python -m benchmarks.exports [--size 25000] [--repeats 3] [--only "JSON Lines"]
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.importing import timed, write

CASES = {
    "start-up alone": "project list",
    "JSON Lines": "export study --out {}.jsonl",
    "CSV": "export study --out {}.csv",
    "Parquet": "export study --out {}.parquet",
    "Excel": "export study --out {}.xlsx",
    "OLID's layout": "export study --format olid --out {}",
    "votes": "export study --what votes --out {}.jsonl",
    "posts": "export study --what posts --out {}.jsonl",
    "first snapshot": "snapshot study",
    "unchanged snapshot": "snapshot study",
    "from a snapshot": "export study --snapshot 1 --out {}.jsonl",
    "release": "release study --out {}.zip",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=25_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=CASES, action="append")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, home = Path(scratch), Path(scratch) / "home"
        write(folder / "gold.jsonl", options.size)
        timed(home, "project", "create", "study")
        timed(home, "import", "study", folder / "gold.jsonl")
        print(f"{options.size:,} posts, medians{'s':>12}{'CPU s':>8}{'MB':>6}")
        for number, name in enumerate(options.only or CASES):
            repeats = 1 if name == "first snapshot" else options.repeats
            outs = [folder / f"out-{number}-{repeat}" for repeat in range(repeats)]
            runs = [timed(home, *(word.format(out) for word in CASES[name].split())) for out in outs]
            seconds, cpu, megabytes, _ = map(median, zip(*runs, strict=True))
            print(f"{name:26}{seconds:7.2f}{cpu:8.2f}{megabytes:6.0f}", flush=True)


if __name__ == "__main__":
    main()
