"""Setting up the practice round and the control items. The queue hands them out."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Annotator, Assignment, Item, KnownAnswer, Round, Vote
from annotation.queue.checks import Score, check_items, scores
from annotation.queue.ledger import change, editing
from annotation.queue.people import annotator_for
from annotation.schemes.loading import scheme_of
from annotation.study.rounds import who_may_label
from collection.models import Post
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

MOST_CHECKS = 1000
USUAL_PERCENT = {Round.Kind.PRACTICE.value: 80, Round.Kind.CONTROL.value: 5}
HIGHEST_PERCENT = {Round.Kind.PRACTICE.value: 100, Round.Kind.CONTROL.value: 50}
TRUSTED = ("agreement", "adjudication", "import")


def check_round(project: Project, kind: str) -> Round:
    """It starts switched off, under a name that no other round can have."""
    defaults = {"kind": kind, "paused": True, "yields_gold": False, "percent": USUAL_PERCENT[kind]}
    return Round.every.get_or_create(project=project, name=f"({kind})", defaults=defaults)[0]


def checks_in(round: Round) -> QuerySet[Item]:
    return round.items.filter(withdrawn=False).select_related("post", "known").order_by("pk")


def switch(round: Round, on: bool, percent: int | None = None) -> None:
    percent = round.percent if percent is None else percent
    if not 1 <= percent <= HIGHEST_PERCENT[round.kind]:
        raise Refusal(f"For {round.kind}, give a percentage from 1 to {HIGHEST_PERCENT[round.kind]}.")
    if on and not checks_in(round).exists():
        raise Refusal(f"Add some {round.kind} posts first.")
    change(round, paused=not on, percent=percent)


def _in_the_way(round: Round) -> QuerySet[Item]:
    """Nobody may meet a check as a real item, nor a control item whose answer they were told in practice."""
    unfinished = Q(round__kind=Round.Kind.STUDY, state__in=(Item.State.OPEN, Item.State.TIE_BREAK))
    return Item.objects.filter(unfinished | ~Q(round__kind=Round.Kind.STUDY)).exclude(round=round)


@transaction.atomic
def add_checks(round: Round, keys: Sequence[str], label: str = "", explanation: str = "") -> int:
    """Add posts by id, or change their answer. With no label, each has its gold label as the answer."""
    project = Project.objects.select_for_update(no_key=True).get(pk=round.project_id)  # as `enqueue` does
    if len(keys) > MOST_CHECKS or checks_in(round).exclude(post__key__in=keys).count() + len(set(keys)) > MOST_CHECKS:
        raise Refusal(f"A project has at most {MOST_CHECKS:,} {round.kind} posts.")
    if label:
        scheme_of(project).require_leaf(label)
    posts = {post.key: post for post in Post.objects.pool(project).filter(key__in=keys)}
    if unknown := [key for key in keys if key not in posts]:
        raise Refusal(f"There is no post with the id “{unknown[0]}”.")
    if busy := _in_the_way(round).filter(post__in=posts.values()).first():
        use = f"serves as {busy.round.kind}" if busy.round.is_check else f"is being labelled in “{busy.round.name}”"
        raise Refusal(f"The post “{busy.post.key}” {use}. Choose one that is finished, or was never queued.")
    gold = dict(Item.objects.filter(post__in=posts.values(), is_gold=True).values_list("post", "label"))
    for key in dict.fromkeys(keys):
        post = posts[key]
        if not (answer := label or gold.get(post.pk)):
            raise Refusal(f"The post “{key}” has no gold label, so say what its answer is.")
        fields = {"arm": "", "split": post.split, "seats": 0, "withdrawn": False, "state": Item.State.OPEN}
        item, _ = Item.objects.update_or_create(round=round, post=post, defaults=fields)
        KnownAnswer.objects.update_or_create(item=item, defaults={"label": answer, "explanation": explanation})
    return len(posts)


def draw_checks(round: Round, count: int) -> int:
    """Add gold posts at random, from those that nobody disputed or an adjudicator decided."""
    project = round.project
    gold = Item.objects.filter(round__in=project.rounds.all(), is_gold=True, state=Item.State.SETTLED)
    used = Exists(_in_the_way(round).filter(post=OuterRef("post"))) | Exists(round.items.filter(post=OuterRef("post")))
    fit = gold.filter(~used, settled_by__in=TRUSTED, label__in=scheme_of(project).leaves, post__taken_down_at=None)
    keys = list(fit.order_by("?").values_list("post__key", flat=True)[: min(count, MOST_CHECKS + 1)])
    if not keys:
        raise Refusal("No gold post is left to draw. Import labels or settle some posts, or add posts by id.")
    return add_checks(round, keys)


def remove_check(round: Round, key: str) -> None:
    """Its answers no longer count. With the last one gone, the round is switched off."""
    with editing(round.items.filter(post__key=key)) as ledgers:
        if not ledgers:
            raise Refusal(f"“{key}” is not a {round.kind} post.")
        ledgers[0].item.withdrawn = True
    if not checks_in(round).exists():
        change(round, paused=True)


def admit(annotator: Annotator) -> None:
    change(annotator, practice=Annotator.Practice.PASSED)


@transaction.atomic
def practise_again(annotator: Annotator) -> None:
    """Practice answers are not data, so the last attempt is simply deleted."""
    change(annotator, practice="")
    items = check_items(annotator.project_id, Round.Kind.PRACTICE)
    for model in (Vote, Assignment):  # by a join, SQLite would read all of their votes
        model.objects.filter(annotator=annotator, item__in=items).delete()


def scores_of_people(round: Round) -> list[tuple[Annotator, Score]]:
    """For practice it lists every member who may label, so that a manager can let them in beforehand."""
    found = scores(round.project_id, round.kind)
    if round.is_practice:
        people = [annotator_for(round.project, user) for user in who_may_label(round.project)]
    else:
        people = list(Annotator.objects.filter(pk__in=found).order_by("name"))
    return [(person, found.get(person.pk, Score())) for person in people]


def scores_of_posts(items: list[Item]) -> list[tuple[Item, Score]]:
    """A post that most people get wrong may have the wrong answer."""
    labels = defaultdict(list)
    for item_id, label in Vote.objects.filter(item__in=items, standing=True).values_list("item", "label"):
        labels[item_id].append(label)
    return [(item, Score(sum(map(item.known.accepts, labels[item.pk])), len(labels[item.pk]))) for item in items]
