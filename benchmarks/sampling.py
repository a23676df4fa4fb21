"""Import a large pool, match all of HurtLex and draw 3,000 + 3,000, each through its command; then browse the pool.

python -m benchmarks.sampling --data ../shared/data [--size 520000] [--database-url URL]

Each post joins the start of one real tweet to the end of another. One in ten is a retweet or a near copy.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from tests.support.instance import Instance

CORPORA = [
    ("olid/olid-training-v1.0.tsv", "\t"),
    ("davidson/labeled_data.csv", ","),
    ("pars-off/Pars-OFF_levela_train.csv", ","),
]
TAMIL = ("dravidian-codemix/tamil_offensive_full_dev.csv", "\t")  # it has no header
QUERIES = ["", "q=the", "q=garden", "q=garden+monday", "q=%22you+the+of%22", "q=nowhereword", "q=دانشگاه"]
QUERIES += ["sample=1", "state=open", "state=unqueued", "state=gold", "sample=1&q=the", "source=1"]
BROWSE = """
import json, time
from django.contrib.auth.models import User
from django.test import Client
from collection.search import extend_index
from tiebreak.projects.models import Project
started = time.perf_counter()
extend_index(Project.objects.get(slug="pool"))
times = {"index_s": round(time.perf_counter() - started, 1)}
client = Client(HTTP_HOST="127.0.0.1")
client.force_login(User.objects.create(username="reader", is_superuser=True))
client.get("/p/pool/pool/")
for query in QUERIES:
    started, cpu = time.perf_counter(), time.process_time()
    page = client.get("/p/pool/pool/?" + query)
    assert page.status_code == 200
    ms = f"{1000 * (time.perf_counter() - started):.0f} ms ({1000 * (time.process_time() - cpu):.0f} of CPU)"
    times[query or "first page"] = ms + ", goes on" * (b"Searching older" in page.content)
print(json.dumps(times))
"""


def spliced(data: Path, files: list[tuple[str, str]] = CORPORA) -> Iterator[str]:
    corpora = []
    for name, delimiter in files:
        with (data / name).open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, ["tweet"] if (name, delimiter) == TAMIL else None, delimiter=delimiter)
            corpora.append([row["tweet"].split() for row in rows])
    lots, recent = random.Random(0), ["first"] * 1000
    for number in count():
        if lots.random() < 0.1:
            yield lots.choice(["RT @someone: {}", "{} https://example.org/{}"]).format(lots.choice(recent), number)
        else:
            one, other = lots.choices(lots.choice(corpora), k=2)
            text = recent[number % 1000] = " ".join(one[: len(one) // 2 + 1] + other[len(other) // 2 :])
            yield text


def write_pool(data: Path, out: Path, size: int) -> None:
    with out.open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(spliced(data), size)):
            file.write(json.dumps({"id": str(number), "text": text}, ensure_ascii=False) + "\n")


def timed(instance: Instance, *words: object) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen([*instance.program, *map(str, words)], env=instance.environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words[0]} failed")
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": round(time.perf_counter() - started, 2), "cpu": round(cpu, 2), "peak_mb": round(megabytes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--size", type=int, default=520_000)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; default: SQLite")
    parser.add_argument("--all", action="store_true", help="queue everything instead of drawing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_pool(options.data, folder / "pool.jsonl", options.size)
        languages = [path.read_text("utf-8").splitlines() for path in sorted(options.data.glob("hurtlex/*.tsv"))]
        rows = [languages[0][0], *(row for lines in languages for row in lines[1:])]
        (folder / "hurtlex.tsv").write_text("\n".join(rows), "utf-8")
        instance = Instance(folder, options.database_url)
        instance.run("project", "create", "pool")
        steps = {"import": timed(instance, "import", "pool", folder / "pool.jsonl")}
        if options.all:
            steps["sample"] = timed(instance, "sample", "pool", "--all")
        else:
            steps["lexicon"] = timed(instance, "lexicon", "add", "pool", "hurtlex", folder / "hurtlex.tsv")
            draw = ("--random", 3000, "--lexicon", "hurtlex", "--size", 3000, "--seed", 1)
            steps["sample"] = timed(instance, "sample", "pool", *draw)
        total = {
            key: round((max if key == "peak_mb" else sum)(step[key] for step in steps.values()), 2)
            for key in steps["import"]
        }
        browsing = json.loads(instance.python(BROWSE.replace("QUERIES", repr(QUERIES))))
        print(
            json.dumps({"posts": options.size, **steps, "total": total, "pool": browsing}, indent=1, ensure_ascii=False)
        )


if __name__ == "__main__":
    main()
