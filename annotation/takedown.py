"""A post that is taken down leaves the queue, and what people wrote about it goes. Its votes and its label stay."""

from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from annotation.gold.takedown import remove_releases
from annotation.models import Adjudication, Assignment, Guideline, Item, KnownAnswer, Prelabel, SchemeVersion, Snapshot
from annotation.queue.ledger import editing
from collection.models import Post
from collection.takedown import taken_down, without_quotations
from tiebreak.projects.archiving import deleting
from tiebreak.projects.models import Project
lazy from annotation.scrubbing import remove_project_files


@receiver(taken_down)
def _close_items(post_ids: list[int], **kwargs: Any) -> None:
    with editing(Item.objects.filter(post__in=post_ids, withdrawn=False)) as ledgers:
        for ledger in ledgers:
            ledger.item.withdrawn = True
    Prelabel.objects.filter(post__in=post_ids).delete()
    clear_notes(post_ids)


def clear_notes(post_ids: list[int]) -> None:
    """Any of them may quote the post."""
    if items := list(Item.objects.filter(post__in=post_ids).values_list("pk", flat=True)):
        noted = Assignment.objects.filter(~Q(note="", skip_reason=""), item__in=items)
        noted.update(note="", skip_reason="")
        Adjudication.objects.filter(item__in=items).update(reason="")
        KnownAnswer.objects.filter(item__in=items).update(explanation="")


@receiver(taken_down)
def _remove_examples(post_ids: list[int], asked_for: bool = False, **kwargs: Any) -> None:
    """Guidelines and schemes quote real posts, and snapshots and releases hold copies of both."""
    posts = list(Post.objects.filter(pk__in=post_ids).values_list("project", "text"))
    projects, texts = {project for project, _ in posts}, [text for _, text in posts]
    guidelines = Guideline.objects.filter(project__in=projects)
    _unquote(guidelines, "change", texts)
    quoted = _unquote(guidelines, "text", texts)
    quoted |= _unquote(SchemeVersion.objects.filter(project__in=projects), "tree", texts)
    snapshots = Snapshot.objects.filter(project__in=projects)
    if not quoted and (asked_for or Item.objects.filter(post__in=post_ids).exists()):
        # A scheme is reworded in place, so a snapshot may quote a post that the project no longer does.
        schemes = list(snapshots.values_list("record__scheme", flat=True).distinct())
        quoted = without_quotations(schemes, texts) != schemes
    if quoted:
        _unquote(snapshots, "record", texts)
        remove_releases(projects)


def _unquote(rows: QuerySet[Any], field: str, texts: list[str]) -> bool:
    found = False
    for pk, value in list(rows.values_list("pk", field)):
        if (cleared := without_quotations(value, texts)) != value:
            found = bool(rows.filter(pk=pk).update(**{field: cleared}))
    return found


@receiver(deleting)
def _remove_files(project: Project, **kwargs: Any) -> None:
    remove_project_files(project)
