"""Builds the project that is timed: a little of everything, as the tests have it, and then the bulk."""

import pickle
import random
from pathlib import Path

import numpy as np
from django.db import transaction
from django.utils import timezone
from tqdm import tqdm

from annotation.models import Item
from benchmarks.sampling import CORPORA, TAMIL, spliced
from collection.search import extend_index
from modeling.detection.methods.base import FLAGGED
from modeling.models import Detection, Doubt, Flag, LabelReview, StreamSession
from tests.support.furnished import furnish
from tests.support.simulated import LABELS, simulate
from tests.support.team import Team, command
from tiebreak.database import batches, insert_rows
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_here

SESSION = 1500  # posts


def build(folder: str, size: int, labelled: float, data: str) -> None:
    team = furnish(Team(), Path(folder))
    project = team.project
    Job.objects.filter(state__in=Job.UNFINISHED).update(state=Job.State.CANCELLED)
    for user in (team.annotators[0], team.manager):
        project.preferences.create(user=user, guideline_seen=2)
    people = [*team.annotators, *(team.join(f"colleague{number}") for number in range(4)), team.adjudicator]
    texts = tqdm(spliced(Path(data), [*CORPORA[::2], TAMIL]), "Building", size, disable=None)
    simulate(team.round, size, people, labelled, iter(texts))
    texts.close()
    command("lexicon", "add", team.slug, "hurtlex", Path(data, "hurtlex", "hurtlex_EN.tsv"))
    extend_index(project)
    team.large_snapshot = project.snapshots.get(pk=run_here("snapshot", project, {})["id"])
    team.review, team.detection = _review(team), _detection(team)
    Path(folder, "team.pickle").write_bytes(pickle.dumps(team))


def _review(team: Team) -> LabelReview:
    """Made up, like the detection, since its pages do not care how a ranking came about."""
    review, chance = team.project.label_reviews.create(finished_at=timezone.now()), random.Random(0)
    gold = list(Item.objects.filter(is_gold=True).values_list("pk", "label"))
    chance.shuffle(gold)
    for batch in batches(enumerate(gold, 1), 100_000):
        rows = []
        for rank, (item, label) in batch:
            likelier = LABELS[label == LABELS[0]] if rank <= len(gold) // 20 else ""
            copies = '{"NOT": 1, "OFF/UNT": 1}' if chance.random() < 0.005 else None
            rows.append((item, rank, label, 1 - rank / len(gold), likelier, copies))
        with transaction.atomic():
            insert_rows(Doubt, ("item_id", "rank", "label", "score", "likelier", "copies"), rows, review_id=review.pk)
    return review


def _detection(team: Team) -> Detection:
    posts = np.array(team.project.posts.order_by("pk").values_list("pk", flat=True))
    scored = np.zeros(len(posts), StreamSession.SCORED)
    scored["post"], scored["score"] = posts, np.random.default_rng(0).uniform(0, FLAGGED / 0.96, len(posts))
    sessions = np.split(scored, range(SESSION, len(posts), SESSION))
    flags = [(*row, n) for n, each in enumerate(sessions, 1) for row in each[each["score"] >= FLAGGED].tolist()]
    counts = {"session_count": len(sessions), "post_count": len(posts), "flag_count": len(flags)}
    with transaction.atomic():
        made = team.project.detections.create(method="adaptive", minutes=0, size=SESSION, round=team.round, **counts)
        rows = [(number, each.tobytes()) for number, each in enumerate(sessions, 1)]
        insert_rows(StreamSession, ("number", "scored"), rows, detection_id=made.pk)
        insert_rows(Flag, ("post_id", "score", "session"), flags, detection_id=made.pk)
    return made
