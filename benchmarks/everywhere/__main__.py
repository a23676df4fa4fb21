"""Time every page, API route, admin list, command and job, the worst first.

python -m benchmarks.everywhere [--size N]... [--database sqlite] [--state labelled] [--part routes] [--only WORD]...

A project's posts are spliced from English, Persian and Tamil ones. In a `fresh` one they are all queued. In a
`labelled` one eight people have finished 90%, and one is far ahead. PostgreSQL is timed if TEST_DATABASE_URL names a
server. The status is 1 if something fails, or is neither timed nor named as left out.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psycopg

from benchmarks.everywhere import commands
from benchmarks.everywhere.timing import Timing, is_wanted, received
from tests.support.instance import Instance

STATES = {"labelled": 0.9, "fresh": 0}
TARGET_MS = 200
SERVER = os.environ.get("TEST_DATABASE_URL", "")


def on_server(statement: str) -> None:
    with psycopg.connect(SERVER, autocommit=True) as admin:
        admin.execute(statement)


class Site(Instance):
    """A data folder and, on PostgreSQL, a database that is named after it."""

    def __init__(self, folder: Path) -> None:
        self.database = f"everywhere_{folder.name}".replace("-", "_") * folder.name.startswith("postgresql")
        super().__init__(folder, self.database and urlsplit(SERVER)._replace(path=self.database).geturl())
        self.environment["PYTHONPATH"] = str(commands.ROOT)

    def call(self, module: str, function: str, *arguments: object) -> str:
        code = f"from benchmarks.everywhere.{module} import {function}; print({function}(*{arguments!r}))"
        words = [*self.program, "shell", "--no-imports", "--command", code]
        return subprocess.run(words, env=self.environment, stdout=subprocess.PIPE, text=True, check=True).stdout

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.database:
            on_server(f"DROP DATABASE IF EXISTS {self.database} WITH (FORCE)")

    def build(self, size: int, labelled: float, data: Path) -> None:
        if (self.folder / "team.pickle").exists():
            self.attempt("migrate", timeout=None).check_returncode()
            return
        self.remove()
        self.folder.mkdir(parents=True)
        if self.database:
            on_server(f"CREATE DATABASE {self.database}")
        self.run("project", "list")
        self.call("building", "build", str(self.folder), size, labelled, str(data))

    @contextmanager
    def copy(self) -> Iterator[Site]:
        copy = Site(self.folder.with_name(f"{self.folder.name}-copy"))
        copy.remove()
        try:
            shutil.copytree(self.home, copy.home)
            if self.database:
                on_server(f"CREATE DATABASE {copy.database} TEMPLATE {self.database}")
            yield copy
        finally:
            copy.remove()

    def time_command(self, case: str, limit: float) -> list[Timing]:
        words = [sys.executable, "-m", "benchmarks.everywhere.commands", *case.split()]
        began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        try:
            done = subprocess.run(
                words, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=limit
            )
        except subprocess.TimeoutExpired:
            return [Timing("command", case, [1000 * limit], [0], note="stopped at the limit")]
        wall, cpu = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        inside, *jobs = received(done.stdout) or [Timing("command", case)]
        timing = Timing("command", case, [1000 * wall], [1000 * cpu], inside.queries)
        if done.returncode:
            timing.fault = (done.stderr.strip().splitlines() or ["it was killed"])[-1]
        elif missed := set(commands.CASES[case].split()) - {job.name for job in jobs}:
            timing.fault = f"it did not run {', '.join(missed)}"
        for job in jobs:
            job.name += f", in {case}"
        return jobs if case.startswith("job ") and not timing.fault else [timing, *jobs]


def measure(site: Site, size: int, options: argparse.Namespace) -> Iterator[Timing]:
    if missing := site.call("commands", "forgotten").strip().strip("[]"):
        yield Timing("command", missing, fault="neither timed nor left out in benchmarks/everywhere/commands.py")
    if options.part != "commands":
        yield from received(site.call("routes", "time_routes", str(site.folder), options.only, options.repeats))
    cases = [case for case, jobs in commands.CASES.items() if is_wanted(f"{case} {jobs}", options.only)]
    cases = [case for case in cases if not any(word in case for word in options.skip)]
    if options.part != "routes" and cases:
        with site.copy() as copy:
            commands.write_inputs(copy.folder, options.data, size)
            for case in cases:
                print(f"  {case}", end="", file=sys.stderr, flush=True)
                timings = copy.time_command(case, options.limit)
                print(f": {max(timing.wall[0] for timing in timings) / 1000:.1f} s", file=sys.stderr)
                yield from timings


def typical(times: list[float]) -> float:
    return median(times[1:] or times)


def show(title: str, timings: list[Timing], top: int | None) -> None:
    for kinds in (("page", "api"), ("download",), ("command",), ("job",)):
        rows = sorted((t for t in timings if t.kind in kinds and t.wall), key=lambda t: -typical(t.wall))
        if rows:
            print(f"\n{title}: {len(rows)} of kind {' or '.join(kinds)}, in ms\n   median     first       CPU  queries")
        for t in rows[:top]:
            figures = f"{typical(t.wall):9,.0f} {t.wall[0]:9,.0f} {typical(t.cpu):9,.0f} {t.queries:8,}"
            print(f"{figures}  {t.name}{f' ({t.note})' * bool(t.note)}")
    if pages := [t for t in timings if t.kind == "page" and t.wall]:
        slow, at_first = (sum(pick(t.wall) >= TARGET_MS for t in pages) for pick in (typical, lambda ms: ms[0]))
        print(f"\nOf {len(pages)} pages, {slow} take {TARGET_MS} ms or more, and {at_first} on the first request.")
    for timing in timings:
        if timing.fault:
            print(f"FAULT: {timing.name}: {timing.fault}")
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--size", type=int, action="append", help="default: 10,000, 100,000 and 1,000,000 posts")
    add("--database", choices=["sqlite", "postgresql"])
    add("--state", choices=STATES)
    add("--part", choices=["routes", "commands"], help="jobs are timed with the commands that run them")
    add("--only", action="append", default=[], metavar="WORD", help="what has this in its name")
    add("--skip", action="append", default=[], metavar="WORD", help="the commands that have this in their name")
    add("--keep", type=Path, metavar="FOLDER", help="keep the projects here, and use those that are here")
    add("--repeats", type=int, default=5, help="of a request, after the first")
    add("--limit", type=float, default=900, help="seconds for one command")
    add("--top", type=int, help="rows of each table")
    add("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    options.data = options.data.absolute()
    if options.database == "postgresql" and not SERVER:
        parser.error("TEST_DATABASE_URL must name a PostgreSQL server")
    databases = [options.database] if options.database else ["sqlite", *["postgresql"] * bool(SERVER)]
    sizes, faults = options.size or [10_000, 100_000, 1_000_000], 0
    for size, database, state in product(sizes, databases, [options.state] if options.state else STATES):
        with ExitStack() as stack:
            folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            site = Site(folder.absolute() / f"{database}-{size}-{state}")
            if not options.keep:
                stack.callback(site.remove)
            print(title := f"{size:,} posts, {state}, on {database}", file=sys.stderr)
            site.build(size, STATES[state], options.data)
            show(title, timings := list(measure(site, size, options)), options.top)
            faults += sum(bool(timing.fault) for timing in timings)
    print("\nLeft out:", *(f"{name}: {why}" for name, why in commands.LEFT_OUT.items()), sep="\n  ")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
