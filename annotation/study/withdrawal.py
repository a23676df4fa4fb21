"""Taking one person's votes back. They stay in the history, and their seats return to the queue."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.models import Annotator, Assignment, Item, Round, Vote
from annotation.queue.enqueue import round_named
from annotation.queue.ledger import Ledger, change, editing
from annotation.queue.pacing import edit_batches
from annotation.queue.voting import recuse
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project


@dataclass(frozen=True)
class Withdrawal:
    annotator: int
    before: str  # the moment of asking: votes cast later are never taken, however often the job runs
    round: str = ""
    since: str = ""  # the first and the last day, in ISO format
    until: str = ""

    def votes(self, project: Project) -> QuerySet[Vote]:
        if self.since and self.until and self.since > self.until:
            raise Refusal("The first day lies after the last.")
        rounds = [round_named(project, self.round)] if self.round else list(project.rounds.all())
        votes = Vote.objects.filter(annotator=self.annotator, item__round__in=rounds, standing=True)
        days = {"created_at__date__gte": self.since, "created_at__date__lte": self.until}
        return votes.filter(created_at__lte=self.before, **{test: day for test, day in days.items() if day})


def annotator_named(project: Project, name: str) -> Annotator:
    people = list(project.annotators.filter(Q(name=name) | Q(user__username=name) | Q(pseudonym=name)))
    if len(people) != 1:
        several = f"Several people are called “{name}”. Use one of: {', '.join(p.pseudonym for p in people)}."
        raise Refusal(several if people else f"Nobody called “{name}” has labelled in {project.slug}.")
    return people[0]


def withdrawal_of(
    annotator: Annotator, round: str = "", since: date | None = None, until: date | None = None
) -> Withdrawal:
    return Withdrawal(annotator.pk, timezone.now().isoformat(), round, str(since or ""), str(until or ""))


def preview(project: Project, withdrawal: Withdrawal) -> dict[str, Any]:
    at_stake = ~Q(kind=Vote.Kind.EXTRA) & Q(item__is_gold=True, item__ruling="")
    counts = Count("pk"), Count("pk", filter=at_stake), Count("pk", filter=~Q(item__ruling=""))
    votes = withdrawal.votes(project).values_list("item__round__name")
    rounds = sorted(votes.annotate(votes=counts[0], gold=counts[1], ruled=counts[2]))
    totals = (sum(row[place] for row in rounds) for place in (1, 2, 3))
    by_round = [row[:2] for row in rounds]
    return dict(zip(("votes", "gold_at_stake", "rulings_kept"), totals, strict=True)) | {"by_round": by_round}


def withdraw(project: Project, withdrawal: Withdrawal, progress: Progress) -> int:
    votes, taken = withdrawal.votes(project), 0
    progress.step("Withdrawing votes", votes.count())
    for batch in edit_batches(votes.values_list("item", flat=True)):
        with editing(Item.objects.filter(pk__in=batch)) as ledgers:
            due = set(votes.filter(item__in=batch).values_list("item", flat=True))
            by_post = defaultdict(list)
            for ledger in ledgers:
                if ledger.item.pk in due:
                    _take_back(ledger, withdrawal.annotator)
                    by_post[ledger.item.post_id].append(ledger)
            told = Assignment.objects.filter(item__post__in=by_post, item__round__kind=Round.Kind.PRACTICE)
            for post, person in told.values_list("item__post", "annotator"):  # they know its answer
                for ledger in by_post[post]:
                    recuse(ledger, person)
        taken += len(due)
        progress.advance(len(batch))
    if taken:
        name = project.annotators.get(pk=withdrawal.annotator).name
        record(project, "withdraw", f"Withdrew {taken:,} of the votes of {name}.")
    return taken


def _take_back(ledger: Ledger, annotator: int) -> None:
    change(ledger.votes.pop(annotator), standing=False)
    if lease := ledger.assignments.get(annotator):
        change(lease, state=Assignment.State.WITHDRAWN)
    else:  # the vote was imported
        ledger.assignments[annotator] = ledger.item.assignments.create(
            annotator_id=annotator, state=Assignment.State.WITHDRAWN, expires_at=timezone.now()
        )
