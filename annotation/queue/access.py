"""Who may be handed work, why someone gets none, and which items nobody can take."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation.models import Annotator, Assignment, Item, Round
from annotation.queue import lanes
from annotation.queue.people import annotator_for, labellers
from tiebreak.projects.models import Project

EVERY_LANE = 100_000


def takes_part(user: User, round: Round) -> bool:
    return round.open_to_all or round.people.contains(user)


def quota_of(user_id: int | None, round: Round) -> int | None:
    quota: int | None = round.own_quotas.get(str(user_id), round.quota)
    return quota


def quota_left(annotator: Annotator, round: Round, unlimited: int = 1) -> int:
    """Votes and open leases use it up; skips do not."""
    quota = quota_of(annotator.user_id, round)
    if quota is None:
        return unlimited
    states = (Assignment.State.OPEN, Assignment.State.VOTED)
    return quota - annotator.assignments.filter(state__in=states, item__round=round).count()


def why_no_work(project: Project, user: User) -> str:
    """For someone whom `claim` gave nothing: `practice-failed`, `not-in-a-round`, `quota`, `paused` or `done`."""
    annotator, rounds = annotator_for(project, user), list(Round.every.filter(project=project))
    if annotator.practice == Annotator.Practice.FAILED and any(r.is_practice and not r.paused for r in rounds):
        return "practice-failed"
    own = [round for round in rounds if not round.is_check and takes_part(user, round)]
    if not own:
        return "not-in-a-round"
    if any(not round.paused and quota_left(annotator, round) <= 0 for round in own):
        return "quota"
    paused = [round for round in own if round.paused]
    if len(paused) == len(own) or any(lanes.open_lanes(round.pk, annotator.pk, 1) for round in paused):
        return "paused"
    return "done"


def stuck_lanes(round: Round) -> list[str]:
    """The lanes of started items that everyone who could still label is barred from."""
    accounts = set(labellers(round).values_list("pk", flat=True))
    known = list(Annotator.objects.filter(project=round.project_id, user__in=accounts))
    if any(quota_of(newcomer, round) != 0 for newcomer in accounts - {annotator.user_id for annotator in known}):
        return []
    tested = Round.every.filter(project=round.project_id, kind=Round.Kind.PRACTICE, paused=False).exists()
    able = {
        annotator.pk
        for annotator in known
        if quota_left(annotator, round) > 0 and not (tested and annotator.practice == Annotator.Practice.FAILED)
    }
    waiting = lanes.open_lanes(round.pk, limit=EVERY_LANE)
    return [lane for lane in waiting if lane[0] in lanes.STARTED and able <= lanes.barred_from(lane)]


def stuck_items(round: Round) -> QuerySet[Item]:
    """One that somebody holds is not stuck yet: their vote must have its chance."""
    return Item.objects.filter(round=round, lane__in=stuck_lanes(round)).exclude(assignments__state="open")
