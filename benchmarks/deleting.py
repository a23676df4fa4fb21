"""Time a takedown and the deletion of a large project, and the votes that someone casts in another one meanwhile.

python -m benchmarks.deleting [--size 1000000] [--database-url postgres://...]
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from benchmarks.importing import posts, write
from tests.support.instance import Instance

PAUSE_S = 0.1


def run(instance: Instance, *words: str) -> None:
    if (done := instance.attempt(*words, timeout=7200)).returncode:
        raise SystemExit(done.stderr)


def voter(instance: Instance) -> Callable[[], float]:
    """Returns a function that fetches a post and votes on it in the project `small`, and says how long that took."""
    write(instance.folder / "posts.jsonl", 10_000)
    instance.run("import", "small", "posts.jsonl")
    instance.run("sample", "small", "--all")
    instance.run("member", "add", "small", "annotator")
    session, api = requests.Session(), f"{instance.url}/api/v1"
    session.headers["Authorization"] = f"Token {instance.run('token', 'annotator')['token']}"

    def vote() -> float:
        start = time.perf_counter()
        [assignment] = session.post(f"{api}/projects/small/assignments/", json={"count": 1}).json()["assignments"]
        session.put(f"{api}/assignments/{assignment['id']}/vote/", json={"label": "NOT"}).raise_for_status()
        return time.perf_counter() - start

    return vote


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="posts, each with a label and two votes")
    parser.add_argument("--database-url", default="", help="of an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        instance = Instance(Path(scratch), options.database_url)
        for slug in ("large", "small"):
            instance.run("project", "create", slug)
        write(instance.folder / "gold.jsonl", options.size)
        run(instance, "import", "large", "gold.jsonl")
        vote, keys = voter(instance), [key for key, *_ in posts(min(options.size, 1001))]
        cases = {
            "nothing much": ["project", "list"],
            "take down 1 post": ["takedown", "large", "--id", keys[0]],
            f"take down {len(keys) - 1:,} posts": ["takedown", "large", "--id", *keys[1:]],
            "rewrite the file now": ["takedown", "large", "--finish"],
            "delete the project": ["project", "delete", "large", "--confirm", "large"],
        }
        try:
            instance.start("--only", "web")
            vote()
            print(f"{f'{options.size:,} posts':24}seconds   votes  median ms   p95 ms  longest ms")
            for name, words in cases.items():
                start, running, waits = time.perf_counter(), pool.submit(run, instance, *words), []
                while not running.done():
                    waits.append(vote() * 1000)
                    time.sleep(PAUSE_S)
                running.result()
                waits.sort()
                figures = (time.perf_counter() - start, len(waits), *(waits[len(waits) * n // 100] for n in (50, 95)))
                print("{:24}{:7.1f} {:7} {:10.0f} {:8.0f} {:11.0f}".format(name, *figures, waits[-1]), flush=True)
        finally:
            instance.kill()


if __name__ == "__main__":
    main()
