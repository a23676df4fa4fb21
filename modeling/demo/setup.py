"""A study that is two thirds done: agreement to read, disputes to settle, a trained model and posts left to label."""

import sys

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Item
from annotation.projects import create_project
from annotation.queue.lanes import FRESH_LANE
from annotation.sampling.drawing import draw
from annotation.schemes.loading import preset
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Origin
from collection.posts import post_rows, store_posts
from collection.records import PostRecord
from collection.sampling.plan import Plan
from modeling.demo.colleagues import COLLEAGUES, SLUG, work_through
from modeling.demo.posts import demo_posts
from modeling.models import Run
from modeling.runs.starting import train
from tiebreak.projects.members import account_named, set_role
from tiebreak.projects.models import Link, Project, Role
from tiebreak.projects.tokens import issue_link

VISITOR = "visitor"
INSULTS = ("idiot", "idiots", "fool", "clown", "stupid", "useless", "garbage", "rubbish", "احمق", "دلقک", "آشغال")


def prepare_demo() -> str:
    """Build the demo if it is not there yet, and return a link that signs the visitor in."""
    visitor = account_named(VISITOR, create=True)
    project = Project.objects.filter(slug=SLUG).first() or _build(visitor)
    if not Run.objects.filter(project=project).exists():
        train(project, "quick", activate=True)
        _bring_prelabels_forward(project)
    return issue_link(Link.Purpose.SIGN_IN, project, user=visitor)


@transaction.atomic
def _build(visitor: User) -> Project:
    print("Building the demo project…", file=sys.stderr)
    visitor.is_staff = visitor.is_superuser = True
    visitor.save()
    project = create_project(SLUG, *preset("olid"), name="Demo", manager=visitor)
    for name in COLLEAGUES:
        set_role(project, account_named(name, create=True), Role.ANNOTATOR)

    records = [PostRecord(post.id, post.text, post.language) for post in demo_posts().values()]
    origin = Origin.objects.create(project=project, name="Demo posts (model-written, model-labelled)")
    store_posts(origin, post_rows(project, records))
    create_lexicon(project, "mild-insults", map(Entry, INSULTS))
    draw(project, Plan(random=180, lexicon="mild-insults", size=15, seed=1))
    work_through(project)
    draw(project, Plan(all=True, seed=1))
    return project


def _bring_prelabels_forward(project: Project) -> None:
    """Chance decides which seat sees a pre-label, but a visitor should meet one soon: the two surest come early."""
    waiting = Item.objects.filter(round__project=project, lane=FRESH_LANE).order_by("rank")
    surest = waiting.filter(post__prelabel__isnull=False).order_by("-post__prelabel__confidence")[:2]
    waiting.filter(pk__in=surest.values("pk")).update(rank=waiting[1].rank, suggestion_seat=0)
