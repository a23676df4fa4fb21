"""What a vote asks of the database, and that saving on it lets nobody through."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models.sql.compiler import SQLCompiler
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Round
from tests.support.effort import effort
from tests.support.simulated import simulate
from tiebreak.projects.models import Member, Token
from tiebreak.projects.tokens import issue_token


def by_token(team, user):
    return Client(headers={"Authorization": f"Token {issue_token(user)}"})


def by_session(team, user):
    team.project.preferences.create(user=user, guideline_seen=1)
    return team.client(user)


def fetch(client, **body):
    return client.post("/api/v1/projects/study/assignments/", {"count": 1} | body, "application/json")


def vote(client, assignment):
    return client.put(f"/api/v1/assignments/{assignment['id']}/vote/", {"label": "NOT"}, "application/json")


def counted(request):
    """The reply, and its queries less those that only PostgreSQL's locks or a test's transaction need."""
    with CaptureQueriesContext(connection) as captured:
        reply = request()
    assert reply.status_code == 200
    aside = ("SAVEPOINT", "pg_try_advisory", 'FROM "annotation_annotator" WHERE "annotation_annotator"."id" =')
    return reply.json(), sum(not any(words in query["sql"] for words in aside) for query in captured)


def cycle(client, **body):
    reply, fetching = counted(lambda: fetch(client, **body))
    return fetching, counted(lambda: vote(client, reply["assignments"][0]))[1]


@pytest.mark.parametrize(
    ("sign_in", "screen", "first", "second"),
    [(by_token, False, (11, 11), (14, 11)), (by_session, True, (16, 12), (19, 12))],
)
def test_a_cycle_makes_the_same_few_queries_in_a_project_of_any_size(team, monkeypatch, sign_in, screen, first, second):
    one, other = (sign_in(team, user) for user in team.annotators[:2])
    team.queue(20)
    for client in (one, other, one, other):
        cycle(client, screen=screen)
    assert [cycle(one, screen=screen), cycle(other, screen=screen)] == [first, second]

    team.queue(2000)
    for number in range(5):
        team.join(f"late{number}")
    monkeypatch.setattr(SQLCompiler, "__init__", lambda *_, **__: pytest.fail("A query was built again."))
    assert [cycle(one, screen=screen), cycle(other, screen=screen)] == [first, second]


def test_the_screen_reads_no_more_for_someone_with_ten_times_the_votes(team):
    client, efforts = by_session(team, team.annotators[0]), []

    def open_the_screen():
        assert len(client.get("/api/v1/projects/study/history/").json()["assignments"]) == 20
        cycle(client, screen=True)

    for size in (600, 5400):
        simulate(team.round, size, [*team.annotators, team.adjudicator], labelled=0.9)
        efforts.append(effort(open_the_screen))
    assert 0 < efforts[1] < 1.5 * efforts[0]


@pytest.mark.parametrize(
    ("sign_in", "withdraw", "status"),
    [
        (by_token, lambda user: Token.objects.filter(user=user).delete(), 401),
        (by_token, lambda user: Member.objects.filter(user=user).delete(), 404),
        (by_token, lambda user: Member.objects.filter(user=user).update(role="researcher"), 403),
        (by_token, lambda user: User.objects.filter(pk=user.pk).update(is_active=False), 401),
        (by_session, lambda user: User.objects.filter(pk=user.pk).update(is_active=False), 401),
        (by_session, lambda user: User.objects.filter(pk=user.pk).update(password="another"), 401),
        (by_session, lambda user: Session.objects.update(expire_date=timezone.now()), 401),
    ],
)
def test_the_very_next_request_meets_a_change_of_access(team, sign_in, withdraw, status):
    team.queue(3)
    client = sign_in(team, user := team.annotators[0])
    cycle(client)
    [held] = fetch(client).json()["assignments"]
    withdraw(user)
    assert (fetch(client).status_code, vote(client, held).status_code) == (status, status)


def test_the_very_next_request_meets_a_pause(team):
    team.queue(3)
    client = by_token(team, team.annotators[0])
    cycle(client)
    Round.objects.update(paused=True)
    assert fetch(client).json() == {"assignments": [], "reason": "paused"}
