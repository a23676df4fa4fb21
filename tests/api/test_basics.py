"""Tokens, and the one shape of errors."""

import pytest
from django.test import Client

from tiebreak.projects.models import Event, Token

ROUNDS = "/api/v1/projects/study/rounds/"


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "cause"),
    [
        ("GET", "/api/v2/anything/", "", 404, "No such route"),
        ("POST", ROUNDS[:-1], "{}", 404, "ends in a slash"),
        ("GET", "/api/v1/projects/other/", "", 404, "No such project"),
        ("POST", "/api/v1/projects/a%00/assignments/", "{}", 404, "No such route"),
        ("GET", f"/api/v1/projects/study/jobs/{10**30}/", "", 404, "No Job"),
        ("PUT", f"/api/v1/assignments/{10**30}/vote/", "{}", 404, "no such assignment"),
        ("DELETE", ROUNDS, "", 405, "not allowed"),
        ("POST", ROUNDS, '{"name": ', 400, "not valid JSON"),
        ("POST", "/api/v1/projects/study/assignments/", "[" * 100_000, 400, "not valid JSON"),
        ("POST", ROUNDS, '{"name": "\\ud800"}', 400, "not valid JSON"),
        ("POST", ROUNDS, '{"own_quotas": {"\\u0000": 1}}', 400, "NUL"),
        ("POST", ROUNDS, "[]", 400, "JSON object"),
        ("POST", ROUNDS, '{"name": "a", "pilott": true}', 400, "“pilott” is unknown"),
        ("POST", f"{ROUNDS}?pilot=true", '{"name": "a"}', 400, "in the body"),
        ("POST", ROUNDS, '{"name": "a", "people": [[]]}', 400, "people.0: Not a valid string."),
        ("POST", ROUNDS, " " * 3_000_000, 413, "larger than 2.5 MB"),
        ("GET", f"{ROUNDS}?limit=0", "", 400, "limit: "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_error_has_one_shape(team, method, address, body, status, cause):
    reply = team.client(team.manager).generic(method, address, body, "application/json")
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    assert cause in reply.json()["detail"]


def test_so_have_those_from_outside_the_views(team, monkeypatch):
    client = team.client(team.manager)
    client.raise_request_exception = False
    monkeypatch.setattr("annotation.api.rounds.describe_round", None)
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(team.manager)
    replies = [
        client.get(ROUNDS),
        client.get(ROUNDS, headers={"Host": "elsewhere.example"}),
        client.get("/api/v1/projects/study/agreement/?round=main&arm=", headers={"Accept": "text/csv"}),
        client.post(ROUNDS, "name=a", "text/plain"),
        Client().get(ROUNDS),
        strict.post(ROUNDS, {"name": "a"}, "application/json"),
    ]
    assert [reply.status_code for reply in replies] == [500, 400, 200, 415, 401, 403]
    assert all(list(reply.json()) == ["detail"] for reply in replies if reply.status_code != 200)


def test_people_make_and_revoke_their_own_tokens(team):
    page, other = team.client(team.annotators[0]), team.client(team.manager)
    secret = page.post("/tokens/", {"name": "My notebook"}).context["secret"]
    script, token = Client(headers={"Authorization": f"Token {secret}"}), Token.objects.get()
    assert script.get("/api/v1/projects/study/").json()["role"] == "annotator"
    listed = page.get("/tokens/").text
    assert "My notebook" in listed
    assert secret not in listed + str(Token.objects.values()) + str(Event.objects.values())

    assert "My notebook" not in other.get("/tokens/").text
    assert other.post(f"/tokens/{token.pk}/revoke/").status_code == 404
    page.post(f"/tokens/{token.pk}/revoke/")
    assert script.get("/api/v1/projects/study/").status_code == 401
    assert Event.objects.filter(action="token", who="annotator0").count() == 2
