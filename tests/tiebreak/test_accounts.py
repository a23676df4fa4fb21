import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from tests.support.team import Team, command
from tiebreak.projects.models import Link, Project, Token
from tiebreak.projects.tokens import issue_link

PASSWORD = {"password1": "plum jam weekend", "password2": "plum jam weekend"}


def invitation(team, role="annotator"):
    page = team.client(team.manager).post("/p/study/members/", {"role": role})
    return re.search(r'value="http://testserver(/link/[^"]+)"', page.text)[1]


def test_an_invitation_works_once_and_looking_does_not_spend_it(team, client):
    link = invitation(team, "adjudicator")
    assert Client().get(link).status_code == 200
    assert client.post(link, {"username": "newcomer", **PASSWORD}).status_code == 302
    assert team.project.members.get(user__username="newcomer").role == "adjudicator"
    assert Client().post(link, {"username": "another", **PASSWORD}).status_code == 404
    assert not User.objects.filter(username="another").exists()


def test_a_mistake_in_the_form_keeps_the_link(team, client):
    link = invitation(team)
    assert "already exists" in client.post(link, {"username": "MANAGER", **PASSWORD}).text
    assert client.post(link, {"username": "newcomer", **PASSWORD}).status_code == 302


def test_a_signed_in_person_joins_with_their_account(team):
    outsider = Team("other").annotators[0]
    team.client(outsider).post(invitation(team, "researcher"))
    assert team.project.members.get(user=outsider).role == "researcher"


def test_a_member_who_tries_an_invitation_neither_changes_role_nor_spends_it(team, client):
    link = invitation(team)
    assert "already a member" in team.client(team.manager).post(link).text
    assert team.project.members.get(user=team.manager).role == "manager"
    assert client.get(link).status_code == 200


def test_links_expire(team, client):
    link = invitation(team)
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 404


def test_the_first_link_creates_an_admin(db, client):
    client.post(issue_link(Link.Purpose.FIRST_ADMIN), {"username": "owner", **PASSWORD})
    assert client.get("/admin/").status_code == 200
    created = client.post(
        "/new-project/",
        {"name": "A study", "slug": "s", "language": "FA", "scheme": "binary", "dev_percent": 10, "test_percent": 20},
    )
    assert created.status_code == 302
    assert Project.objects.values_list("language", "members__role").get() == ("fa", "manager")


def test_an_added_member_has_no_password_until_they_follow_their_link(team, client):
    older = command("member", "add", "study", "newcomer")["link"]
    assert not User.objects.get(username="newcomer").has_usable_password()
    link = command("password", "newcomer")["link"]
    client.post(link[link.index("/link/") :], {f"new_{name}": value for name, value in PASSWORD.items()})
    assert Client().login(username="newcomer", password=PASSWORD["password1"])
    assert Client().get(older[older.index("/link/") :]).status_code == 404


def test_tokens_are_stored_hashed_and_can_be_revoked(team, client):
    def status(token):
        headers = {"Authorization": f"Token {token}"}
        return client.post("/api/v1/projects/study/assignments/", {}, "application/json", headers=headers).status_code

    first = command("token", "annotator0")["token"]
    assert first not in Token.objects.get().digest
    assert status(first) == 200
    second = command("token", "annotator0", "--revoke-others")["token"]
    assert (status(first), status(second)) == (401, 200)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["member", "add", "nope", "someone"], "no project “nope”. There are: study"),
        (["member", "add", "study", "two words"], "cannot be a username"),
        (["member", "remove", "study", "manager"], "only manager"),
        (["token", "nobody"], "no account “nobody”"),
        (["project", "create", "STUDY"], "already"),
        (["project", "create", "a/b"], "short name"),
        (["project", "create", "new", "--scheme", "olidd"], "neither a file nor a preset"),
        (["project", "create", "new", "--language", "Persian"], "not a language code"),
        (["project", "create", "new", "--test-percent", "95"], "leave something for training"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(team, words, cause):
    users = User.objects.count()
    with pytest.raises(CommandError, match=cause):
        command(*words)
    assert (Project.objects.count(), User.objects.count(), team.project.members.count()) == (1, users, users)


def test_a_page_that_updates_itself_reloads_once_its_reader_is_signed_out(team, client):
    reply = client.get("/p/study/jobs/", headers={"HX-Request": "true"})
    assert (reply.status_code, reply.headers["HX-Refresh"]) == (200, "true")
