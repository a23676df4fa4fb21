"""Which member an imported annotator is. Until that is known, the queue may ask someone to break their own tie."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet

from annotation.models import Alias, Annotator, Assignment, Item, Vote
from annotation.queue.ledger import Ledger, change, editing
from annotation.queue.pacing import edit_batches
from annotation.queue.people import annotator_for
from annotation.queue.voting import recuse
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project


def strangers(project: Project) -> QuerySet[Annotator]:
    """Annotators without an account. `cast` counts their votes."""
    counted = project.annotators.filter(user=None).annotate(cast=Count("votes", filter=Q(votes__standing=True)))
    return counted.filter(cast__gt=0).order_by("pk")


def describe_stranger(person: Annotator) -> dict[str, str | int]:
    return {"name": person.name, "pseudonym": person.pseudonym, "votes": vars(person)["cast"]}


def check_identity(project: Project, name: str, username: str) -> dict[str, int]:
    """The arguments of the job `identify`. `name` may be a pseudonym."""
    people = list(project.annotators.filter(Q(name=name) | Q(pseudonym=name), user=None))
    if len(people) != 1:
        several = f"Several are called “{name}”. Use one of: {', '.join(person.pseudonym for person in people)}."
        raise Refusal(several if people else f"{project.slug} has no imported annotator “{name}” without an account.")
    if not (member := project.members.filter(user__username__iexact=username).first()):
        raise Refusal(f"{username} is not a member of {project.slug}. Add them first.")
    return {"annotator": people[0].pk, "user": member.user_id}


def identify(imported: Annotator, user: User, progress: Progress) -> None:
    """Make the imported votes the member's own, in later imports too."""
    project, said = imported.project, f"Gave {user.username} the votes of the imported {imported.pseudonym}."
    with transaction.atomic():
        if not project.annotators.filter(user=user).exists():  # new here, so they simply carry on as that person
            project.annotators.filter(pk=imported.pk, user=None).update(user=user, name=user.username)
            record(project, "role", said)
        member = annotator_for(project, user)
        if member == imported:
            return
        if Alias.objects.get_or_create(annotator=member, pseudonym=imported.pseudonym)[1]:
            record(project, "role", said)
    items = list(imported.votes.filter(standing=True).values_list("item", flat=True))
    progress.step("Moving votes", len(items))
    for batch in edit_batches(items):
        with editing(Item.objects.filter(pk__in=batch)) as ledgers:
            earlier = Vote.objects.filter(item__in=batch, annotator=member).values_list("item")
            revisions = dict(earlier.annotate(Max("revision")))
            for ledger in ledgers:
                if imported.pk in ledger.votes:
                    _hand_over(ledger, imported.pk, member.pk, revisions.get(ledger.item.pk, 0) + 1)
        progress.advance(len(batch))


def _hand_over(ledger: Ledger, imported: int, member: int, revision: int) -> None:
    """If they have voted on this post here too, that was a second vote by one person, and its seat is free again."""
    if second := ledger.votes.get(member):
        change(second, standing=False)
    if lease := ledger.assignments.get(member):
        if lease.state == Assignment.State.VOTED:
            lease.state = Assignment.State.WITHDRAWN
        recuse(ledger, member)
    ledger.votes[member] = ledger.votes.pop(imported)
    change(ledger.votes[member], annotator_id=member, revision=revision)
