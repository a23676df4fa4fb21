"""Duplicate groups. Equal texts share one from the start; near copies are merged when a draw or snapshot needs it."""

from array import array
from collections.abc import Collection

from django.db import connection, transaction
from django.db.models import QuerySet
lazy import numpy as np

from collection.models import MergedText, Post
from collection.scanning import scan
from tiebreak.database import among, batches, insert_rows
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
lazy from collection.text.similarity import BANDS, NearCopies


def merged_groups(project_id: int, hashes: Collection[int]) -> dict[int, int]:
    """The groups that these text hashes have been merged into, where they have."""
    merged = MergedText.objects.filter(project=project_id)
    return dict(merged.filter(text_hash__in=among(hashes)).values_list("text_hash", "group")) if merged.exists() else {}


def merge_near_copies(project: Project, posts: QuerySet[Post], progress: Progress | None = None) -> int:
    """Merge the groups of the near copies among these posts, and return how many groups fewer there are.

    No split changes. Call it outside a transaction; stopping it half way does no harm.
    """
    progress = progress or Progress()
    posts = posts.filter(project=project)
    progress.step("Reading texts for near copies", posts.count())
    finder, found = NearCopies(), array("q")
    for rows in scan(posts, "group", "text", progress=progress):
        finder.add([text for _, _, text in rows])
        found.extend(group for _, group, _ in rows)
    if not found:
        return 0
    progress.step("Comparing texts", BANDS)
    before = np.array(found)
    after = finder.clusters(before, progress.advance)
    old, first = np.unique(before[before != after], return_index=True)
    new = after[before != after][first]
    progress.step("Grouping near copies", len(old))
    for moves in batches(zip(map(int, old), map(int, new), strict=True)):
        _move(project, dict(moves))
        progress.advance(len(moves))
    return len(old)


@transaction.atomic
def _move(project: Project, moves: dict[int, int]) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # an import may be adding copies
    if meanwhile := merged_groups(project.pk, {*moves, *moves.values()}):  # another merge is running
        moves = {old: meanwhile.get(new, new) for old, new in moves.items() if old not in meanwhile}
    with connection.cursor() as cursor:
        for model in (Post, MergedText):
            update = f'UPDATE {model._meta.db_table} SET "group" = %s WHERE project_id = %s AND "group" = %s'
            cursor.executemany(update, [(new, project.pk, old) for old, new in moves.items()])
    insert_rows(MergedText, ("text_hash", "group"), moves.items(), project_id=project.pk)
