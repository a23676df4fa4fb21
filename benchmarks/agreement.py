"""Time the quality pages, API and commands of a real server whose project holds a million simulated votes.

python -m benchmarks.agreement [--size 1000000] [--annotators 8] [--days 365] [--votes-per-item 2]

DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import requests

from tests.support.instance import Instance

SHARES = {"NOT": 67, "OFF/TIN/IND": 18, "OFF/TIN/GRP": 8, "OFF/TIN/OTH": 3, "OFF/UNT": 4}  # as in OLID
ARMS = ["random", "lexicon", "model"]
PAGES = {
    "Agreement page": "/p/big/agreement/",
    "Agreement page, whole path in one arm": "/p/big/agreement/?level=whole&arm=lexicon",
    "Overview": "/p/big/overview/",
    "Posts behind a rare cell": "/p/big/agreement/posts/?level=C&row=OFF/TIN/OTH&column=OFF/TIN/GRP",
    "Agreement API": "/api/v1/projects/big/agreement/",
    "Annotators page": "/p/big/annotators/",
    "My work": "/p/big/my-work/",
}


def fill(size: int, annotators: int, days: int, seats: int) -> None:
    """Runs inside the instance. Rows go in directly, as an import's do; the tallies are the product's own."""
    from django.contrib.auth.models import User
    from django.db import connection, transaction
    from django.test import Client
    from django.utils import timezone
    from tqdm import tqdm

    from annotation.models import Item, Round, Vote
    from annotation.queue.people import annotator_for, imported_annotator
    from annotation.queue.resolution import resolve
    from annotation.tallies import Facts, recount
    from collection.models import Origin, Post
    from tiebreak.database import batches, insert_rows

    round, manager, chance = Round.objects.get(), User.objects.get(), random.Random(0)
    project, labels, weights = round.project, list(SHARES), list(SHARES.values())
    team = [
        annotator_for(project, manager),
        *(imported_annotator(project, f"person {n}") for n in range(1, annotators)),
    ]
    skills = {person.pk: chance.uniform(0.65, 0.95) for person in team}
    origin, began, posts = Origin.objects.create(project=project), timezone.now() - timedelta(days), size // seats

    for numbers in tqdm(list(batches(range(1, posts + 1), 5000)), "Simulating votes", disable=None):
        items, votes = [], []
        for number in numbers:
            truth, when = chance.choices(labels, weights)[0], began + timedelta(days * number / posts)
            people = chance.sample(list(skills), min(seats + 1, annotators))
            given = [truth if chance.random() < skills[one] else chance.choices(labels, weights)[0] for one in people]
            third = given[2] if seats == 2 < annotators and given[0] != given[1] else None
            outcome, guideline = resolve(given[:seats], third, seats, tie_break=True), 1 + 3 * (number - 1) // posts
            first = " ".join(f"{one}:{label}" for one, label in sorted(zip(people[:seats], given, strict=False)))
            place = chance.choice(ARMS), chance.choices(["train", "dev", "test"], [7, 1, 2])[0]
            items.append(Facts(round.pk, *place, *outcome, bool(outcome.label), first, guideline, when.date()))
            at = connection.ops.adapt_datetimefield_value(when)
            for seat in range(seats + bool(third)):
                kind = "first" if seat < seats else "tie-break"
                votes.append((number, people[seat], seat, kind, given[seat], guideline, chance.uniform(2, 12), at))
        with transaction.atomic():  # in a new database, posts and items are numbered from 1
            texts = [(str(number), f"Post number {number}", number) for number in numbers]
            insert_rows(Post, ("key", "text", "group"), texts, project_id=project.pk, origin_id=origin.pk)
            rows = [(number, *facts) for number, facts in zip(numbers, items, strict=True)]
            insert_rows(Item, ("post_id", *Facts._fields), rows, seats=seats)
            fields = ("item_id", "annotator_id", "seat", "kind", "label", "guideline", "seconds", "created_at")
            insert_rows(Vote, fields, votes, scheme=1)
            recount(Counter(items))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have, over a year
    client = Client()
    client.force_login(manager)
    print(client.session.session_key)


def report(name: str, action: Callable[[], object], repeats: int) -> None:
    times = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    first, *later = times
    print(
        f"{name:40} first {first:7.0f} ms   then median {statistics.median(later):6.0f} ms, worst {max(later):6.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=1_000_000, help="first votes; tie-breaks come on top")
    parser.add_argument("--annotators", type=int, default=8)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--votes-per-item", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, requests.Session() as browser:
        instance = Instance(Path(folder), os.environ.get("DATABASE_URL", ""))
        instance.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        instance.run("project", "create", "big")
        instance.run("member", "add", "big", "manager", "--role", "manager")
        shape = options.size, options.annotators, options.days, options.votes_per_item
        print("Simulating {:,} first votes by {} people over {} days, {} to a post.".format(*shape), flush=True)
        browser.cookies["tiebreak"] = instance.python(f"from benchmarks.agreement import fill; fill{shape}")
        browser.trust_env = False

        def fetch(path: str) -> None:
            reply = browser.get(instance.url + path, allow_redirects=False, timeout=300)
            assert reply.status_code == 200, f"{path} gave {reply.status_code}"

        try:
            instance.start()
            for name, path in PAGES.items():
                report(name, partial(fetch, path), options.repeats)
            report("Hours export", partial(fetch, "/p/big/annotators/hours.csv"), 1)
            report("tiebreak agreement", partial(instance.run, "agreement", "big"), 2)
        finally:
            instance.kill()


if __name__ == "__main__":
    main()
