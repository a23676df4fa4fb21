"""Every route, as every kind of person. The modules in `routes/` say who gets in; a route that none lists fails."""

import re
from typing import NamedTuple
from urllib.parse import unquote

import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve

from tests.support.furnished import TYPED, furnish
from tests.support.routes import METHODS, listed_routes, patterns, plain
from tests.support.team import Team
from tiebreak.jobs.models import Job
from tiebreak.projects.archiving import archive
from tiebreak.projects.tokens import issue_token

REFUSED = (401, 403, 404, 405)
WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)')
INLINE = re.compile(r"<script(?![^>]*(?: src=|application/json))|<style|<[^>]*\s(?:style|on[a-z]+)=[\"']")
# What reading may leave behind: a job that freezes or packs, the record of who took what, and a count of losses.
TRACES = {"jobs_job", "projects_event", "projects_token", "django_session"}
TRACES |= {"annotation_export", "annotation_release", "annotation_snapshot"}


class Visit(NamedTuple):
    got_in: bool
    written: set


class Walker:
    def __init__(self, team):
        self.team, self.client, self.faults, self.markup_seen = team, Client(raise_request_exception=False), [], set()
        self.routes = listed_routes(team)
        self.other = Team("elsewhere")
        people = {
            "annotator": team.annotators[0],
            "adjudicator": team.adjudicator,
            "researcher": team.researcher,
            "manager": team.manager,
            "outsider": self.other.manager,
            "admin": User.objects.create_superuser("walking-admin"),
        }
        self.sessions = {name: team.client(user).session.session_key for name, user in people.items()}
        self.tokens = {name: issue_token(user) for name, user in people.items()}
        self.people = ["stranger", *people]

    def visit(self, route, method, person, slug=None):
        """Whatever it changes is rolled back."""
        path = route.path(slug or self.team.slug)
        assert plain(resolve(unquote(path)).route) == route.pattern, path
        options, written = {}, set()
        self.client.cookies.clear()
        if path.startswith("/api/v1/"):
            options = {"content_type": "application/json"} if method != "get" and not route.form else {}
            options["headers"] = {"Authorization": f"Token {self.tokens[person]}"} if person in self.tokens else {}
        elif person in self.sessions:
            self.client.cookies["tiebreak"] = self.sessions[person]
        if method != "get":
            options["data"] = route.body or {}

        def watch(execute, sql, *rest):
            written.update(WRITE.findall(sql)[:1])
            return execute(sql, *rest)

        with transaction.atomic(), connection.execute_wrapper(watch):
            reply = getattr(self.client, method)(f"{path}?{route.query}", **options)
            content = b"".join(reply.streaming_content) if reply.streaming else reply.content
            transaction.set_rollback(True)
        self.where = f"{method.upper()} {path} as {person}: {reply.status_code}"
        self.require(reply.status_code < 500, "the server failed")
        self.require("default-src 'self'" in reply.headers.get("Content-Security-Policy", ""), "it has no policy")
        if "html" in reply.headers.get("Content-Type", ""):
            self.inspect(content.decode())
        to_sign_in = re.match(r"/sign-in/\?next=|/admin/login/", reply.headers.get("Location", ""))
        return Visit(reply.status_code not in REFUSED and not to_sign_in, written)

    def inspect(self, page):
        self.require("<x-" not in page, "what someone typed became markup")
        self.require(not INLINE.search(page), "the policy would block its inline script or style")
        self.markup_seen.update(re.findall(r"&lt;x-(\w+)&gt;", page))

    def require(self, holds, fault):
        if not holds:
            self.faults.append(f"{self.where}, but {fault}")

    def require_kept_out(self, visit):
        self.require(not visit.got_in, "they must be refused")
        self.require(visit.written <= {"projects_token"}, f"it wrote to {visit.written}")

    def walk(self, route):
        for method, allowed in route.allowed.items():
            as_a_manager = "<slug>" in route.pattern and "manager" in allowed  # so the admin needs no visit
            for person in self.people[:-1] if as_a_manager else self.people:
                visit = self.visit(route, method, person)
                if person not in allowed:
                    self.require_kept_out(visit)
                    continue
                self.require(visit.got_in, "they must get in")
                if person == "researcher" and "<slug>" in route.pattern:
                    self.require(visit.written <= TRACES, f"a researcher wrote to {visit.written}")

    def walk_unlisted_methods(self, route):
        """A page that only shows may answer a POST as it does a GET."""
        is_api = route.pattern.startswith("api/v1/")
        for method in set(METHODS if is_api else ("get", "post")) - route.allowed.keys():
            visit = self.visit(route, method, "admin")
            if is_api or not route.allowed.get("get"):
                self.require_kept_out(visit)
            elif visit.written:
                self.require(visit.written <= self.visit(route, "get", "admin").written, "its POST must be listed")

    def walk_under_another_slug(self, route):
        if "<slug>" in route.pattern and any(re.search(r"(^|_)(pk|id)$", part) for part in route.parts):
            for method in route.allowed:
                self.require_kept_out(self.visit(route, method, "outsider", self.other.slug))

    def walk_once_archived(self, route):
        if "<slug>" not in route.pattern and not route.pattern.startswith("api/v1/assignments/"):
            return
        for method, allowed in route.allowed.items():
            visit = self.visit(route, method, "manager" if "manager" in allowed else min(allowed))
            if "researcher" in allowed or route.archived:
                self.require(visit.got_in, "it must work in an archived project")
            elif method != "get":
                self.require_kept_out(visit)
            self.require(route.archived or visit.written <= TRACES, f"it changed an archived project: {visit.written}")


def test_every_route_lets_in_just_those_whom_it_lists(team, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "files"
    walker = Walker(furnish(team, tmp_path))
    known, listed = set(patterns()), {route.pattern for route in walker.routes}
    walker.faults += [f"{pattern} is not listed in tests/tiebreak/routes/" for pattern in sorted(known - listed)]
    walker.faults += [f"{pattern} is listed, but is no route" for pattern in sorted(listed - known)]
    routes = [route for route in walker.routes if route.pattern in known]
    for route in routes:
        walker.walk(route)
        walker.walk_unlisted_methods(route)
        walker.walk_under_another_slug(route)
    Job.objects.filter(state__in=Job.UNFINISHED).update(state=Job.State.CANCELLED)
    archive(team.project)
    for route in routes:
        walker.walk_once_archived(route)

    if walker.faults:
        pytest.fail("\n".join(walker.faults), pytrace=False)
    assert walker.markup_seen >= set(TYPED)  # or the search for markup proved nothing


def test_staff_with_every_permission_see_no_account_no_audit_log_and_no_other_project(team):
    run = team.project.runs.create(name="quick")
    staff = Team("other").manager
    User.objects.filter(pk=staff.pk).update(is_staff=True)
    staff.user_permissions.set(Permission.objects.all())
    client = team.client(staff)

    assert client.get("/admin/modeling/run/").context["cl"].result_count == 0
    assert client.get(f"/admin/modeling/run/{run.pk}/change/").status_code == 404
    for path in ("auth/user/", f"auth/user/{staff.pk}/change/", f"auth/user/{team.manager.pk}/password/"):
        assert client.get(f"/admin/{path}").status_code == 403
    assert client.get("/admin/projects/event/").status_code == 403
