"""Time moving in from Label Studio.

python -m benchmarks.moving_in [--tasks 25000]

DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path

from tests.support.instance import Instance

SHARES = {"NOT": 67, "OFF/TIN/IND": 18, "OFF/TIN/GRP": 8, "OFF/TIN/OTH": 3, "OFF/UNT": 4}  # as in OLID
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
    parser.add_argument("--tasks", type=int, default=25_000, help="in the Label Studio export")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder), os.environ.get("DATABASE_URL", ""))
        write_export(file := Path(folder, "tasks.json"), options.tasks)
        instance.run("project", "create", "moved")
        began = time.perf_counter()
        summary = instance.run("import", "moved", file)["summary"]
        print(f"Moving in {file.stat().st_size / 1e6:.0f} MB: {time.perf_counter() - began:.1f} s. {summary}")


if __name__ == "__main__":
    main()
