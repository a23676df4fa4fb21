"""Progress, the next step, the forecast and the warnings."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.html import strip_tags

from annotation.models import Round
from annotation.projects import create_project
from annotation.quality.counts import item_counts
from annotation.quality.progress import Progress, forecast, thin_test_classes
from annotation.sampling.drawing import draw
from annotation.schemes.loading import preset
from annotation.study.rounds import PILOT, create_round
from annotation.tallies import Facts, recount
from collection.sampling.plan import Plan
from tiebreak.projects.archiving import archive
from tiebreak.projects.models import Member

OLID = preset("olid")[0]


def overview(team, user=None, **query):
    response = team.client(user or team.manager).get(f"/p/{team.slug}/overview/", query)
    assert response.status_code == 200
    return " ".join(strip_tags(response.text.replace("><", "> <")).split())


def test_a_new_project_is_always_told_its_next_step(team):
    members = list(Member.objects.exclude(role="manager"))
    Member.objects.exclude(role="manager").delete()
    assert "Next: bring in posts" in overview(team)
    team.add_posts(1)
    assert "Next: choose what to label" in overview(team)
    team.queue(1)
    assert "Next: invite annotators" in overview(team)
    Member.objects.bulk_create(members)
    assert "Next: start labelling" in overview(team)
    for user, label in zip(team.annotators, ["NOT", "OFF/UNT", "OFF/TIN/IND"], strict=True):
        team.vote(user, label)
        assert ("Next: finish labelling 1 post needs more votes" in overview(team)) == (label != "OFF/TIN/IND")
    assert "Next: settle the disputed posts" in overview(team)
    team.queue(1)
    Round.objects.update(paused=True)
    assert "This round is paused" in overview(team, team.researcher)


def test_the_steps_lead_on_to_a_release(team):
    team.label("NOT", "NOT")
    assert "Start a run" not in overview(team)
    assert "Start a run" in overview(team, User.objects.create_superuser("admin"))
    training = team.project.jobs.create(kind="train", state="failed", heard_at=timezone.now())
    assert "Next: train a model" in overview(team)
    training.state = "done"
    training.save()
    assert "Next: build a release" in overview(team)
    snapshot = team.project.snapshots.create(record={}, counts={})
    release = team.project.releases.create(snapshot=snapshot, state="ready")
    assert f"Next: publish release {release.pk}" in overview(team, team.researcher)
    team.project.releases.update(state="removed")
    assert "Next: build a release" in overview(team)
    team.project.releases.update(state="ready")
    team.add_posts(["One more", "For a pilot"])
    create_round(team.project, "pilot", **PILOT)
    draw(team.project, Plan(random=1, round="pilot"))
    assert "Next: publish release" in overview(team, round="main")
    Round.objects.filter(name="pilot").update(paused=True)
    draw(team.project, Plan(random=1))
    assert "Next: finish labelling" in overview(team)
    for user in team.annotators[:2]:
        team.vote(user, "NOT")
    assert "Next: train a model" in overview(team)


def test_the_overview_opens_on_the_round_that_is_being_labelled(team):
    for name in ("first", "second"):
        team.queue(1, round=create_round(team.project, name, people=team.annotators[:2], **PILOT))
        assert "Next: start labelling" in overview(team)
        for user in team.annotators[:2]:
            team.vote(user, "NOT")
        assert f"/rounds/{name}/discuss/" in team.client(team.manager).get("/p/study/overview/").text
    team.label("NOT", "NOT")
    assert "Next: train a model" in overview(team)


def test_an_archived_project_has_no_next_step(team):
    team.queue(1)
    archive(team.project)
    assert "Next:" not in overview(team)


def test_it_says_why_a_tie_break_waits(team):
    team.label("NOT", "OFF/UNT")
    assert "Tie-breaks waiting 1" in overview(team)
    assert "Nobody is eligible" not in overview(team)
    Member.objects.filter(user__in=[team.annotators[2], team.adjudicator]).delete()
    assert "Nobody is eligible for 1 tie-break: a tie-break needs a third person" in overview(team)


def test_it_opens_on_the_round_that_is_in_use(team):
    team.queue(7, round=Round.objects.create(project=team.project, name="pilot", yields_gold=False))
    assert "0 of 7" in overview(team)
    assert "0 of 7" not in overview(team, round="main")
    create_project("other", OLID).rounds.create(name="theirs")
    assert team.client(team.manager).get(f"/p/{team.slug}/overview/?round=theirs").status_code == 404


def test_a_refresh_brings_nothing_until_something_changes(team):
    client, url = team.client(team.researcher), f"/p/{team.slug}/overview/"
    again = re.search(r'hx-get="([^"]+)"', client.get(url).text)[1]
    assert client.get(again, headers={"HX-Request": "true"}).status_code == 204
    team.label("NOT", "NOT")
    assert "Next: train a model" in client.get(again, headers={"HX-Request": "true"}).text


def finished(team, days_ago, guideline=1):
    day = timezone.localdate() - timedelta(days_ago)
    return Facts(team.round.pk, "random", "train", "settled", "NOT", "single", True, "1:NOT", guideline, day)


@pytest.mark.parametrize(
    ("done", "per_day", "days_left"),
    [
        ({0: 50}, 50, 20),
        ({2: 100, 1: 300, 0: 5}, 200, 5),  # today is not over
        ({40: 9000, 14: 700, 3: 700}, 100, 10),  # days off count, and the distant past does not
        ({40: 9000, 0: 100}, 100, 10),
    ],
)
def test_the_forecast_follows_the_recent_pace(team, done, per_day, days_left):
    recount({finished(team, days_ago): posts for days_ago, posts in done.items()})
    found = forecast(team.round, 1000)
    assert (found.per_day, (found.finish - timezone.localdate()).days) == (per_day, days_left)


def test_no_forecast_comes_from_imports_or_from_too_little_work(team):
    recount({finished(team, 0, guideline=0): 5000, finished(team, 30): 500, finished(team, 1): 9})
    assert forecast(team.round, 1000) is None
    recount({finished(team, 1): 5})
    assert forecast(team.round, 10**9).finish is None


def gold(team, split, label, settled_by="agreement"):
    return Facts(team.round.pk, "random", split, "settled", label, settled_by, True)


def test_a_test_class_is_thin_if_it_will_still_be_when_the_queue_is_done(team):
    train = {"NOT": 600, "OFF/UNT": 10, "OFF/TIN/IND": 250, "OFF/TIN/GRP": 38}
    recount({gold(team, "train", label): posts for label, posts in train.items()})
    recount({gold(team, "test", "NOT"): 60, gold(team, "test", "OFF/TIN/IND"): 40, gold(team, "test", "OFF/UNT"): 2})

    def thin():
        return {one.path: one[1:] for one in thin_test_classes(OLID, item_counts([team.round]))}

    assert thin() == {"OFF/TIN/GRP": (0, 0), "OFF/TIN/OTH": (0, 0), "OFF/UNT": (2, 2)}
    recount({Facts(team.round.pk, "random", "test"): 1000})
    assert thin() == {"OFF/TIN/OTH": (0, 0), "OFF/UNT": (2, 14)}
    assert "OFF/UNT has 2 and is heading for about 14" in overview(team)


def test_levels_that_an_import_never_reached_are_not_called_thin(team):
    recount({gold(team, "test", "NOT", "import"): 100, gold(team, "test", "OFF", "import"): 30})
    counts = item_counts([team.round])
    assert thin_test_classes(OLID, counts) == []
    assert (Progress.of(counts).queued, Progress.of(counts).imported) == (0, 130)
