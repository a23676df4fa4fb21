"""A large project, quickly. Rows go in directly; outcomes and running counts are the product's own."""

import random
from collections import Counter
from datetime import timedelta
from functools import cache
from itertools import count, islice

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from annotation.models import Adjudication, Assignment, Item, Prelabel, Prelabelling, Vote
from annotation.queue import lanes
from annotation.queue.people import annotator_for
from annotation.queue.resolution import Outcome, resolve
from annotation.tallies import Facts, recount
from collection.models import Pick, Post
from collection.splits import TEST, draw_split
from collection.text.normalise import text_hash
from tiebreak.database import batches, insert_rows
from tiebreak.projects.models import Event

LABELS, SHARES = ("NOT", "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH", "OFF/UNT"), (67, 85, 93, 96, 100)  # cumulative
YEAR = timedelta(365)
LEAD = 0.75  # of the labelled posts, the share that the first person has voted on
RULED = 0.9  # of the disputes
FLAGGED = 0.001
COLUMNS = {
    Vote: ("item_id", "annotator_id", "seat", "kind", "label", "suggestion", "seconds", "created_at"),
    Assignment: ("item_id", "annotator_id", "seat", "suggestion", "note", "expires_at", "answered_at"),
    Adjudication: ("item_id", "label", "created_at"),
    Event: ("detail",),
    Prelabel: ("post_id", "label", "confidence"),
}


def made_up(seed=0):
    chance, words = random.Random(seed), [f"word{number}" for number in range(5000)]
    return (" ".join(chance.choices(words, k=14)) for _ in count())


def simulate(round, size, users=(), labelled=0.0, texts=None):
    """Add `size` posts to an OLID project, and queue them as one draw of the whole pool.

    Over the past year `users`, three or more, have `labelled` that share of them, with pre-labels. The first is far
    ahead: half of the other posts have that person's vote alone.
    """
    project, texts = round.project, texts or made_up()
    before, origin = project.posts.count(), project.origins.create(name="simulated", size=size)
    arm = {"drawn": size, "posts": size, "squared_weights": size, "filtered": False, "taken_before": before}
    design = {"plan": {"all": True, "round": round.name}, "pool": before + size, "keyword_posts": 0}
    sample = project.samples.create(seed=0, design=design | {"arms": {"all": arm}}, last_item=_last(Item))
    study = _Study(round, [annotator_for(project, user).pk for user in users], labelled, size)
    for numbered in batches(enumerate(islice(texts, size), before), 20_000):
        rows = [(str(key), text, group := text_hash(text), draw_split(project, group)) for key, text in numbered]
        with transaction.atomic():
            insert_rows(Post, ("key", "text", "group", "split"), rows, project_id=project.pk, origin_id=origin.pk)
            posts = dict(zip(_newest(Post, len(rows)), (row[-1] for row in rows), strict=True))
            picks = [(post,) for post in posts]
            insert_rows(Pick, ("post_id",), picks, sample_id=sample.pk, arm="all", probability=1)
            study.add(posts)
    if labelled:
        Prelabelling.objects.update_or_create(project=project, defaults={"source": "simulated"})
    project.samples.filter(pk=sample.pk).update(last_post=_last(Post))
    if connection.vendor == "postgresql":  # as autovacuum would have, by now
        connection.cursor().execute("ANALYZE" if connection.in_atomic_block else "VACUUM ANALYZE")


def _last(model):
    return model.objects.aggregate(last=Max("pk", default=0))["last"]


def _newest(model, size):
    """Nobody else is writing, so the rows just inserted have the highest ids."""
    return range((last := _last(model)) - size + 1, last + 1)


class _Study:
    def __init__(self, round, people, labelled, size):
        self.round, self.people, self.labelled = round, people, labelled
        self.chance, self.now, self.step = random.Random(size), timezone.now() - YEAR, YEAR / size
        self.skills = {person: self.chance.uniform(0.65, 0.95) for person in people}
        self.resolve = cache(lambda first, third: resolve(list(first), third, 2, tie_break=True))

    def add(self, posts):
        """`posts` maps ids to splits. They are labelled in a shuffled order, as the queue hands them out."""
        self.rows, items, facts = {model: [] for model in COLUMNS}, [None] * len(posts), Counter()
        for place, (post, split) in self.chance.sample(list(enumerate(posts.items())), len(posts)):
            found, *more = self._item(place, post, split)
            facts[found] += 1
            items[place] = (post, *found, *more, self.chance.getrandbits(62))
        fields = ("post_id", *Facts._fields, "lane", "suggestion_seat", "ruling", "ruled_by", "rank")
        insert_rows(Item, fields, items, seats=2)
        recount(facts)
        ids = _newest(Item, len(items))
        same = {
            Vote: {"scheme": 1, "guideline": 1},
            Assignment: {"state": "voted"},
            Adjudication: {"annotator_id": self.people and self.people[-1]},
            Event: {
                "project_id": self.round.project_id,
                "action": "adjudicate",
                "who": "simulated",
                "slug": self.round.project.slug,
            },
            Prelabel: {"source": "simulated"},
        }
        for model, rows in self.rows.items():
            if rows:
                rows = [(ids[place], *row) for place, *row in rows] if "item_id" in COLUMNS[model] else rows
                insert_rows(model, COLUMNS[model], rows, **same[model])

    def _label(self):
        return self.chance.choices(LABELS, cum_weights=SHARES)[0]

    def _answer(self, truth, skill):
        return truth if self.chance.random() < skill else self._label()

    def _item(self, place, post, split):
        chance, fate = self.chance, self.chance.random()
        seat = None if split == TEST else chance.getrandbits(1)
        self.now += self.step
        if not self.labelled:
            return Facts(self.round.pk, "all", split), lanes.FRESH_LANE, seat, "", ""
        truth, sure = self._label(), chance.uniform(0.5, 1)
        suggestion = self._answer(truth, 0.7)
        if fate >= self.labelled and seat is not None:
            self.rows[Prelabel].append((post, suggestion, sure))
        if fate >= (1 + self.labelled) / 2:
            return Facts(self.round.pk, "all", split), lanes.FRESH_LANE, seat, "", ""

        people = chance.sample(self.people[1:], min(3, len(self.people) - 1))
        if fate >= self.labelled or len(people) < 3 or chance.random() < LEAD:
            people = [self.people[0], *people[:2]]
        given = [self._answer(truth, self.skills[person]) for person in people]
        given = given[: 1 if fate >= self.labelled else 2 if given[0] == given[1] else 3]
        at = connection.ops.adapt_datetimefield_value(self.now)
        for own, (person, label) in enumerate(zip(people, given, strict=False)):
            shown, kind = suggestion * (own == seat and sure >= 0.6), "first" if own < 2 else "tie-break"
            self.rows[Vote].append((place, person, own, kind, label, shown, round(chance.uniform(2, 12), 3), at))
            self.rows[Assignment].append((place, person, own, shown, "Odd" * (chance.random() < FLAGGED), at, at))
        outcome = self.resolve(tuple(given[:2]), given[2] if given[2:] else None)
        ruling = truth * (outcome.state == Item.State.DISPUTED and chance.random() < RULED)
        if ruling:
            outcome = Outcome(Item.State.SETTLED, ruling, "adjudication")
            self.rows[Adjudication].append((place, ruling, at))
            self.rows[Event].append((f"Ruled {ruling} on a post.",))
        state, label, settled_by = map(str, outcome)
        first = " ".join(f"{person}:{label}" for person, label in sorted(zip(people, given[:2], strict=False)))
        facts = Facts(self.round.pk, "all", split, state, label, settled_by, bool(label), first, 1, self.now.date())
        lane = "" if given[1:] else lanes.lane_of(lanes.HAS_VOTE, people[:1])
        return facts, lane, seat, ruling, settled_by * bool(ruling)
