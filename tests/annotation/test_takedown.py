import pytest
from django.core.management import CommandError

from annotation.gold.snapshots import freeze_snapshot, gold_records
from annotation.models import Item, Prelabel
from annotation.prelabels import set_prelabels
from annotation.queue.claiming import claim
from collection.models import Post, Takedown
from collection.posts import Fate, post_rows, store_posts
from collection.records import PostRecord
from collection.takedown import take_down
from collection.takedown_requests import Request, request_takedown
from tests.support.team import Team, command
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Event, Project


def test_an_open_item_leaves_the_queue_with_its_lease_and_prelabel(team):
    [item] = team.queue(1)
    set_prelabels(team.project, [(item.post_id, "NOT", 0.9)], "model")
    assert len(claim(team.project, team.annotators[0], 1)) == 1

    assert take_down([item.post_id]) == 1

    item.refresh_from_db()
    assert item.state == Item.State.UNUSABLE
    assert not Prelabel.objects.exists()
    assert [claim(team.project, user, 1) for user in team.annotators] == [[], [], []]


def test_the_label_stays_but_the_text_is_gone_for_good(team):
    item, other = team.label("NOT", "NOT", text="please forget this"), team.label("NOT", "NOT")
    Post.objects.update(metadata={"place": "here"})
    snapshot = freeze_snapshot(team.project)

    assert [take_down([item.post_id]), take_down([item.post_id])] == [1, 0]

    item.refresh_from_db()
    assert (item.label, item.post.text, item.post.metadata) == ("NOT", "", None)
    assert [record["post"] for record in gold_records(snapshot)] == [other.post_id]
    again = post_rows(team.project, [PostRecord(item.post.key, "please forget this")])
    assert store_posts(item.post.origin, again) == [Fate.TAKEN_DOWN]


LONG = "A sentence that nobody else would write by chance"


def add(team, *posts):
    """Each is an id, a text and an author. Returns what became of them."""
    origin = team.project.origins.get_or_create(name="stream")[0]
    return store_posts(origin, post_rows(team.project, [PostRecord(key, text, "", by) for key, text, by in posts]))


def standing(team):
    return set(Post.objects.pool(team.project).values_list("key", flat=True))


def test_a_text_cannot_come_back_under_another_id_but_others_may_say_the_same_few_words(team):
    add(team, ("long", LONG, "ann"), ("short", "good morning", "ann"))
    take_down(list(Post.objects.values_list("pk", flat=True)))

    back = [("1", LONG.upper(), "bo"), ("2", f"RT @ann: {LONG}", ""), ("3", "Good morning", "ann")]
    assert add(team, *back, ("4", "good morning", "")) == [Fate.TAKEN_DOWN] * 4
    assert add(team, ("5", "good morning", "bo"), ("6", "something new", "ann")) == [Fate.ADDED] * 2
    assert add(Team("other"), ("long", LONG, "ann")) == [Fate.ADDED]


def test_by_author_takes_their_posts_and_copies_and_bars_their_later_ones(team, monkeypatch):
    monkeypatch.setattr("collection.takedown_requests.WITHOUT_WAITING", 1)
    other = Team("other")
    posts = [("1", LONG, "ann"), ("2", "hello", "ann"), ("3", f"RT @ann: {LONG}", "bo"), ("4", "hello", "bo")]
    add(team, *posts), add(other, *posts)

    counted = command("takedown", "study", "--author", "@Ann", "nobody", "--dry-run")
    assert (counted["by_authors"], counted["copies"], counted["unknown"], len(standing(team))) == (2, 1, ["nobody"], 4)
    assert command("takedown", "study", "--author", "@Ann", "--reason", "Asked")["posts"] == 3

    assert (standing(team), len(standing(other))) == ({"4"}, 4)
    assert add(team, ("5", "later", "ann"), ("6", "later", "bo")) == [Fate.TAKEN_DOWN, Fate.ADDED]
    [listed] = command("takedown", "study")["takedowns"]
    assert (listed["posts"], listed["reason"], listed["finished"]) == (3, "Asked", True)
    assert "ann" not in str([*Job.objects.values("arguments"), *Takedown.objects.values(), *Event.objects.values()])


def test_an_id_can_stand_for_its_author_and_copies_can_be_kept(team, tmp_path):
    add(team, ("1", LONG, "ann"), ("2", "hello", "ann"), ("3", LONG, "bo"), ("4", "unsigned", ""), ("5", "too", ""))
    (ids := tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbf1\r\n\r\n 4 \r\n")

    command("takedown", "study", "--ids-from", ids, "--with-authors", "--keep-copies")
    assert standing(team) == {"3", "5"}
    again = command("takedown", "study", "--id", "1")
    assert (again["already"], again["copies"], standing(team)) == (1, 1, {"5"})


def test_a_request_that_matches_nothing_is_refused_and_leaves_no_record(team):
    team.add_posts(1)
    with pytest.raises(CommandError, match="Nothing in study matches “p7”"):
        command("takedown", "study", "--id", "p7")
    page = team.client(team.manager).post("/p/study/takedowns/", {"ids": " ", "confirm": 1})
    assert "Give the id of a post, or an author" in page.text
    assert not Takedown.objects.exists()


def test_a_short_text_is_not_mistaken_for_another_posts_column(team):
    add(team, ("1", "news", "ann"), ("2", "a reply", "bo"))
    Project.objects.update(context_column="parent")
    Post.objects.update(metadata={"topic": "news", "parent": "news"})
    command("takedown", "study", "--id", "1")
    assert Post.objects.get(key="2").metadata == {"topic": "news", "parent": "[taken down]"}


def test_a_takedown_whose_job_is_stopped_says_what_is_still_up(team, monkeypatch):
    monkeypatch.setattr("collection.takedown_requests.WITHOUT_WAITING", 1)
    add(team, *((key, f"post {key}", "ann") for key in "123"))
    cancel_job(request_takedown(team.project, Request(authors=["ann"])).job)
    command("takedown", "study", "--finish")
    [stopped] = command("takedown", "study")["takedowns"]
    assert (stopped["posts"], stopped["still_up"], stopped["finished"]) == (1, 2, False)
    assert "Still up: 2." in team.client(team.manager).get("/p/study/takedowns/").text

    command("takedown", "study", "--author", "ann")
    assert [(row["still_up"], row["finished"]) for row in command("takedown", "study")["takedowns"]] == [(0, True)] * 2


def test_an_example_leaves_a_snapshot_though_the_scheme_has_dropped_it(team):
    team.label("NOT", "NOT")
    add(team, ("1", LONG, "ann"))
    tree = team.project.scheme_versions.get().tree
    team.project.scheme_versions.update(tree=tree | {"name": LONG})
    snapshot = freeze_snapshot(team.project)
    team.project.scheme_versions.update(tree=tree)
    command("takedown", "study", "--id", "1")
    snapshot.refresh_from_db()
    assert snapshot.record["scheme"]["name"] == "[taken down]"
