"""Time the API's first and last pages in a large project, and moving in from Label Studio.

python -m benchmarks.api [--size 1000000] [--tasks 25000]

DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import json
import os
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import requests

from benchmarks.agreement import SHARES, report
from tests.support.instance import Instance

EXPORT = Path(__file__).parents[1] / "tests" / "annotation" / "other_tools" / "label-studio.json"


def write_export(file: Path, count: int) -> None:
    """A real task, many times over, with two annotations that differ now and then."""
    task, chance = json.loads(EXPORT.read_bytes())[0], random.Random(0)

    def annotated(number: int) -> dict[str, object]:
        labels = chance.choices(list(SHARES), list(SHARES.values()), k=2)
        results = [
            [{"from_name": name, "type": "choices", "value": {"choices": [code]}} for name, code in levels]
            for levels in (zip("abc", label.split("/"), strict=False) for label in labels)
        ]
        annotations = [each | {"result": result} for each, result in zip(task["annotations"], results, strict=True)]
        return task | {"id": number, "data": {"text": f"Post number {number}"}, "annotations": annotations}

    file.write_text(json.dumps(list(map(annotated, range(count)))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=1_000_000, help="votes, two to a post")
    parser.add_argument("--tasks", type=int, default=25_000, help="in the Label Studio export")
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, requests.Session() as script:
        instance = Instance(Path(folder), os.environ.get("DATABASE_URL", ""))
        instance.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        instance.run("project", "create", "big")
        instance.run("member", "add", "big", "manager", "--role", "manager")
        instance.python(f"from benchmarks.agreement import fill; fill({options.size}, 8, 365, 2)")
        script.headers["Authorization"] = f"Token {instance.run('token', 'manager')['token']}"
        script.trust_env = False

        def fetch(address: str) -> None:
            assert script.get(f"{instance.url}/api/v1/projects/big/{address}", timeout=300).json()["results"]

        pages = {
            "Votes, first page": "votes/",
            "Votes, last page": f"votes/?cursor={options.size}",
            "Votes, 1,000 from the middle": f"votes/?cursor={options.size // 2}&limit=1000",
            "Votes on one post": "votes/?post=7",
            "Posts, first page": "posts/",
            "Posts, last page": "posts/?cursor=101",
            "Gold posts, 1,000 from the middle": f"posts/?state=gold&cursor={options.size // 4}&limit=1000",
        }
        try:
            instance.start()
            for name, address in pages.items():
                report(name, partial(fetch, address), options.repeats)
        finally:
            instance.kill()

        write_export(file := Path(folder, "tasks.json"), options.tasks)
        instance.run("project", "create", "moved")
        began = time.perf_counter()
        summary = instance.run("import", "moved", file)["summary"]
        print(f"Moving in {file.stat().st_size / 1e6:.0f} MB: {time.perf_counter() - began:.1f} s. {summary}")


if __name__ == "__main__":
    main()
