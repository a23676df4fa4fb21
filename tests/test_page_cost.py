"""What pages ask of the database as a project grows, and what they show once a worker makes their figures."""

import re
from datetime import timedelta
from html import unescape

import numpy as np
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.kept import kept, recent
from annotation.models import Assignment, KeptFigures
from annotation.quality.sway import describe_sway
from annotation.queue.voting import flag
from benchmarks.everywhere.commands import forgotten
from modeling.models import StreamSession
from tests.support.simulated import simulate
from tests.support.team import command
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job

MOST_QUERIES = {
    "overview/": 26,
    "pool/": 16,
    "samples/": 23,
    "agreement/": 16,
    "agreement/posts/?row=NOT&column=OFF": 13,
    "annotators/": 15,
    "my-work/": 22,
    "label/": 6,
    "adjudicate/": 20,
    "review/": 9,
    "rounds/": 7,
    "rounds/main/": 15,
    "rounds/main/discuss/": 70,
    "prelabels/": 13,
    "doubts/": 4,
    "detection/": 7,
    "models/": 7,
    "export/": 10,
    "releases/": 6,
    "lexicons/": 4,
    "sources/": 5,
    "takedowns/": 5,
    "members/": 5,
    "audit/": 6,
    "jobs/": 4,
    "controls/": 9,
    "/": 4,
    "/status/": 13,
    "/admin/auth/user/": 6,
    "/admin/projects/event/": 8,
    "/admin/modeling/run/": 7,
    "/api/v1/projects/study/votes/": 6,
    "/api/v1/projects/study/posts/": 11,
}
BY_WORKER = ["overview/", "samples/", "annotators/", "prelabels/", "rounds/main/", "rounds/main/discuss/"]
BY_WORKER += ["rounds/main/?count=1", "review/withdraw/?annotator={person}", "detection/{detection}/?show=sessions"]
BY_WORKER += ["export/compare/?old={old}&new={new}", "my-work/"]


def grow(team, size):
    simulate(team.round, size, [*team.annotators, team.adjudicator], labelled=0.9)


def reader(team):
    """Gets a page as the manager, or one's own work as the person who is far ahead."""
    manager, annotator = team.client(team.manager), team.client(team.annotators[0])

    def get(page):
        address = page if page.startswith("/") else f"/p/study/{page}"
        reply = (annotator if page == "my-work/" else manager).get(address)
        assert reply.status_code == 200, page
        return reply.text

    return get


def work():
    for job in Job.objects.filter(state=Job.State.QUEUED):
        run_job(job.pk)


def test_pages_make_the_same_few_queries_in_a_project_of_any_size(team, monkeypatch):
    team.manager.is_staff = team.manager.is_superuser = True
    team.manager.save()
    team.project.preferences.create(user=team.manager)
    monkeypatch.setattr("collection.scanning.PATIENCE_S", 60)
    get = reader(team)

    def count(page):
        get(page)  # the first may lock the votes that it shows
        with CaptureQueriesContext(connection) as captured:
            get(page)
        return sum("SAVEPOINT" not in query["sql"] for query in captured)

    get("controls/")  # which makes their round
    counts = []
    for size in (300, 1500):
        grow(team, size)
        team.join(f"late{size}")
        flag(Assignment.objects.latest("pk"), "Odd")
        counts.append({page: count(page) for page in MOST_QUERIES})
    assert counts[0] == counts[1]
    assert {page: made for page, made in counts[1].items() if made > MOST_QUERIES[page]} == {}


def test_a_large_project_shows_the_same_figures_once_a_worker_has_made_them(team, monkeypatch):
    grow(team, 50)
    old = command("snapshot", "study")["id"]
    grow(team, 100)
    detection = team.project.detections.create(minutes=2, size=1, round=team.round, session_count=1, post_count=150)
    scored = np.array([(post.pk, post.pk % 3 / 2) for post in team.project.posts.all()], StreamSession.SCORED)
    detection.sessions.create(number=1, scored=scored.tobytes(), began_at=timezone.now())
    ids = {"old": old, "new": command("snapshot", "study")["id"], "person": team.project.annotators.first().pk}
    get, pages = reader(team), [page.format(detection=detection.pk, **ids) for page in BY_WORKER]

    def words(page):
        return re.sub(r"<[^>]*>|As of [^<]*", " ", get(page)).split()

    live = {page: words(page) for page in pages}
    monkeypatch.setattr("annotation.kept.MOST_LIVE", 0)
    for page in pages:
        assert words(page) != live[page]
        assert "being worked out" in get(page) or page == "my-work/"
    work()
    assert {page: words(page) for page in pages} == live
    assert not Job.objects.exclude(error="").exists()


def test_old_figures_say_so_until_one_job_has_renewed_them(team, monkeypatch):
    monkeypatch.setattr("annotation.kept.MOST_LIVE", 0)
    grow(team, 30)
    first = recent(describe_sway, team.project)
    grow(team, 30)
    KeptFigures.objects.update(fresh_until=timezone.now() + timedelta(hours=1))
    assert kept(describe_sway, team.project) == first
    for _ in range(2):
        KeptFigures.objects.update(fresh_until=timezone.now() - timedelta(seconds=1))
        assert [kept(describe_sway, team.project).coming for _ in range(2)] == [True, True]
        assert Job.objects.count() == 1
        work()
    assert kept(describe_sway, team.project).figures == describe_sway(team.project) != first.figures

    KeptFigures.objects.update(fresh_until=timezone.now())
    kept(describe_sway, team.project)
    cancel_job(Job.objects.get())
    assert kept(describe_sway, team.project).error == "Its job was cancelled."


def test_a_search_behind_a_cell_that_runs_out_of_time_goes_on_where_it_stopped(team, monkeypatch):
    grow(team, 150)
    get, address = reader(team), "agreement/posts/"

    def posts(query):
        page = get(address + query)
        onward = re.search(r'<tr hx-get="([^"]+)"', page)
        return re.findall(r"<bdi>(\d+)</bdi>", page) + (posts(unescape(onward[1])) if onward else [])

    at_once = posts("?row=NOT&column=OFF")
    monkeypatch.setattr("collection.scanning.STRETCH", 40)
    monkeypatch.setattr("collection.scanning.PATIENCE_S", 0)
    assert "Searching older" in get(f"{address}?row=NOT&column=OFF")
    assert posts("?row=NOT&column=OFF") == at_once != []


def test_the_benchmark_times_or_names_every_command_and_job():
    assert forgotten() == []
