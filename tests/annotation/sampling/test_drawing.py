from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.management import CommandError
from django.db.models import Sum

from annotation.models import Item, Round, Tally
from annotation.sampling import drawing
from annotation.sampling.drawing import draw
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Origin, Pick, Post, Sample
from collection.sampling.plan import Plan
from collection.sampling.selection import by_size
from collection.takedown import take_down
from tests.support.team import Team, command
from tiebreak.jobs.lifecycle import start_job
from tiebreak.progress import Cancelled, Progress

LONG = "the council has once again put off the vote on the new bridge over the river"


def sample(*words, slug="study"):
    return command("sample", slug, *words)


def picked(slug="study", **lookup):
    return sorted(Pick.objects.filter(post__project__slug=slug, **lookup).values_list("post__text", flat=True))


@pytest.fixture
def team(transactional_db):
    return Team()


def test_a_seed_repeats_a_draw_and_a_second_draw_takes_other_posts(team):
    twin, other = Team("twin"), Team("other")
    for each, seed in ((team, 0), (twin, 0), (other, 1)):
        each.add_posts(200)
        assert sample("--random", 20, "--seed", seed, slug=each.slug)["queued"] == 20
    assert picked() == picked("twin") != picked("other")
    assert set(Pick.objects.values_list("arm", "probability", "group_size")) == {("random", 0.1, 1)}
    assert sample("--random", 20, "--seed", 0)["arms"]["random"]["posts"] == 180
    assert Item.objects.filter(round=team.round).count() == 40


def test_one_post_from_each_group_and_no_more_than_there_is(team):
    team.add_posts([LONG, LONG.upper(), f"RT @a: {LONG}", f"{LONG} #news", "something else"])
    reply = sample("--random", 5)
    assert "asked for 5 at random, but the pool had only 2" in reply["summary"]
    assert sorted(Pick.objects.values_list("group_size", "probability")) == [(1, 1), (4, 1)]

    team.add_posts([LONG, f"{LONG} #NEWS"])
    assert Post.objects.values("group").distinct().count() == 2
    assert (sample("--random", 5)["queued"], Sample.objects.count()) == (0, 1)
    assert sample("--all")["queued"] == 5
    assert Post.objects.values("group", "split").distinct().count() == 2


def test_recorded_probabilities_are_the_true_ones():
    sizes, lots = np.array([100, 9, 4, 2, *[1] * 16]), np.random.RandomState(0)
    times, recorded = Counter(), {}
    for _ in range(4000):
        chosen, probabilities = by_size(sizes, 5, lots)
        assert len(set(chosen)) == 5
        times.update(chosen.tolist())
        recorded.update(zip(chosen.tolist(), probabilities, strict=True))
    assert {group: n / 4000 for group, n in times.items()} == pytest.approx(recorded, abs=0.025)


def test_all_takes_copies_and_a_pilots_posts_but_not_gold(team):
    team.label("NOT", "NOT", text="settled")
    *_, gone = team.add_posts(["same", "same", "other", "gone"])
    take_down([gone.pk])
    Round.objects.create(project=team.project, name="pilot", yields_gold=False)
    sample("--random", 1, "--round", "pilot")
    assert sample("--all")["queued"] == 3
    assert Counter(team.round.items.filter(state="open").values_list("arm", flat=True)) == {"all": 2, "random": 1}
    assert sample("--all")["queued"] == 0


def test_both_arms_with_their_terms(team):
    create_lexicon(team.project, "mild", [Entry("fool"), Entry("Silly goose")])
    team.add_posts(50)
    searched = team.add_posts([f"silly goose and fool {n}" for n in range(40)])
    Origin.objects.filter(pk=searched[0].origin_id).update(strategy="keyword")
    reply = sample("--random", 10, "--lexicon", "mild", "--size", 10)
    assert "left out 40 posts that were collected by keyword" in reply["summary"]
    assert {text.split()[0] for text in picked(arm="random")} == {"post"}
    picks = Pick.objects.filter(arm="lexicon").values_list("terms", "probability")
    assert list(picks) == [(["fool", "Silly goose"], 0.25)] * 10
    in_queue = list(team.round.items.order_by("rank").values_list("arm", flat=True))
    assert len(set(in_queue[:10])) == 2


@pytest.mark.parametrize("option", [("--term-percent", 50), ("--balance",)])
def test_a_common_term_need_not_fill_the_sample(team, option):
    create_lexicon(team.project, "mild", [Entry("fool", "wits"), Entry("goose", "animals")])
    team.add_posts([*(f"fool {n}" for n in range(300)), *(f"goose {n}" for n in range(10))])
    sample("--lexicon", "mild", "--size", 10, *option)
    assert Counter(text.split()[0] for text in picked()) == {"fool": 5, "goose": 5}
    assert not Pick.objects.exclude(probability=None).exists()


def test_the_cap_per_author_holds_across_both_arms(team):
    create_lexicon(team.project, "mild", [Entry("post")])
    posts = team.add_posts(23)
    Post.objects.filter(pk__lte=posts[19].pk).update(author="busy")
    reply = sample("--random", 4, "--lexicon", "mild", "--size", 10, "--per-author", 2)
    assert Counter(Pick.objects.values_list("post__author", flat=True)) == {"busy": 2, "": 3}
    assert "the caps allow only 1" in reply["summary"]


@pytest.mark.parametrize("draw_option", [("--all",), ("--random", 9)])
def test_filters(team, draw_option):
    texts = ["این یک جملهٔ فارسی است که برای آزمایش نوشته شده", "tagged", LONG, "dated", "tiny"]
    team.add_posts(texts)
    Origin.objects.filter(pk=team.add_posts(["later"])[0].origin_id).update(name="late.csv")
    Post.objects.filter(text="tagged").update(language="fa-IR")
    Post.objects.filter(text="dated").update(posted_at=datetime(2024, 5, 1, 23, tzinfo=UTC))
    for option, expected in [
        (("--language", "fa"), texts[:2]),
        (("--min-length", 70), [LONG]),
        (("--since", "2024-05-01", "--until", "2024-05-01"), ["dated"]),
        (("--max-length", 4), ["tiny"]),
        (("--source", "late.csv"), ["later"]),
    ]:
        assert picked(sample=sample(*draw_option, *option)["id"]) == sorted(expected)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "Say what to draw"),
        (("--all", "--random", 1), "cannot go with"),
        (("--size", 5), "both a lexicon and a size"),
        (("--lexicon", "none", "--size", 5), "no lexicon “none”"),
        (("--random", 5, "--balance"), "only to a lexicon draw"),
        (("--random", 5, "--seed", -1), "whole numbers"),
        (("--random", 5, "--since", "01/02/2024"), "not a date"),
        (("--random", 5, "--round", "other"), "no round “other”"),
        (("--random", 5, "--source", "other"), "no source “other”"),
    ],
)
def test_mistakes(team, words, message):
    with pytest.raises(CommandError, match=message):
        sample(*words)
    assert not Sample.objects.exists()


class Interrupted(Progress):
    def __init__(self, meanwhile=lambda: None):
        super().__init__()
        self.meanwhile = meanwhile

    def advance(self, count=1):
        if self.title == "Queueing":
            self.meanwhile()
            raise Cancelled


@pytest.mark.parametrize("plan", [Plan(all=True), Plan(random=20)])
def test_a_cancelled_draw_leaves_only_what_has_been_handed_out(team, plan):
    team.add_posts(30)
    with pytest.raises(Cancelled):
        draw(team.project, plan, Interrupted())
    assert (Sample.objects.count(), Pick.objects.count(), Item.objects.count()) == (0, 0, 0)

    with pytest.raises(Cancelled):
        draw(team.project, plan, Interrupted(lambda: team.vote(team.annotators[0], "NOT")))
    assert list(Pick.objects.values_list("sample__state", "probability")) == [("stopped", None)]
    assert Item.objects.get().votes.count() == 1
    assert Tally.objects.filter(kind=Tally.Kind.STATE).aggregate(n=Sum("items"))["n"] == 1


def test_a_job_that_runs_again_draws_once(team, work, monkeypatch):
    team.add_posts(30)
    job = start_job("sample", team.project, {"random": 10})
    monkeypatch.setattr(drawing, "undo_draw", lambda sample: None)  # as when the worker is killed
    with pytest.raises(Cancelled):
        draw(team.project, Plan(random=10), Interrupted(), job)
    monkeypatch.undo()
    with pytest.raises(CommandError, match="Another draw is running"):
        sample("--all")
    first = draw(team.project, Plan(random=10), job=job)
    work()
    job.refresh_from_db()
    assert (job.result["id"], job.result["queued"]) == (first.pk, 10)
    assert (Sample.objects.count(), Pick.objects.count(), Item.objects.count()) == (1, 10, 10)
