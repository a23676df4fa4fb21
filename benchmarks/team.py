"""A large team labels over HTTP, under `tiebreak serve` on PostgreSQL.

TEST_DATABASE_URL=postgres://USER@127.0.0.1/postgres python -m benchmarks.team

It makes a database of its own on that server, and drops it afterwards. Each annotator does what the labelling screen
does: signed in by a session, it holds a few posts, sends each vote, and fetches more when half are left. A vote is
timed from the moment it was due, so a server that falls behind cannot hide it. The status is 1 if a request failed,
the stored votes are not the acknowledged ones, or a 95th percentile is 100 ms or more.
"""

import argparse
import json
import math
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil
import psycopg

from tests.support.instance import Instance, empty_database

TARGET_MS = 100
LABELS = ("NOT", "NOT", "NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP")
SLIPS = 0.15  # the share of votes cast at random, which brings tie-breaks and disputes
CSRF = "benchmark".ljust(32, "0")
SET_UP = """
from django.contrib.auth.models import User
from django.test import Client
from annotation.models import Round
from tests.support.simulated import simulate

simulate(round := Round.objects.get(), ITEMS)
project = round.project
for number in range(PEOPLE):
    user, client = User.objects.create(username=f"annotator{number}"), Client()
    project.members.create(user=user, role="annotator")
    project.preferences.create(user=user, guideline_seen=1)
    client.force_login(user)
    print(client.cookies.output(attrs=(), header="", sep=";").split(";")[0].strip())
"""
STORED = """
    SELECT lease.id, vote.label, vote.kind FROM annotation_vote vote
    LEFT JOIN annotation_assignment lease USING (item_id, annotator_id)
"""


class Annotator:
    def __init__(self, number: int, port: int, cookie: str, batch: int) -> None:
        self.client, self.batch = HTTPConnection("127.0.0.1", port, timeout=60), batch
        self.chance = random.Random(number)
        self.headers = {"Cookie": f"{cookie}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        self.held: list[dict] = []
        self.acknowledged: dict[int, str] = {}
        self.times: dict[str, list[float]] = {"vote": [], "fetch": []}
        self.errors: Counter[str] = Counter()

    def work(self, began: float, seconds: float, pause: float) -> None:
        """People are not in step: they arrive over the time between two fetches, and each vote strays a little."""
        arrival = began + self.chance.uniform(0, pause * math.ceil(self.batch / 2))
        with closing(self.client):
            time.sleep(max(arrival - time.monotonic(), 0))
            self.fetch()
            for beat in range(1, int(seconds / pause) + 1):
                due = arrival + pause * (beat + self.chance.uniform(-0.25, 0.25))
                time.sleep(max(due - time.monotonic(), 0))
                self.vote(due)
                if len(self.held) <= self.batch / 2:
                    self.fetch()

    def fetch(self) -> None:
        body = {"count": self.batch, "screen": True}
        if reply := self.ask("fetch", "POST", "projects/bench/assignments/", body, time.monotonic()):
            self.held = reply["assignments"]

    def vote(self, due: float) -> None:
        if not self.held:
            self.errors["nothing to vote on"] += 1
            return
        assignment = self.held.pop(0)
        slip = self.chance.random() < SLIPS
        label = self.chance.choice(LABELS) if slip else LABELS[int(assignment["post"]["id"]) % len(LABELS)]
        if self.ask("vote", "PUT", f"assignments/{assignment['id']}/vote/", {"label": label, "seconds": 4}, due):
            self.acknowledged[assignment["id"]] = label

    def ask(self, kind: str, method: str, path: str, body: dict, since: float) -> dict | None:
        try:
            headers = self.headers | {"Content-Type": "application/json"}
            self.client.request(method, f"/api/v1/{path}", json.dumps(body).encode(), headers)
            reply = self.client.getresponse()
            text = reply.read()
        except (OSError, HTTPException) as error:
            self.errors[type(error).__name__] += 1
            self.client.close()
            return None
        self.times[kind].append(1000 * (time.monotonic() - since))
        if reply.status != 200:
            self.errors[f"{kind} {reply.status}"] += 1
            return None
        return json.loads(text)


def percentiles(times: list[float]) -> dict[str, float]:
    times = sorted(times) or [math.inf]
    cuts = {f"p{cut}_ms": round(times[math.ceil(cut / 100 * len(times)) - 1], 1) for cut in (50, 95, 99, 100)}
    return {"requests": len(times)} | cuts


def measure(instance: Instance, database_url: str, options: argparse.Namespace) -> dict:
    began = time.monotonic()
    print(f"Queueing {options.items:,} posts", file=sys.stderr)
    instance.run("project", "create", "bench")
    instance.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
    script = f"ITEMS, PEOPLE = {options.items}, {options.annotators}\n{SET_UP}"
    cookies = instance.python(script, timeout=3600).splitlines()
    instance.start()
    people = [Annotator(number, instance.port, cookie, options.batch) for number, cookie in enumerate(cookies)]
    set_up_s, began = time.monotonic() - began, time.monotonic()
    print(f"Labelling for {options.seconds:g} s", file=sys.stderr)
    psutil.cpu_percent()
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(lambda person: person.work(began + 0.5, options.seconds, options.pause), people))
    busy = psutil.cpu_percent()
    instance.kill()  # whatever was acknowledged must not need the server any more
    with psycopg.connect(database_url) as database:
        stored = database.execute(STORED).fetchall()
    acknowledged = Counter(vote for person in people for vote in person.acknowledged.items())
    return {
        "items": options.items,
        "annotators": len(people),
        "set_up_s": round(set_up_s),
        "machine_busy_percent": busy,
        "vote": percentiles([each for person in people for each in person.times["vote"]]),
        "fetch": percentiles([each for person in people for each in person.times["fetch"]]),
        "errors": sum((person.errors for person in people), Counter()),
        "acknowledged": acknowledged.total(),
        "stored": Counter(kind for *_, kind in stored),
        "stored_as_acknowledged": Counter(vote[:2] for vote in stored) == acknowledged,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", "--size", type=int, default=1_000_000)
    parser.add_argument("--annotators", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--pause", type=float, default=4, help="seconds between one annotator's votes")
    parser.add_argument("--batch", type=int, default=8, help="posts held at once; 1 fetches before every vote")
    options = parser.parse_args()
    if not os.environ.get("TEST_DATABASE_URL"):
        parser.error("TEST_DATABASE_URL must name a PostgreSQL server")
    with tempfile.TemporaryDirectory() as folder, empty_database() as database_url:
        instance = Instance(Path(folder), database_url)
        try:
            result = measure(instance, database_url, options)
        finally:
            instance.kill()
        sys.stderr.write((instance.folder / "server.log").read_text()[-4000:])
    print(json.dumps(result, indent=2))
    slow = max(result[kind]["p95_ms"] for kind in ("vote", "fetch")) >= TARGET_MS
    return int(slow or bool(result["errors"]) or not result["stored_as_acknowledged"])


if __name__ == "__main__":
    sys.exit(main())
