"""Vote latency while a Bluesky source takes in a fast stream, under `tiebreak serve` on SQLite.

python -m benchmarks.streaming --posts ../shared/data/davidson/labeled_data.csv --text-column tweet

The stream comes from a loopback Jetstream, and every post passes the language detector. Annotators vote at random
moments, first beside no stream and then beside it. The status is 1 if either target is missed.
"""

import argparse
import json
import random
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import islice
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from collection.files.posts import read_posts
from collection.records import PostRecord
from tests.support.instance import Instance, wait_for
from tests.support.services.bluesky import Jetstream

TARGET_MS = 50
DELETE_EVERY = 20
SET_UP = """
from django.core.management import call_command as do
do("project", "create", "bench")
do("import", "bench", "queue.jsonl")
do("sample", "bench", "--all")
do("source", "add", "bench", "stream")
for number in range({annotators}):
    do("member", "add", "bench", f"annotator{{number}}")
    do("token", f"annotator{{number}}")
"""


def offer_stream(pipe: Connection, texts: list[str], rate: int, seconds: float) -> None:
    """In a process of its own. The events are made beforehand, and released on the clock."""
    chance, service = random.Random(0), Jetstream()
    for number in range(int(rate * seconds)):
        did = f"did:plc:{chance.getrandbits(20):024x}"
        service.post(f"{chance.choice(texts)} {number}", did=did)
        if number % DELETE_EVERY == 0:
            service.delete(f"at://{did}/app.bsky.feed.post/never-kept")
    frames, service.frames = service.frames, []
    pipe.send(service.url)
    wait_for(lambda: service.queries, seconds=600)
    pipe.send("connected")
    began = time.monotonic()
    while len(service.frames) < len(frames):
        time.sleep(0.005)
        service.frames += frames[len(service.frames) : int((time.monotonic() - began) / seconds * len(frames))]
    pipe.recv()


def vote_until(stop: threading.Event, port: int, token: str, pause: float) -> list[float]:
    chance, times = random.Random(token), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:

        def ask(method: str, path: str, body: dict[str, object]) -> dict:
            headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
            client.request(method, f"/api/v1/{path}", json.dumps(body), headers)
            reply = client.getresponse()
            text = reply.read()
            assert reply.status < 300, text
            return json.loads(text)

        while not stop.is_set():
            [assignment] = ask("POST", "projects/bench/assignments/", {"count": 1})["assignments"]
            time.sleep(chance.uniform(0, 2 * pause))
            began = time.perf_counter()
            ask("PUT", f"assignments/{assignment['id']}/vote/", {"label": "NOT"})
            times.append((time.perf_counter() - began) * 1000)
    return times


def time_votes(instance: Instance, tokens: list[str], seconds: float, pause: float) -> dict[str, float]:
    stop = threading.Event()
    with ThreadPoolExecutor(len(tokens)) as pool:
        voters = [pool.submit(vote_until, stop, instance.port, token, pause) for token in tokens]
        time.sleep(seconds)
        stop.set()
        times = [each for voter in voters for each in voter.result()]
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return {
        "votes": len(times),
        "p50_ms": round(cuts[49], 1),
        "p95_ms": round(cuts[94], 1),
        "max_ms": round(max(times)),
    }


def totals(instance: Instance) -> tuple[int, int]:
    with closing(sqlite3.connect(instance.home / "tiebreak.sqlite3")) as database:
        return database.execute("SELECT read, kept FROM collection_source").fetchone()


def measure(instance: Instance, texts: list[str], options: argparse.Namespace) -> dict:
    pipe, far_end = Pipe()
    # A share of real posts fails the detector, so offer enough that the rate is of posts stored.
    offered = round(options.rate * options.surplus)
    stream = Process(target=offer_stream, args=(far_end, texts, offered, options.seconds), daemon=True)
    stream.start()
    instance.environment |= {"TIEBREAK_BLUESKY_URL": pipe.recv(), "no_proxy": "*"}
    items = int(options.annotators * 2 * options.seconds / options.pause) + 1000
    rows = (json.dumps({"id": number, "text": f"{texts[number % len(texts)]} {number}"}) for number in range(items))
    (instance.folder / "queue.jsonl").write_text("\n".join(rows))
    printed = instance.python(SET_UP.format(annotators=options.annotators)).splitlines()
    tokens = [line for line in printed if " " not in line and line]
    instance.start()
    time_votes(instance, tokens, 2, options.pause)  # to warm up
    quiet = time_votes(instance, tokens, options.seconds / 2, options.pause)

    instance.run("source", "start", "bench", "stream")
    pipe.recv()
    [worker] = [child for child in psutil.Process(instance.server.pid).children() if "sources" in child.cmdline()]
    began, cpu = time.monotonic(), sum(worker.cpu_times()[:2])
    with ThreadPoolExecutor(1) as pool:
        votes = pool.submit(time_votes, instance, tokens, options.seconds, options.pause)
        time.sleep(options.seconds)
        (read, kept), took, cpu = totals(instance), time.monotonic() - began, sum(worker.cpu_times()[:2]) - cpu
    stream.kill()
    return {
        "offered_per_second": offered,
        "read_per_second": round(read / took),
        "stored_per_second": round(kept / took),
        "worker_cpu_us_per_post": round(cpu / max(read, 1) * 1e6),
        "without_stream": quiet,
        "with_stream": votes.result(),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=Path, required=True, help="a file of English posts")
    parser.add_argument("--text-column", default="")
    parser.add_argument("--rate", type=int, default=5000, help="posts to store each second")
    parser.add_argument("--surplus", type=float, default=1.05, help="how many times that to offer")
    parser.add_argument("--seconds", "--size", type=float, default=60)
    parser.add_argument("--annotators", type=int, default=4)
    parser.add_argument("--pause", type=float, default=0.4, help="mean seconds between one annotator's votes")
    options = parser.parse_args()
    posts = islice(read_posts(options.posts, options.text_column), 50_000)
    texts = [post.text for post in posts if isinstance(post, PostRecord)]
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder))
        try:
            result = measure(instance, texts, options)
        finally:
            instance.kill()
    print(json.dumps(result, indent=2))
    return int(result["stored_per_second"] < options.rate or result["with_stream"]["p95_ms"] >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
