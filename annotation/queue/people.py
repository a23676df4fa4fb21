import re

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Alias, Annotator, Round, Vote
from tiebreak.prepared import prepared
from tiebreak.projects.access import Can
from tiebreak.projects.models import Project, Role

PSEUDONYM = re.compile(r"annotator-[0-9a-f]{10}")


def _pseudonym(project: Project, identity: str) -> str:
    return f"annotator-{project.keyed_hash(identity)[:10]}"


_annotator = prepared(lambda project, user: Annotator.objects.filter(project=project, user=user))


def annotator_for(project: Project, user: User) -> Annotator:
    if known := _annotator(project, user):
        return known[0]
    identified = Alias.objects.filter(annotator__project=project).values("pseudonym")
    namesakes = Annotator.objects.filter(project=project, user=None).exclude(pseudonym__in=identified)
    for person in namesakes.filter(name__iexact=user.username):  # a newcomer carries on from their imported votes
        if person.pseudonym == _pseudonym(project, f"imported {person.name}"):  # not from a deleted account's
            namesakes.filter(pk=person.pk).update(user=user)
            break
    defaults = {"name": user.username, "pseudonym": lambda: _pseudonym(project, f"account {user.pk}")}
    return Annotator.objects.get_or_create(project=project, user=user, defaults=defaults)[0]


def imported_annotator(project: Project, name: str) -> Annotator:
    """A pseudonym from one of our own exports is kept. A member's username stands for that member."""
    pseudonym = name if PSEUDONYM.fullmatch(name) else _pseudonym(project, f"imported {name}")
    if alias := Alias.objects.filter(annotator__project=project, pseudonym=pseudonym).first():
        return alias.annotator
    if known := project.annotators.filter(pseudonym=pseudonym).first():
        return known
    if member := project.members.filter(user__username__iexact=name).first():
        return annotator_for(project, member.user)
    return Annotator.objects.get_or_create(project=project, pseudonym=pseudonym, defaults={"name": name[:150]})[0]


def labellers(round: Round) -> QuerySet[User]:
    """Who is expected to label in a round. A manager counts once named for it, or once they have labelled."""
    may_label = Q(memberships__project=round.project_id, memberships__role__in=Can.LABEL.value, is_active=True)
    if not round.open_to_all:
        return round.people.filter(may_label)
    voted = Exists(Vote.objects.filter(annotator=OuterRef("pk")))
    started = Annotator.objects.filter(voted, project=round.project_id).values("user")
    expected = Q(memberships__role__in=[Role.ANNOTATOR, Role.ADJUDICATOR]) | Q(pk__in=started)
    return User.objects.filter(may_label & expected)
