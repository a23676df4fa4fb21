"""Time `tiebreak doctor` on a project whose items all have their simulated votes.

python -m benchmarks.doctor [--size 1000000] [--annotators 30]

DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.instance import Instance

FILL = """
from django.db import connection
from benchmarks.agreement import fill
fill(2 * {size}, {annotators}, 365, 2)
connection.cursor().execute('''
    INSERT INTO annotation_assignment
        (item_id, annotator_id, seat, state, expires_at, suggestion, skip_reason, note, note_read, outcome_shown)
    SELECT item_id, annotator_id, seat, 'voted', created_at, '', '', '', false, false FROM annotation_vote''')
if connection.vendor == "postgresql":
    connection.cursor().execute("VACUUM ANALYZE")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="items")
    parser.add_argument("--annotators", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder), os.environ.get("DATABASE_URL", ""))
        instance.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        instance.run("project", "create", "big")
        instance.run("member", "add", "big", "manager", "--role", "manager")
        words = [*instance.program, "shell", "--no-imports", "--command", FILL.format(**vars(options))]
        subprocess.run(words, env=instance.environment, check=True, stdout=subprocess.DEVNULL)
        began, spent = time.perf_counter(), sum(os.times()[2:4])
        report = instance.run("doctor")
        seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - spent
        print(f"{report['items']:,} items: {seconds:.1f} s, with {cpu:.1f} s of CPU in the command's own process")


if __name__ == "__main__":
    main()
