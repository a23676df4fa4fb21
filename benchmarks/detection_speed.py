"""Stream a large pool through `tiebreak detect`, while an annotator votes on the same database.

python -m benchmarks.detection_speed --data ../shared/data [--size 1570000] [--per-second 10] [--database-url URL]
"""

import argparse
import csv
import json
import tempfile
import threading
import time
from itertools import islice
from pathlib import Path
from statistics import quantiles

import requests

from benchmarks.sampling import timed, write_pool
from tests.support.instance import Instance

PAUSE_S = 0.2  # between an annotator's votes


def vote(instance: Instance, token: str, stop: threading.Event, most: int) -> dict[str, float]:
    """Milliseconds to fetch a post and store its label."""
    session, times = requests.Session(), []
    session.trust_env, session.headers["Authorization"] = False, f"Token {token}"
    while len(times) < most and (len(times) < 2 or not stop.wait(PAUSE_S)):
        started = time.perf_counter()
        reply = session.post(f"{instance.url}/api/v1/projects/votes/assignments/", json={"count": 1})
        [assignment] = reply.json()["assignments"]
        session.put(
            f"{instance.url}/api/v1/assignments/{assignment['id']}/vote/", json={"label": "NOT"}
        ).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    cuts = quantiles(times, n=100, method="inclusive")
    return {"votes": len(times), "median_ms": round(cuts[49]), "p99_ms": round(cuts[98]), "most_ms": round(max(times))}


def write_stream(data: Path, folder: Path, size: int, per_second: float) -> None:
    write_pool(data, folder / "untimed.jsonl", size)
    with (folder / "untimed.jsonl").open(encoding="utf-8") as lines, (folder / "pool.jsonl").open("w") as out:
        for number, line in enumerate(lines):
            at = {"created_at": 1_700_000_000 + int(number / per_second)} if per_second else {}
            out.write(json.dumps(json.loads(line) | at) + "\n")
    with (data / "olid/olid-training-v1.0.tsv").open(encoding="utf-8", newline="") as file:
        offensive = (row["tweet"] for row in csv.DictReader(file, delimiter="\t") if row["subtask_a"] == "OFF")
        (folder / "positives.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in islice(offensive, 155)))
    (folder / "votes.csv").write_text("text\n" + "".join(f"post number {number}\n" for number in range(5000)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--size", type=int, default=1_570_000)
    parser.add_argument("--per-second", type=float, default=0, help="give the posts times; default: cut by count")
    parser.add_argument("--method", default="adaptive")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), options.data.resolve()
        write_stream(data, folder, options.size, options.per_second)
        instance = Instance(folder, options.database_url)
        for slug in ("pool", "votes"):
            instance.run("project", "create", slug)
        timed(instance, "import", "pool", folder / "pool.jsonl")
        instance.run("lexicon", "add", "pool", "hurtlex", data / "hurtlex/hurtlex_EN.tsv", "--level", "conservative")
        instance.run("import", "votes", folder / "votes.csv")
        instance.run("sample", "votes", "--all")
        instance.run("member", "add", "votes", "annotator", "--role", "annotator")
        token, stop = instance.attempt("token", "annotator").stdout.strip(), threading.Event()
        instance.start()
        try:
            vote(instance, token, stop, 5)
            result = {"posts": options.size, "votes_alone": vote(instance, token, stop, 50)}
            voter = threading.Thread(target=lambda: result.update(votes_meanwhile=vote(instance, token, stop, 4000)))
            voter.start()
            files = ("--positives", folder / "positives.jsonl", "--out", folder / "scores.csv")
            result["detect"] = timed(
                instance, "detect", "pool", "--lexicon", "hurtlex", "--method", options.method, *files
            )
            stop.set()
            voter.join()
        finally:
            stop.set()
            instance.kill()
        print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
