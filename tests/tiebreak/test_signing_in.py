from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from annotation.queue.claiming import claim
from tests.support.team import command
from tiebreak.projects import throttle
from tiebreak.projects.members import invite, password_link, set_role
from tiebreak.projects.models import Attempt
from tiebreak.projects.tokens import issue_token

RIGHT = "plum jam weekend"


@pytest.fixture
def owner(db):
    return User.objects.create_superuser("owner", password=RIGHT)


def sign_in(client, password, name="owner", address="192.0.2.1", **headers):
    form = {"username": name, "password": password}
    return client.post("/sign-in/", form, REMOTE_ADDR=address, headers=headers).status_code


def test_guessing_stops_after_five_until_a_quarter_of_an_hour_has_passed(owner, client):
    assert [sign_in(client, "guess", name) for name in ("owner", "OWNER") * 3] == [200] * 5 + [429]
    assert sign_in(client, RIGHT) == 429
    assert sign_in(Client(), RIGHT, address="192.0.2.2") == 302
    Attempt.objects.update(at=F("at") - timedelta(minutes=15))
    assert sign_in(client, RIGHT) == 302
    assert not Attempt.objects.exists()


def test_an_unknown_name_is_treated_alike_and_not_stored(db, client):
    assert [sign_in(client, "guess", "nobody") for _ in range(6)] == [200] * 5 + [429]
    assert "nobody" not in str(list(Attempt.objects.values()))


def test_many_addresses_buy_few_guesses_and_cannot_lock_out_the_owner(owner, client):
    own = Client()
    assert sign_in(own, RIGHT) == 302
    own.post("/sign-out/")
    User.objects.create_user("guesser", password=RIGHT)
    assert sign_in(client, RIGHT, "guesser") == 302  # a cookie for another account must not help
    [theirs] = (name for name in client.cookies if name.startswith("known"))
    client.cookies[throttle._cookie("owner")] = client.cookies[theirs].value

    replies = [sign_in(client, "guess", address=f"192.0.2.{n}") for n in range(30)]
    assert replies == [200] * throttle.PER_ACCOUNT + [429] * 5
    assert sign_in(own, RIGHT) == 302

    new = Client()
    assert new.post(password_link(owner), {"new_password1": RIGHT, "new_password2": RIGHT}).status_code == 302
    assert sign_in(new, RIGHT) == 302
    assert [sign_in(own, "guess") for _ in range(6)] == [200] * 5 + [429]


def test_one_address_cannot_try_every_account(owner, client, monkeypatch):
    monkeypatch.setattr(throttle, "PER_ADDRESS", 3)
    assert [sign_in(client, "guess", f"name{n}") for n in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(("public_url", "colleague"), [("https://example.org", 302), ("", 429)])
def test_only_a_proxy_is_believed_about_the_address(owner, client, settings, public_url, colleague):
    settings.PUBLIC_URL = public_url
    forged = [sign_in(client, "guess", x_forwarded_for=f"192.0.2.{n}, 198.51.100.1") for n in range(6)]
    assert forged == [200] * 5 + [429]
    assert sign_in(client, RIGHT, x_forwarded_for="198.51.100.2") == colleague


def test_the_admin_panel_has_no_door_of_its_own(owner, client):
    client.post("/admin/login/", {"username": "owner", "password": RIGHT})
    page = client.get("/admin/modeling/run/", follow=True)
    assert (page.request["PATH_INFO"], page.context["next"]) == ("/sign-in/", "/admin/modeling/run/")


def test_a_password_link_works_once_and_dies_with_a_new_password_or_the_account(owner, client):
    new = {"new_password1": "another long one", "new_password2": "another long one"}
    link, earlier_session = password_link(owner), Client()
    earlier_session.force_login(owner)
    assert [Client().post(link, new).status_code for _ in range(2)] == [302, 404]
    assert earlier_session.get("/").status_code == 302

    link = password_link(owner)
    sign_in(client, new["new_password1"])
    client.post("/password/", new | {"old_password": new["new_password1"]})
    assert client.get(link).status_code == 404

    link = password_link(owner)
    User.objects.update(is_active=False)
    assert client.get(link).status_code == 404


def test_an_admin_makes_a_password_link_in_the_panel(team, owner):
    chosen = {"action": "make_password_links", "_selected_action": team.researcher.pk}
    [message] = team.client(owner).post("/admin/auth/user/", chosen, follow=True).context["messages"]
    assert "go on as researcher" in Client().get(str(message).rpartition(" ")[2]).text


@pytest.mark.parametrize("how", ["removed", "switched off", "deleted"])
def test_access_and_leases_end_at_once(team, owner, how):
    leaver, second, third = team.annotators
    team.queue(1)
    [lease], [_] = claim(team.project, leaver, 1), claim(team.project, second, 1)
    assert claim(team.project, third, 1) == []
    session, token = team.client(leaver), {"Authorization": f"Token {issue_token(leaver)}"}

    if how == "removed":
        command("member", "remove", team.slug, leaver.username)
    elif how == "deleted":
        team.client(owner).post(f"/admin/auth/user/{leaver.pk}/delete/", {"post": "yes"})
    else:
        form = {"username": leaver.username, "date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
        team.client(owner).post(f"/admin/auth/user/{leaver.pk}/change/", form)

    assert session.get("/p/study/label/").status_code in (302, 404)
    vote = Client().put(f"/api/v1/assignments/{lease.pk}/vote/", {"label": "NOT"}, "application/json", headers=token)
    assert vote.status_code in (401, 404)
    assert len(claim(team.project, third, 1)) == 1


def test_a_removed_manager_cannot_return_by_an_invitation_of_their_own(team):
    leaver = team.join("leaver", "manager")
    link = invite(team.project, "manager")
    set_role(team.project, leaver, None)
    assert team.client(leaver).post(link).status_code == 404
