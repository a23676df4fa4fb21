"""Each annotator's figures, as managers see them and as they do themselves."""

import csv
import io
import random
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from annotation.models import Assignment, Item, KnownAnswer, Protection, Round, Vote
from annotation.quality.hours import seconds_worked
from annotation.quality.own_work import own_figures
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote, skip
from collection.lexicons.terms import Entry, create_lexicon
from tests.support.tallies import add_votes
from tests.support.team import command
from tiebreak.errors import TooLate

IND, GRP, UNT = "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/UNT"
YESTERDAY = timezone.now() - timedelta(1)


def figures(team, *options):
    return {person["annotator"]: person for person in command("annotators", team.slug, *options)["annotators"]}


def test_volume_time_and_label_mix(team):
    assert figures(team) == {}
    ann, bob, _ = team.annotators
    for seconds, label in [(2, "NOT"), (4, "NOT"), (600, UNT), (None, UNT)]:
        add_votes(team, [{ann: label, bob: "NOT"}], seconds=seconds)
    team.vote(team.annotators[2], UNT)
    found = figures(team)
    own = found["annotator0"]
    assert (own["votes"], own["median_seconds"], own["labels"]) == (4, 4, {"NOT": 2, UNT: 2})
    assert [(found[f"annotator{n}"]["matched"], found[f"annotator{n}"]["settled"]) for n in range(3)] == [
        (3, 3),
        (2, 3),
        (1, 1),
    ]
    assert (own["dawid_skene"], own["warnings"], found["annotator2"]["median_seconds"]) == (None, [], None)


def test_a_lone_vote_is_not_compared_with_itself(team):
    team.label("NOT", UNT, UNT)
    Round.objects.update(votes_per_item=1)
    team.round.refresh_from_db()
    assert team.label("NOT").settled_by == "single"
    own = figures(team)["annotator0"]
    assert (own["votes"], own["matched"], own["settled"]) == (2, 0, 1)


def test_someone_who_always_gives_one_answer_is_unreliable_and_warned_of(team):
    truth = 70 * ["NOT"] + 30 * [UNT]
    random.Random(0).shuffle(truth)
    add_votes(team, [{"good": label, "fine": label, "lazy": "NOT"} for label in truth])
    found = figures(team)
    assert next(iter(found)) == "lazy"
    assert found["lazy"]["warnings"][0].startswith("Gives one answer: NOT on 50 of the last 50 posts")
    assert found["lazy"]["dawid_skene"]["reliability"] == pytest.approx(0, abs=0.02)
    assert (found["good"]["warnings"], found["good"]["dawid_skene"]["reliability"] > 0.95) == ([], True)
    assert set(Item.objects.values_list("settled_by", flat=True)) == {"agreement", "majority"}


def test_one_answer_is_no_fault_where_nearly_every_post_deserves_it(team):
    add_votes(team, 3 * [{"a": UNT, "b": "NOT"}] + 200 * [{"a": "NOT", "b": "NOT"}])
    assert [person["warnings"] for person in figures(team).values()] == [[], []]


@pytest.mark.parametrize(("own", "usual", "warned"), [(0.8, 1.2, True), (2, 12, True), (2, 5, False)])
def test_rushing_is_judged_on_recent_posts_against_colleagues(team, own, usual, warned):
    add_votes(team, 100 * [{"hasty": "NOT", "steady": "NOT"}], seconds=usual, created_at=YESTERDAY)
    add_votes(team, 30 * [{"hasty": "NOT"}], seconds=own)
    found = figures(team)
    assert [warning[:14] for warning in found["hasty"]["warnings"]] == warned * ["May be rushing"]
    assert found["steady"]["warnings"] == []


def test_hours_leave_out_breaks_and_cover_answers_sent_late():
    assert seconds_worked(*np.array([(0, 10), (60, 20), (120, 0), (4000, 5), (4030, 30)]).T) == 130 + 35
    assert seconds_worked(*np.array([(0, 10), (0, 20), (1, 30)]).T) == 60


def test_the_hours_export(team, tmp_path, settings):
    settings.TIME_ZONE = "Asia/Tehran"
    worker = team.join("=1+1")
    late = datetime(2025, 3, 1, 20, 20, tzinfo=UTC)  # ten minutes to midnight there
    for minutes, seconds in [(0, 36), (3, 100), (15, 9000)]:
        add_votes(
            team, [{worker: "NOT", "other": "NOT"}], created_at=late + timedelta(minutes=minutes), seconds=seconds
        )
    Vote.objects.filter(annotator__name="other").update(guideline=0)
    team.queue(1)
    skip(claim(team.project, worker, 1)[0])

    download = b"".join(team.client(team.manager).get("/p/study/annotators/hours.csv").streaming_content)
    rows = list(csv.DictReader(io.StringIO(download.decode("utf-8-sig"))))
    assert [(row["date"], row["hours"], row["votes"], row["first"]) for row in rows[:2]] == [
        ("2025-03-01", "0.06", "2", "23:50"),
        ("2025-03-02", "0.0833", "1", "00:05"),
    ]
    assert [(row["annotator"], row["skips"]) for row in rows[2:]] == [("'=1+1", "1")]
    assert command("hours", team.slug, "--out", tmp_path / "hours.csv")["rows"] == 3
    assert download.endswith((tmp_path / "hours.csv").read_bytes())


def my_work(team, user, **query):
    response = team.client(user).get("/p/study/my-work/", query)
    assert response.status_code == 200
    return re.search(r"<main.*</main>", response.text, re.DOTALL)[0]


def test_my_work_shows_closed_posts_that_went_against_me_and_locks_them(team):
    ann, bob, cy = team.annotators
    team.label("NOT", "NOT", text="agreed")
    team.label("NOT", UNT, UNT, text="outvoted @someone")
    team.label("NOT", IND, GRP, text="with an adjudicator")
    team.label("NOT", UNT, text="still open")
    page = my_work(team, ann)
    shown = [
        text for text in ("agreed", "outvoted", "with an adjudicator", "still open", "@someone") if f">{text}" in page
    ]
    assert shown == ["outvoted"]
    assert [lease.item.post.text for lease in Assignment.objects.filter(outcome_shown=True)] == ["outvoted @someone"]
    assert "No closed post has gone against" in my_work(team, bob)
    assert "No closed post has gone against" in my_work(team, cy)


def test_my_work_leads_through_every_older_post(team, monkeypatch):
    monkeypatch.setattr("annotation.pages.my_work.POSTS_PER_PAGE", 2)
    for number in range(5):
        team.label("NOT", UNT, UNT, text=f"outvoted-{number}")
    shown, before = [], [""]
    while before:
        page = my_work(team, team.annotators[0], before=before[0])
        shown.append("".join(re.findall(r">outvoted-(\d)", page)))
        before = re.findall(r'href="\?before=(\d+)"', page)
    assert shown == ["43", "21", "0"]


def test_my_own_figures_leave_out_practice_and_changed_answers(team):
    ann = team.annotators[0]
    answer_controls(team, ann, [IND], seconds=1)
    Round.every.filter(name="control").update(kind="practice", paused=True)
    add_votes(team, [{ann: "NOT"}], created_at=YESTERDAY)
    medians = []
    for seconds in (9, 2, 30, 4):
        team.queue(1)
        [assignment] = claim(team.project, ann, 1)
        cast_vote(assignment, "NOT", seconds)
        cast_vote(assignment, UNT)
        medians.append((own := own_figures(assignment.annotator))["median_seconds"])
    assert (medians, own["votes"], own["today"], own["labels"]) == ([9, 5.5, 9, 6.5], 5, 4, {"NOT": 1, UNT: 4})


def test_my_work_follows_my_choices_and_covers_posts_until_i_have_made_them(team):
    create_lexicon(team.project, "words", [Entry("clown")])
    team.label("NOT", UNT, UNT, text="what a clown")
    assert 'class="veil"' in my_work(team, team.annotators[0])
    team.project.preferences.create(user=team.annotators[0], mask=True)
    page = my_work(team, team.annotators[0])
    assert ('class="veil"' in page, '<span class="term">clown</span>' in page) == (False, True)


def test_an_answer_that_was_shown_as_outvoted_cannot_be_changed(team):
    Round.objects.update(votes_per_item=3)
    team.round.refresh_from_db()
    team.queue(1)
    own, *_ = (team.vote(user, label) for user, label in zip(team.annotators, [UNT, "NOT", "NOT"], strict=True))
    cast_vote(own, IND)
    assert "post number" in my_work(team, team.annotators[0])
    with pytest.raises(TooLate):
        cast_vote(own, "NOT")


def test_a_post_that_is_open_in_another_round_is_not_shown(team):
    item = team.label("NOT", UNT, UNT)
    enqueue(Round.objects.create(project=team.project, name="again"), [(item.post_id, "random")], random.Random(0))
    assert "post number" not in my_work(team, team.annotators[0])


def test_no_post_is_shown_without_the_consent_that_the_project_asks_for(team):
    team.label("NOT", UNT, UNT)
    Protection.objects.create(project=team.project, consent_text="I agree.")
    assert team.client(team.annotators[0]).get("/p/study/my-work/").url == reverse("wellbeing", args=["study"])


def answer_controls(team, user, labels, **vote):
    round, _ = Round.every.get_or_create(project=team.project, name="control", kind="control")
    for post, label in zip(team.add_posts(len(labels)), labels, strict=True):
        item = Item.objects.create(round=round, post=post, seats=0)
        KnownAnswer.objects.create(item=item, label="NOT")
        Vote.objects.create(
            item=item, annotator=annotator_for(team.project, user), kind="extra", label=label, scheme=1, **vote
        )


def test_my_work_looks_the_same_whatever_the_post_just_answered_was(team):
    """A control, a post that the answer settled, one that it sent to a tie-break, and one that waits for another."""
    people = [team.join(f"person{n}") for n in range(4)]
    for person in people:
        answer_controls(team, person, 9 * ["NOT"], created_at=YESTERDAY)
    answer_controls(team, people[0], ["NOT"])
    add_votes(team, [{people[1]: "NOT", "other": "NOT"}, {people[2]: "NOT", "other": UNT}, {people[3]: "NOT"}])
    assert len({my_work(team, person) for person in people}) == 1


def test_control_accuracy_reaches_managers_at_once_and_annotators_in_blocks(team):
    ann = team.annotators[0]
    add_votes(team, [{ann: "NOT", "other": "NOT"}], created_at=YESTERDAY)
    answer_controls(team, ann, 7 * ["NOT"] + 5 * [UNT], created_at=YESTERDAY)
    own = figures(team)["annotator0"]
    assert (own["votes"], own["control"]) == (1, {"right": 7, "answered": 12})
    assert "Right on check posts</dt><dd>70%" in my_work(team, ann)
    assert "Same as the outcome</dt><dd>100%" in my_work(team, ann)
