"""Where models hand their suggestions over. The queue shows each to one seat of an item."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from annotation.models import Item, Prelabel, Prelabelling
from annotation.schemes.loading import scheme_of
from collection.models import Post
from tiebreak.database import among, batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.prepared import prepared
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

Suggestion = tuple[int, str, float | None]  # post, label, confidence

# A pre-label is judged when it is handed out, so a new source or threshold holds at once, for any number of them.
_CURRENT = Q(prelabel__source=F("project__prelabelling__source"))
_SURE = Q(prelabel__confidence=None) | Q(prelabel__confidence__gte=F("project__prelabelling__least_confidence"))


def prelabelling_of(project: Project) -> Prelabelling:
    return Prelabelling.objects.filter(project=project).first() or Prelabelling(project=project)


def posts_to_prelabel(project: Project) -> QuerySet[Post]:
    """The posts for which someone may yet be shown a suggestion."""
    items = Item.objects.filter(round__in=project.rounds.all(), state=Item.State.OPEN, suggestion_seat__isnull=False)
    return Post.objects.pool(project).filter(pk__in=items.values("post"))


def lacking_prelabels(project: Project, source: str) -> QuerySet[Post]:
    return posts_to_prelabel(project).exclude(prelabel__source=source)


@prepared
def suggestions_for(posts: list[int]) -> QuerySet[Post, Any]:
    """The suggestions that may be shown for these posts."""
    shown = Post.objects.filter(_CURRENT & _SURE, pk__in=posts)
    return shown.values_list("pk", "prelabel__label", "prelabel__confidence")


def set_prelabels(project: Project, suggestions: Iterable[Suggestion], source: str, from_model: bool = False) -> int:
    """Replace the project's pre-labels, as `add_prelabels` stores them. Only a model's are kept fresh by retraining."""
    changes = {"source": source, "from_model": from_model} | ({} if from_model else {"retrain": False})
    Prelabelling.objects.update_or_create(project=project, defaults=changes)
    shown = add_prelabels(project, suggestions, source)
    stale = Prelabel.objects.filter(post__project=project).exclude(source=source)
    for posts in batches(list(stale.values_list("pk", flat=True))):
        stale.filter(pk__in=among(posts), post__project__prelabelling__source=source).delete()
    Prelabelling.objects.filter(project=project).update(filled_at=0)  # posts may have been queued meanwhile
    return shown


def stop_model_prelabels(project: Project) -> None:
    """Those from a file stay. Retraining stops, or it would bring a model back."""
    Prelabelling.objects.filter(project=project, from_model=True).update(source="", from_model=False, retrain=False)


def add_prelabels(project: Project, suggestions: Iterable[Suggestion], source: str) -> int:
    """Returns how many may be shown. It stops once another source has taken over.

    A label that is not a whole path of today's scheme is left out. `suggestions` must not hold a cursor open.
    """
    leaves, shown = set(scheme_of(project).leaves), 0
    for batch in batches(suggestions):
        with transaction.atomic():
            current = Prelabelling.objects.select_for_update().filter(project=project, source=source).first()
            if not current:
                break
            posts = among(post for post, _, _ in batch)
            standing = set(Post.objects.filter(pk__in=posts, taken_down_at=None).values_list("pk", flat=True))
            rows = [(post, label, sure) for post, label, sure in batch if label in leaves and post in standing]
            Prelabel.objects.filter(post__in=posts).delete()
            insert_rows(Prelabel, ("post_id", "label", "confidence"), rows, source=source)
        shown += sum(sure is None or sure >= current.least_confidence for *_, sure in rows)
    return shown


def set_prelabelling(project: Project, *, retrain: bool | None = None, least_confidence: float | None = None) -> None:
    """Change what is given. A new threshold holds for the stored pre-labels too."""
    row, _ = Prelabelling.objects.get_or_create(project=project)
    if least_confidence is not None:
        if not 0 <= least_confidence <= 1:
            raise Refusal("The least confidence lies between 0% and 100%.")
        if least_confidence != row.least_confidence:
            Prelabelling.objects.filter(project=project).update(least_confidence=least_confidence)
            record(project, "pre-labels", f"Set pre-labels to be withheld below {least_confidence:.0%}.")
    if retrain is not None and retrain != row.retrain:
        Prelabelling.objects.filter(project=project).update(retrain=retrain, trained_at=0)
        record(project, "pre-labels", f"Switched retraining {'on' if retrain else 'off'}.")


def count_prelabels(project: Project, *settings: Any) -> dict[str, int]:
    """The open posts that may show a suggestion. `settings` only tell kept counts apart."""
    return posts_to_prelabel(project).aggregate(
        waiting=Count("pk"),
        ready=Count("pk", filter=_CURRENT & _SURE),
        withheld=Count("pk", filter=_CURRENT & ~_SURE),
    )


def describe_prelabels(project: Project) -> dict[str, Any]:
    return describe_prelabelling(project) | count_prelabels(project)


def describe_prelabelling(project: Project) -> dict[str, Any]:
    row = prelabelling_of(project)
    job = row.retrain_job
    latest = job and (job.error or (job.result or {}).get("summary") or f"It is {job.state}.")
    settings = {"source": row.source or None, "least_confidence": row.least_confidence, "retrain": row.retrain}
    return settings | {"last_retraining": latest}
