"""Time `tiebreak backup` and `restore` on made-up posts, and note their peak memory.

python -m benchmarks.backup [--size 1000000] [--postgres URL]    the PostgreSQL database must be empty
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.importing import posts

LABELLED_ONE_IN = 10


def tiebreak(home: Path, *words: object, database: str = "", title: str = "") -> None:
    environment = os.environ | {"TIEBREAK_HOME": str(home), "DATABASE_URL": database, "TIEBREAK_STORAGE": ""}
    started = time.perf_counter()
    command = [sys.executable, "-m", "tiebreak", *map(str, words)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    if title:
        took, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(f"{title:<28}{took:6.1f} s ({cpu:.1f} s of its own CPU), {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--postgres", default="")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / "posts.jsonl").open("w") as file:
            for number, (key, text, label, _) in enumerate(posts(options.size)):
                votes = [{"annotator": f"a{(number + seat) % 7}", "label": label} for seat in range(2)]
                gold = {} if number % LABELLED_ONE_IN else {"label": label, "votes": votes}
                print(json.dumps({"id": key, "text": text} | gold), file=file)
        tiebreak(folder / "laptop", "project", "create", "study")
        tiebreak(folder / "laptop", "import", "study", folder / "posts.jsonl")
        tiebreak(folder / "laptop", "backup", folder / "a.zip", title="Backup of SQLite")
        print(f"{options.size:,} posts, a tenth with two votes: {(folder / 'a.zip').stat().st_size / 1e6:.0f} MB")
        tiebreak(folder / "other", "restore", folder / "a.zip", title="Restore into SQLite")
        if url := options.postgres:
            tiebreak(folder / "server", "restore", folder / "a.zip", database=url, title="Restore into PostgreSQL")
            tiebreak(folder / "server", "backup", folder / "b.zip", database=url, title="Backup of PostgreSQL")


if __name__ == "__main__":
    main()
