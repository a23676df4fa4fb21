"""Changing a project's scheme without orphaning a stored label."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from xxhash import xxh3_64_hexdigest

from annotation.models import Assignment, Item, KnownAnswer, Prelabel, Round, SchemeVersion, Vote
from annotation.queue.conversion import convert
from annotation.queue.lanes import FRESH_LANE
from annotation.queue.ledger import change, editing, locked
from annotation.queue.pacing import edit_batches
from annotation.schemes.loading import current_version
from annotation.schemes.mapping import complete_mapping
from annotation.schemes.tree import Scheme
from tiebreak.database import BATCH, among, batches
from tiebreak.errors import Refusal, TooLate
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project


class Plan(NamedTuple):
    new_version: bool
    mapping: dict[str, str]
    deepened: list[str]  # labels that were whole, and will be partial


def _touched(project: Project) -> Q:
    return Q(round__in=Round.every.filter(project=project)) & ~Q(lane=FRESH_LANE)


def has_labels(project: Project) -> bool:
    """An open lease counts, as its vote may be on the way."""
    return Item.objects.filter(_touched(project)).exists() or Prelabel.objects.filter(post__project=project).exists()


def stamp_of(version: SchemeVersion) -> str:
    """What an editor started from. The number is not enough, as wording changes in place."""
    return xxh3_64_hexdigest(json.dumps([version.number, version.tree], sort_keys=True).encode())


def require_unchanged(version: SchemeVersion, based_on: str) -> None:
    if based_on != stamp_of(version):
        raise TooLate("Someone else changed the scheme meanwhile. Look at theirs, then save again to replace it.")


def plan_change(project: Project, new: Scheme, given: Mapping[str, str]) -> Plan:
    """New wording or order, or any change before the first label, needs no new version."""
    old = current_version(project).scheme
    if not has_labels(project):
        return Plan(False, {}, [])
    mapping = complete_mapping(old, new, given)
    deepened = sorted({mapping.get(leaf, leaf) for leaf in old.leaves} - set(new.leaves))
    return Plan(bool(mapping) or old.answers.keys() != new.answers.keys(), mapping, deepened)


@transaction.atomic
def change_scheme(
    project: Project, new: Scheme, given: Mapping[str, str], based_on: str | None = None
) -> SchemeVersion:
    """The scheme holds at once. Unless the version is `applied`, the job `convert-labels` must follow."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two editors take turns
    version = current_version(project)
    if based_on is not None:
        require_unchanged(version, based_on)
    importing = Job.objects.filter(project=project, kind="import", state=Job.State.RUNNING)
    if new.leaves != version.scheme.leaves and importing.exists():
        raise Refusal("An import is bringing labels of the present scheme. Let it finish first.")
    plan = plan_change(project, new, given)
    if not plan.new_version:
        if new.data != version.tree:
            record(project, "scheme", f"Edited version {version.number} of the scheme.")
        change(version, tree=new.data)
        return current_version(project)
    if not version.applied:
        raise Refusal(f"Labels are still being converted to version {version.number}. Let that finish first.")
    record(project, "scheme", f"Changed the scheme to version {version.number + 1}.")
    return project.scheme_versions.create(
        number=version.number + 1, tree=new.data, mapping=plan.mapping, applied=not plan.mapping and not plan.deepened
    )


def convert_labels(project: Project, progress: Progress) -> SchemeVersion:
    """Take every stored label through the newest mapping, while people go on voting."""
    version = current_version(project)
    if version.applied:
        return version
    _convert_prelabels(project, version)
    for old, new in version.mapping.items():
        KnownAnswer.objects.filter(item__round__project=project, label=old).update(label=new)
    if version.mapping:
        items = list(Item.objects.filter(_touched(project)).values_list("pk", flat=True))
        progress.step("Converting labels", len(items))
        for batch in batches(items, 5 * BATCH):
            for outdated in edit_batches(_outdated(batch, list(version.mapping))):
                with editing(Item.objects.filter(pk__in=outdated)) as ledgers:
                    for ledger in ledgers:
                        convert(ledger, version)
            progress.advance(len(batch))
    change(version, applied=True)
    return version


def _outdated(items: list[int], labels: list[str]) -> list[int]:
    """Those of the items that hold one of these labels."""
    batch = Item.objects.filter(pk__in=among(items))
    with transaction.atomic():  # a vote with an old label may be about to commit, and any later one converts itself
        list(locked(batch).values_list("pk"))
    votes = Vote.objects.filter(Q(label__in=labels) | Q(suggestion__in=labels), item__in=among(items), standing=True)
    leases = Assignment.objects.filter(suggestion__in=labels, item__in=among(items))
    ruled = batch.filter(ruling__in=labels).values_list("pk", flat=True)
    return sorted({*ruled, *votes.values_list("item", flat=True), *leases.values_list("item", flat=True)})


def _convert_prelabels(project: Project, version: SchemeVersion) -> None:
    """One that is no longer a whole label could not be accepted, so it goes."""
    leaves = version.scheme.leaves
    stale = Prelabel.objects.filter(post__project=project).exclude(label__in=leaves)
    for label in set(stale.values_list("label", flat=True).distinct()):
        for posts in batches(list(stale.filter(label=label).values_list("pk", flat=True))):
            rows = Prelabel.objects.filter(pk__in=posts, label=label)
            if version.mapping.get(label) in leaves:
                rows.update(label=version.mapping[label])
            else:
                rows.delete()
