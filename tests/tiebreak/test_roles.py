"""Every route, as everyone who should be kept out. A new route is closed to them unless it is listed here."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from annotation.queue.claiming import claim
from tests.support.team import Team

METHODS = ("get", "post", "put", "delete")
REFUSED = (401, 403, 404, 405)
PUBLIC = {"healthz", "language/", "sign-in/", "sign-out/", "link/<secret>/", "admin/login/"}
SIGNED_IN = PUBLIC | {"", "password/"}
FOR_ANNOTATORS = re.compile(
    r"p/<slug>/(label/.*|guidelines/(<int:number>/)?|my-work/)?|api/v1/projects/<slug>/(assignments|history|consent|guideline-seen)/"
)
FOR_ADJUDICATORS = re.compile(FOR_ANNOTATORS.pattern + r"|p/<slug>/adjudicate/.*|api/v1/projects/<slug>/disputes/.*")


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        elif "(?P" not in route:
            yield route


@pytest.fixture
def reached(team):
    """The routes that let this client in, with the methods."""
    team.queue()
    [colleagues] = claim(team.project, team.annotators[1], 1)

    def walk(client, methods=METHODS):
        found = set()
        for route in routes():
            if route in ("sign-out/", "admin/logout/"):
                continue
            path = "/" + re.sub(r"<int:\w+>", str(colleagues.pk), route.replace("<slug>", team.slug))
            for method in methods:
                reply = getattr(client, method)(re.sub(r"<.*?>", "x", path))
                sent_to_sign_in = re.match(r"/(sign-in|admin/login)/", reply.headers.get("Location", ""))
                if reply.status_code not in REFUSED and not sent_to_sign_in:
                    found.add(route)
        return found

    return walk


def test_a_stranger_reaches_only_the_way_in(reached):
    assert {"sign-in/"} <= reached(Client()) <= PUBLIC


def test_another_projects_manager_reaches_nothing_of_this_one(reached):
    other = Team("other")
    assert reached(other.client(other.manager)) - SIGNED_IN == {"new-project/"}


def test_an_annotator_reaches_only_their_own_work(team, reached):
    found = reached(team.client(team.annotators[0])) - SIGNED_IN
    assert "p/<slug>/label/" in found
    assert {route for route in found if not FOR_ANNOTATORS.fullmatch(route)} == set()


def test_an_adjudicator_also_reaches_disputes(team, reached):
    found = reached(team.client(team.adjudicator)) - SIGNED_IN
    assert "p/<slug>/adjudicate/" in found
    assert {route for route in found if not FOR_ADJUDICATORS.fullmatch(route)} == set()


def test_a_researcher_reads_and_changes_nothing(team, reached, django_assert_max_num_queries):
    client = team.client(team.researcher)
    with django_assert_max_num_queries(10_000) as queries:
        found = reached(client)
    assert {"p/<slug>/export/", "api/v1/projects/<slug>/agreement/"} <= found
    assert not found & {"p/<slug>/label/", "p/<slug>/import/", "p/<slug>/members/", "new-project/", "admin/"}
    written = {
        re.match(r'\w+ (?:INTO |FROM )?"?(\w+)', q["sql"].strip())[1]
        for q in queries
        if q["sql"].split()[0] in ("INSERT", "UPDATE", "DELETE")
    }
    assert written == {"jobs_job"}
    assert set(team.project.jobs.values_list("kind", flat=True)) == {"snapshot"}
