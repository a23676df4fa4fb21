"""Time `tiebreak import` on made-up posts, and how long it keeps another writer, such as a vote, waiting.

python -m benchmarks.importing [--size 100000] [--only "JSON Lines"] [--labelling]
"""

import argparse
import csv
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

LABELS = ["NOT"] * 6 + ["OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP"]
# A name, the files that the project has beforehand, and the file that is timed.
CASES = {
    "JSON Lines": ([], "posts.jsonl"),
    "TSV with metadata": ([], "posts.tsv"),
    "with labels and two votes": ([], "gold.jsonl"),
    "one row per vote": ([], "votes.csv"),
    "the same file again": (["posts.jsonl"], "posts.jsonl"),
    "labels for known posts": (["posts.jsonl"], "labels.csv"),
}
LEASE = """
from annotation.queue import claiming, enqueue; from tiebreak.projects.members import set_role; import random
project, user = Project.objects.get(), User.objects.create(username="annotator"); set_role(project, user, "annotator")
post = project.posts.create(origin=project.origins.create(), key="held", text="held", group=0)
enqueue.enqueue(project.rounds.get(), [(post.pk, "all")], random.Random()); assert claiming.claim(project, user, 1)
"""


def posts(size: int) -> Iterator[tuple[str, str, str, str]]:
    """Ids, texts of about 130 characters, and two votes."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(2, 9))) for _ in range(20_000)]
    words += ["café", "سلام", "🙂", '"so"'] * 100
    for _ in range(size):
        label = draw.choice(LABELS)
        second = label if draw.random() < 0.8 else draw.choice(LABELS)
        yield str(draw.getrandbits(60)), " ".join(draw.choices(words, k=20)), label, second


def write(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        headers = {"posts.tsv": "id tweet created_at topic", "votes.csv": "id text annotator label"}
        if path.suffix != ".jsonl":
            table.writerow(headers.get(path.name, "id label").split())
        for number, (key, text, *labels) in enumerate(posts(size)):
            votes = [{"annotator": f"a{(number + n) % 8}", "label": label} for n, label in enumerate(labels)]
            if path.suffix == ".jsonl":
                gold = {"label": labels[0], "votes": votes} if path.stem == "gold" else {}
                print(json.dumps({"id": key, "text": text} | gold), file=file)
            elif path.name == "votes.csv":
                table.writerows((key, text, *vote.values()) for vote in votes)
            else:
                table.writerow((key, labels[0]) if path.stem == "labels" else (key, text, "2024-03-15T10:00", "news"))


def timed(home: Path, *words: object) -> tuple[float, float, float, float]:
    """Seconds, CPU seconds, peak megabytes, and the longest wait in seconds for SQLite's write lock."""
    environment = os.environ | {"TIEBREAK_HOME": str(home), "DATABASE_URL": ""}
    command = [sys.executable, "-m", "tiebreak", *map(str, words)]
    start, longest = time.perf_counter(), 0.0
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(0.05)
            if words[0] == "import":
                with closing(sqlite3.connect(home / "tiebreak.sqlite3", timeout=60)) as other:
                    asked = time.perf_counter()
                    other.execute("BEGIN IMMEDIATE")
                    longest = max(longest, time.perf_counter() - asked)
    _, status, usage = ended
    if status:
        sys.exit(f"{' '.join(command)} failed")
    megabytes = usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--only", choices=CASES, action="append")
    parser.add_argument("--labelling", action="store_true", help="an annotator holds a post, so batches are short")
    options = parser.parse_args()
    print(f"{options.size:,} posts{'':17}seconds     CPU      MB  longest wait")
    for name in options.only or CASES:
        earlier, file = CASES[name]
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            timed(folder, "project", "create", "speed")
            if options.labelling:
                timed(folder, "shell", "--command", LEASE)
            for each in [*earlier, file]:
                write(folder / each, options.size)
                figures = timed(folder, "import", "speed", folder / each)
        print("{:30}{:7.2f} {:7.2f} {:7.0f} {:11.3f} s".format(name, *figures), flush=True)


if __name__ == "__main__":
    main()
