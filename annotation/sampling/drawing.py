"""Drawing a sample and queueing it: whole, once, or not at all."""

import json
import random
import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.models import Item, Round
from annotation.queue.enqueue import enqueue, round_named
from annotation.queue.lanes import FRESH_LANE
from annotation.queue.ledger import locked
from annotation.queue.pacing import LONE_WORK, batch_work
from annotation.sampling.guided import aim_of, outside_test
from annotation.tallies import Facts, recount
from collection.duplicates import merge_near_copies
from collection.lexicons.terms import active_rows, lexicon_named
from collection.models import Lexicon, Origin, Pick, Post, Sample
from collection.sampling.filters import passing
from collection.sampling.plan import FILTERS, MODEL_ARMS, Plan
from tiebreak.database import BATCH, among, batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
lazy from collection.sampling.choosing import Frame, Guide, choose

MOST_TO_GROUP = 30_000  # in a larger pool, queueing everything leaves near copies for the snapshot to find
PICK_FIELDS = ("post_id", "arm", "terms", "probability", "group_size")


def check_plan(project: Project, plan: Plan) -> tuple[Round, Lexicon | None]:
    lexicon = lexicon_named(project, plan.lexicon) if plan.lexicon else None
    if lexicon and not active_rows(lexicon).exists():
        raise Refusal(f"Every term of “{lexicon.name}” is switched off.")
    if project.origins.filter(pk__in=plan.sources).count() < len(set(plan.sources)):
        raise Refusal(f"One of the chosen sources is not in {project.slug}.")
    if plan.model:
        aim_of(project, plan.aim)
    return round_named(project, plan.round), lexicon


def draw(
    project: Project, plan: Plan, progress: Progress | None = None, job: Job | None = None, guide: Guide | None = None
) -> Sample:
    """A sample that found no posts is returned, but not stored. A job that runs again gets its first sample."""
    progress = progress or Progress()
    round, lexicon = check_plan(project, plan)
    sample = project.samples.filter(job=job, state=Sample.State.DRAWN).first() if job else None
    if sample is None:
        sample = _begin(project, plan, job)
        try:
            pool = Post.objects.pool(project).filter(pk__lte=sample.last_post)
            _group_near_copies(sample, pool, plan, progress)
            if plan.all:
                sample.design["arms"] = _queue_all(sample, round, pool, plan, progress)
            else:
                sample.design["arms"] = _queue_drawn(sample, round, pool, plan, lexicon, guide, progress)
            sample.state = Sample.State.DRAWN
            sample.save()
        except BaseException:
            undo_draw(sample)
            raise
    if plan.all:
        sample.design["queued_again"] = _queue_again(sample, round, plan)
    if sample.picks.exists():
        sample.save()
    else:
        sample.delete()
    return sample


def _begin(project: Project, plan: Plan, job: Job | None) -> Sample:
    for other in project.samples.filter(state=Sample.State.DRAWING):
        if other.job is None or other.job == job or other.job.finished:
            undo_draw(other)
    seed = secrets.randbelow(10**9) if plan.seed is None else plan.seed
    given = plan.given() | {"seed": seed}
    if plan.sources:  # names, since a snapshot's hash must not depend on the database
        given["sources"] = list(
            project.origins.filter(pk__in=plan.sources).order_by("pk").values_list("name", flat=True)
        )
    if plan.examples:  # a record that is published must not quote them
        given["examples"] = len(plan.examples)
    last_post = project.posts.aggregate(last=Max("pk", default=0))["last"]
    pool = Post.objects.pool(project).filter(pk__lte=last_post)
    keyword_origins = list(project.origins.filter(strategy=Origin.Strategy.KEYWORD))
    design = {"plan": given, "pool": pool.count(), "keyword_posts": pool.filter(origin__in=keyword_origins).count()}
    try:
        with transaction.atomic():
            last_item = Item.objects.aggregate(last=Max("pk", default=0))["last"]
            return project.samples.create(
                job=job, state=Sample.State.DRAWING, seed=seed, design=design, last_post=last_post, last_item=last_item
            )
    except IntegrityError:
        raise Refusal(f"Another draw is running in {project.slug}. Wait for it, or cancel it under Jobs.") from None


def _group_near_copies(sample: Sample, pool: QuerySet[Post], plan: Plan, progress: Progress) -> None:
    """Before any split is drawn, since splits never change."""
    same_pool = sample.project.samples.filter(last_post=sample.last_post, design__pool=sample.design["pool"])
    done = same_pool.filter(design__near_copies_grouped=True).exists()
    wanted = not plan.all or sample.design["pool"] <= MOST_TO_GROUP
    if wanted and not done:
        merge_near_copies(sample.project, pool, progress)
    sample.design["near_copies_grouped"] = wanted or done


def _queue_drawn(
    sample: Sample,
    round: Round,
    pool: QuerySet[Post],
    plan: Plan,
    lexicon: Lexicon | None,
    guide: Guide | None,
    progress: Progress,
) -> dict[str, Any]:
    project = sample.project
    taken = project.posts.filter(Exists(Item.objects.filter(post=OuterRef("pk"))))
    drawn = choose(Frame(project, pool, taken, plan, progress), lexicon, sample.seed, guide)
    progress.step("Queueing", len(drawn.choices))
    shuffle = random.Random(sample.seed)
    for choices in batches(drawn.choices):
        rows = [(post, arm, terms and json.dumps(terms), *rest) for post, arm, terms, *rest in choices]
        _queue(sample, round, rows, shuffle)
        progress.advance(len(choices))
    return drawn.arms


def _without_gold(pool: QuerySet[Post], round: Round) -> QuerySet[Post]:
    barring = Q(is_gold=True) | Q(round=round) | ~Q(round__in=list(round.project.rounds.all()))
    return pool.filter(~Exists(Item.objects.filter(barring, post=OuterRef("pk"))))


def count_without_gold(round: Round) -> int:
    """What queueing everything would add to the round, before any filter."""
    return _without_gold(Post.objects.pool(round.project), round).count()


def _queue_all(sample: Sample, round: Round, pool: QuerySet[Post], plan: Plan, progress: Progress) -> dict[str, Any]:
    fresh = _without_gold(pool, round).filter(pick=None)
    filtered = bool(plan.given().keys() & FILTERS)
    untaken = fresh.exclude(origin__strategy=Origin.Strategy.KEYWORD) if sample.design["keyword_posts"] else fresh
    before = untaken.count()
    progress.step("Queueing", fresh.count() if sample.design["keyword_posts"] else before)
    shuffle, count = random.Random(sample.seed), 0
    for page in passing(fresh, plan, progress=progress, size=LONE_WORK):
        for rows in batches(page, batch_work()):
            count += _queue(sample, round, [(post, "all", None, 1.0, 1) for (post,) in rows], shuffle)
    record = {"drawn": count, "posts": count, "squared_weights": count, "filtered": filtered and untaken.exists()}
    return {"all": record | {"taken_before": sample.design["pool"] - sample.design["keyword_posts"] - before}}


def _queue_again(sample: Sample, round: Round, plan: Plan) -> int:
    """Posts that were drawn for another round, such as a pilot, keep their record. This is safe to repeat."""
    earlier = sample.project.samples.exclude(pk=sample.pk).exclude(design__plan__round=round.name)
    posts = _without_gold(Post.objects.pool(sample.project), round).filter(pick__sample__in=earlier)
    pages = passing(posts, plan, "pick__arm", progress=Progress()) if earlier.exists() else ()
    shuffle = random.Random(sample.seed + 1)
    return sum(enqueue(round, arms, shuffle) for page in pages for arms in batches(page))


@transaction.atomic
def _queue(sample: Sample, round: Round, rows: Sequence[tuple[Any, ...]], shuffle: random.Random) -> int:
    posts = Post.objects.filter(pk__in=among([row[0] for row in rows]))
    gone = set(posts.exclude(taken_down_at=None).values_list("pk", flat=True))
    if guided := [post for post, arm, *_ in rows if arm in MODEL_ARMS]:
        gone |= set(guided).difference(outside_test(sample.project, guided))
    rows = [row for row in rows if row[0] not in gone]  # taken down, or given to the test split, since they were chosen
    insert_rows(Pick, PICK_FIELDS, rows, sample_id=sample.pk)
    enqueue(round, [row[:2] for row in rows], shuffle)
    return len(rows)


def undo_draw(sample: Sample) -> None:
    """Take back an unfinished draw. Items that somebody has been handed stay, with no probability."""
    queued = Item.objects.filter(round__name=sample.design["plan"]["round"], pk__gt=sample.last_item)
    after = 0
    while posts := list(sample.picks.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[: BATCH // 2]):
        after = posts[-1]
        with transaction.atomic():
            items = list(locked(queued.filter(post__in=posts)))
            untouched = [item for item in items if item.lane == FRESH_LANE]
            kept = {item.post_id for item in items if item.lane != FRESH_LANE}
            recount({facts: -count for facts, count in Counter(map(Facts.of, untouched)).items()})
            Item.objects.filter(pk__in=[item.pk for item in untouched]).delete()
            Pick.objects.filter(pk__in=set(posts) - kept).delete()
    if sample.picks.update(probability=None):
        Sample.objects.filter(pk=sample.pk).update(state=Sample.State.STOPPED)
    else:
        sample.delete()
