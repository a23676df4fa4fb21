"""The doctor is content with a sound project, and each of its checks can fail."""

import io
import threading
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from annotation.doctor.checks import RULES, examine
from annotation.models import Assignment, Item, Tally, Vote
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote, skip
from collection.models import Origin, Sample
from tests.support.effort import effort
from tests.support.rules import GRP, IND, UNT
from tests.support.simulated import simulate
from tests.support.team import command
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress

SETTLED, TIED, DISPUTED, CHANGED, HELD, FRESH = (Item.objects.filter(post__key=f"p{n}") for n in range(6))


@pytest.fixture
def study(team):
    first, second, _ = team.annotators
    team.label("NOT", "NOT")
    team.label("NOT", UNT, UNT)
    team.label(IND, GRP, "NOT")
    team.queue(1)
    cast_vote(team.vote(first, "NOT"), UNT)
    team.vote(second, UNT)
    team.queue(1)
    skip(*claim(team.project, first, 1))
    claim(team.project, second, 1)
    team.queue(1)
    return team


def votes(items, **which):
    return Vote.objects.filter(item__in=items, **which)


def job(team, hours_silent=0, **fields):
    return Job.objects.create(project=team.project, heard_at=timezone.now() - timedelta(hours=hours_silent), **fields)


def lease(team, items, seat):
    who = annotator_for(team.project, team.manager)
    Assignment.objects.create(item=items.get(), annotator=who, seat=seat, expires_at=timezone.now())


def vote(team, items, seat, kind):
    who = annotator_for(team.project, team.manager)
    Vote.objects.create(item=items.get(), annotator=who, seat=seat, kind=kind, label="NOT", scheme=1)


def draw(team, job):
    Sample.objects.create(project=team.project, job=job, state="drawing", seed=1, design={}, last_post=0, last_item=0)


def labelled_again(team):
    round, post = team.project.rounds.create(name="again"), SETTLED.get().post
    Item.objects.create(round=round, post=post, seats=2, ruling=UNT, label=UNT)
    SETTLED.update(has_siblings=True)


DAMAGE = {
    "lost": [lambda _: votes(TIED, seat=2).delete(), lambda _: votes(CHANGED, standing=False).delete()],
    "doubled": [
        lambda _: votes(CHANGED, standing=False).update(standing=True, seat=None, kind="extra"),
        lambda _: Assignment.objects.filter(item__in=SETTLED, seat=0).update(state="withdrawn"),
    ],
    "crowded": [
        lambda team: vote(team, SETTLED, 2, "first"),
        lambda team: vote(team, TIED, 3, "tie-break"),
        lambda team: lease(team, HELD, 2),
        lambda team: vote(team, HELD, HELD.get().assignments.get(state="open").seat, "first"),
    ],
    "outcomes": [
        lambda _: SETTLED.update(label=UNT),
        lambda _: DISPUTED.update(state="settled"),
        lambda _: TIED.update(settled_by="agreement"),
        lambda _: FRESH.update(lane=""),
        lambda _: SETTLED.update(first_votes="998:NOT 999:NOT"),
    ],
    "gold": [lambda _: SETTLED.update(is_gold=False), lambda _: FRESH.update(is_gold=True), labelled_again],
    "counts": [
        *(lambda _, kind=kind: Tally.objects.filter(kind=kind).update(items=F("items") + 1) for kind in range(1, 8)),
        lambda _: Tally.objects.filter(kind=Tally.Kind.PAIR).delete(),
    ],
    "stuck": [lambda team, state=state: job(team, 1, state=state) for state in Job.UNFINISHED],
    "unexplained": [lambda team: job(team, state="failed")],
    "half-done": [
        lambda team: Origin.objects.create(project=team.project, pending=True, job=job(team, state="cancelled")),
        lambda team: draw(team, job(team, state="cancelled", finished_at=timezone.now())),
    ],
}


def broken():
    return {check["name"] for check in examine()["checks"] if check["faults"]}


def test_a_sound_project_with_work_under_way_passes(study):
    running = job(study, state="running")
    Origin.objects.create(project=study.project, pending=True, job=running)
    draw(study, running)
    job(study, state="queued", parent=job(study, 1, state="waiting"))
    job(study, 1, state="failed", error="No.")
    report = command("doctor")
    assert (report["ok"], report["items"], len(report["checks"])) == (True, 6, len(RULES))


@pytest.mark.parametrize("check", RULES)
def test_each_check_can_fail(study, check):
    for number, damage in enumerate(DAMAGE[check]):
        with transaction.atomic():
            damage(study)
            assert check in broken(), number
            transaction.set_rollback(True)
    assert not broken()


def test_the_command_names_the_post_and_fails(study):
    SETTLED.update(label=UNT)
    with pytest.raises(CommandError, match="breaks a rule"):
        call_command("doctor", stdout=(out := io.StringIO()))
    assert "follow from its votes: 1 wrong, such as\n         study, round main, post p0\n" in out.getvalue()


def test_votes_that_arrive_meanwhile_neither_wait_nor_mislead_it(transactional_db, team):
    team.queue(5)

    class Interrupting(Progress):
        def step(self, title, total=None):
            voter = threading.Thread(target=lambda: (team.vote(team.annotators[0], "NOT"), connection.close()))
            voter.start()
            voter.join(20)
            assert not voter.is_alive()

    assert examine(Interrupting())["ok"]
    assert Vote.objects.count() == 4


def test_its_work_grows_only_with_the_project(team):
    efforts = []
    for size in (300, 2700):
        simulate(team.round, size, [*team.annotators, team.adjudicator], labelled=0.9)
        efforts.append(effort(examine))
    assert 0 < efforts[1] < 15 * efforts[0]
