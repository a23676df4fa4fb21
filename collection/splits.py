"""Train, dev and test. A post gets its split once, and shares it with its copies."""

from collections import defaultdict
from collections.abc import Sequence

from collection.models import Post, Split
from tiebreak.database import among
from tiebreak.projects.models import Project

TRAIN, DEV, TEST = Split.TRAIN.value, Split.DEV.value, Split.TEST.value


def draw_split(project: Project, group: int) -> str:
    """A group is a hash of text, so it serves as the lot: the same text falls alike in every project."""
    lot = group % 100
    if lot < project.test_percent:
        return TEST
    return DEV if lot < project.test_percent + project.dev_percent else TRAIN


def assign_splits(project: Project, post_ids: Sequence[int], instead: str = "") -> dict[int, str]:
    """Give a split to each post of one batch that lacks it, and return them all. `instead` replaces the lot."""
    posts = list(Post.objects.filter(pk__in=among(post_ids)).values_list("pk", "group", "split"))
    copies = Post.objects.filter(project=project, group__in=among({group for _, group, split in posts if not split}))
    inherited: dict[int, str] = {}
    for group, split in copies.exclude(split="").values_list("group", "split").distinct():
        if inherited.get(group) != TEST:  # declared splits may straddle a group: keep copies out of training
            inherited[group] = split
    splits, drawn = {}, defaultdict(list)
    for pk, group, split in posts:
        splits[pk] = split or inherited.get(group) or instead or draw_split(project, group)
        if not split:
            drawn[splits[pk]].append(pk)
    for split, pks in drawn.items():
        Post.objects.filter(pk__in=among(pks)).update(split=split)
    return splits
