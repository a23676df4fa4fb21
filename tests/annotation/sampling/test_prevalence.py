import csv
import random
from collections import defaultdict
from statistics import mean

import pytest
from django.db import transaction
from statsmodels.stats.proportion import proportion_confint

from annotation.models import Item
from annotation.queue.resolution import resolve
from annotation.sampling.drawing import draw
from annotation.sampling.guided import queue_model_picks
from annotation.sampling.prevalence import prevalence
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Origin, Post
from collection.sampling.plan import Plan
from tests.support.team import Team


def answer(votes_for):
    """Leave open items as these votes would. Casting them one by one would take the simulation minutes."""
    by_votes = defaultdict(list)
    for pk, key, text in Item.objects.filter(state="open").values_list("pk", "post__key", "post__text"):
        by_votes[tuple(votes_for(key, text))].append(pk)
    for votes, pks in by_votes.items():
        if votes:
            state, label, _ = resolve(votes[:2], votes[2] if votes[2:] else None, 2, True)
            first_votes = f"1:{votes[0]} 2:{votes[1]}"
            Item.objects.filter(pk__in=pks).update(
                state=state, label=label, is_gold=bool(label), first_votes=first_votes
            )


def by_text(key, text):
    return ["OFF/UNT" if "fool" in text else "NOT"] * 2


def texts(offensive, harmless, mark=""):
    return [*(f"fool {mark}{n}" for n in range(offensive)), *(f"fine {mark}{n}" for n in range(harmless))]


@pytest.mark.simulation
def test_the_interval_covers_the_truth_in_200_draws(db, corpora):
    """ConvAbuse has many copies. A lexicon draw goes first, a fifth is unlabelled, and most tie-breaks are open."""
    people = defaultdict(dict)
    with (corpora / "convabuse" / "ConvAbuseEMNLPfull.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            item = tuple(row[name] for name in ("conv_id", "prev_agent", "prev_user", "agent", "user"))
            abusive = "1" in (row["is_abuse.-1"], row["is_abuse.-2"], row["is_abuse.-3"])
            people[item].setdefault(row["annotator_id"], "OFF" if abusive else "NOT")
    lots = random.Random(0)
    corpus = [(item[-1], lots.sample(list(votes.values()), 3)) for item, votes in people.items() if len(votes) > 2]
    team = Team(scheme="binary")
    posts = team.add_posts([text for text, _ in corpus])
    votes = {post.key: three for post, (_, three) in zip(posts, corpus, strict=True)}
    truth = mean(three.count("OFF") > 1 for three in votes.values())
    create_lexicon(team.project, "mild", [Entry(word) for word in ("stupid", "idiot", "dumb", "sex", "hate")])
    draw(team.project, Plan(lexicon="mild", size=60, seed=0))
    assert Post.objects.values("group").distinct().count() < 0.85 * len(posts)

    results = []
    for seed in range(200):
        with transaction.atomic():
            draw(team.project, Plan(random=300, seed=seed))
            answer(lambda key, _: votes[key][: lots.choices([0, 2, 3], [20, 60, 20])[0]])
            results.append(prevalence(team.project))
            transaction.set_rollback(True)
    coverage = mean(result.low <= truth <= result.high for result in results)
    assert mean(result.tied for result in results) > 5
    assert 0.92 <= coverage <= 0.985
    assert mean(result.share for result in results) == pytest.approx(truth, abs=0.01)


def test_a_plain_draw_gives_wilsons_interval(team):
    team.add_posts(texts(200, 800))
    draw(team.project, Plan(random=100, seed=1))
    answer(by_text)
    share, result = Item.objects.filter(label="OFF/UNT").count() / 100, prevalence(team.project)
    n = 100 / (1 - 100 / 1000)
    assert (result.share, result.low, result.high) == pytest.approx(
        (share, *proportion_confint(share * n, n, method="wilson"))
    )


def test_copies_count_and_so_do_tied_votes(team):
    team.add_posts(["a fool"] * 6 + ["fine"] * 3)
    draw(team.project, Plan(random=5))
    answer(by_text)
    assert prevalence(team.project).percents == ["66.7%"] * 3
    team.add_posts(["unclear"])
    draw(team.project, Plan(all=True))
    answer(lambda key, text: ["NOT", "OFF/UNT"])
    result = prevalence(team.project)  # one post is offensive, one is not, and the other eight are tied
    assert (result.share, result.tied) == (pytest.approx(0.5, abs=1e-5), 8)
    assert result.low < 0.4 < 0.6 < result.high


@pytest.mark.simulation
def test_later_draws_of_a_growing_pool_stay_unbiased(team):
    """The lexicon takes most offensive posts out of reach, and the new posts are unlike the old."""
    create_lexicon(team.project, "mild", [Entry("fool")])
    team.add_posts(texts(60, 140))
    shares = []
    for seed in range(25):
        with transaction.atomic():
            draw(team.project, Plan(random=50, lexicon="mild", size=35, seed=seed))
            team.add_posts(texts(10, 190, "new"))
            answer(by_text)
            assert (prevalence(team.project).pool, prevalence(team.project).pool_has_grown) == (200, True)
            draw(team.project, Plan(random=80, seed=seed))
            answer(by_text)
            shares.append(prevalence(team.project).share)
            transaction.set_rollback(True)
    assert mean(shares) == pytest.approx(70 / 400, abs=0.015)


def test_posts_collected_by_keyword_are_left_out(team):
    team.add_posts(texts(10, 30))
    Origin.objects.filter(pk=team.add_posts(texts(40, 0, "found"))[0].origin_id).update(strategy="keyword")
    draw(team.project, Plan(all=True))
    answer(by_text)
    result = prevalence(team.project)
    assert (result.share, result.pool, result.keyword_posts) == (0.25, 40, 40)


@pytest.mark.parametrize(
    ("plan", "strategy", "reason"),
    [
        (Plan(lexicon="mild", size=40), "random", "It takes a random draw"),
        (Plan(random=10), "random", "So far there are 10"),
        (Plan(random=40), "keyword", "collected by keyword"),
        (Plan(random=40, min_length=7), "random", "was filtered"),
        (Plan(all=True, min_length=7), "random", "was filtered"),
        (Plan(random=40, per_author=45), "random", "cap per author"),
    ],
)
def test_it_declines(team, plan, strategy, reason):
    create_lexicon(team.project, "mild", [Entry("fool")])
    team.add_posts(texts(50, 50))
    Origin.objects.update(strategy=strategy)
    Post.objects.update(author="one")
    draw(team.project, plan)
    answer(by_text)
    assert reason in prevalence(team.project).declined
    assert prevalence(team.project).share is None


def test_posts_that_a_detection_took_first_count_with_their_copies(team):
    storm, *others = team.add_posts(["fool again", *texts(9, 10)])
    team.add_posts(["fool again"] * 40 + texts(0, 140, "later"))
    queue_model_picks(team.round, [post.pk for post in (storm, *others)], "detection")
    draw(team.project, Plan(random=140, seed=1))
    flagged = set(Item.objects.filter(arm="detection").values_list("post__key", flat=True))

    answer(lambda key, text: [] if key in flagged else by_text(key, text))
    assert prevalence(team.project).declined.startswith("20 posts were queued before the random draw")
    answer(by_text)
    assert prevalence(team.project).share == pytest.approx(50 / 200)
