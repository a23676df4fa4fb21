"""Someone stops labelling, in a project or in one round. Their votes stay."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from annotation.models import Assignment, Item, Round
from annotation.queue.claiming import release
from annotation.queue.ledger import EDIT_BATCH, editing
from annotation.queue.people import annotator_for
from tiebreak.database import batches
from tiebreak.projects.members import stopped_labelling
from tiebreak.projects.models import Project


def excuse(round: Round, user: User) -> None:
    """Where everyone labels each post, nobody can take over a seat, so the posts must stop waiting for this person."""
    person = annotator_for(round.project, user)
    waiting = round.items.filter(state__in=(Item.State.OPEN, Item.State.UNUSABLE))  # a skip can be undone
    for batch in batches(list(waiting.values_list("pk", flat=True)), EDIT_BATCH):
        with editing(waiting.filter(pk__in=batch)) as ledgers:
            for ledger in ledgers:
                unseen = Assignment(item=ledger.item, annotator=person, expires_at=timezone.now())
                lease = ledger.assignments.setdefault(person.pk, unseen)
                if lease.state not in (Assignment.State.VOTED, Assignment.State.SKIPPED):
                    lease.state = Assignment.State.WITHDRAWN
                    lease.save()


@receiver(stopped_labelling)
@transaction.atomic
def _leave_project(project: Project, user: User, **kwargs: Any) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # as `enqueue` does, which counts the seats
    for round in project.rounds.filter(votes_per_item=None, people=user):
        round.people.remove(user)
        excuse(round, user)
    release(Assignment.objects.filter(annotator__project=project, annotator__user=user))
