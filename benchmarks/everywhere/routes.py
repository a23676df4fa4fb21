"""Visits every route that the tests list, and then the costliest ways to ask for some of them."""

import pickle
from collections.abc import Iterator
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from annotation.models import Vote
from annotation.queue.claiming import claim
from benchmarks.everywhere.timing import Timing, is_wanted
from tests.support.routes import Route, listed_routes, patterns
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job
from tiebreak.projects.tokens import issue_token

ENOUGH_MS = 2000  # no more repeats after this
LEFT_OUT = {
    "api/<unknown>": "it only says that there is no such route",
    "api/<with_nul>": "the same",
    "admin/login/": "it only leads to the sign-in page",
    "admin/projects/event/add/": "nobody may use it",
    "admin/projects/event/<path:object_id>/delete/": "the same",
}


def harder(team) -> Iterator[tuple[str, str]]:
    """Addresses below the project's pages and API, each with the name that it is listed under."""
    small, large, detection = team.snapshot.pk, team.large_snapshot.pk, team.detection.pk
    first, second = team.project.annotators.filter(name__startswith="colleague").values_list("pk", flat=True)[:2]
    words = {"ROW": "OFF/TIN/OTH", "COLUMN": "OFF/TIN/GRP", "ONE": first, "OTHER": second, "SMALL": small}
    words |= {"LARGE": large, "DETECTION": detection, "LAST": Vote.objects.latest("pk").pk - 50}
    words |= {"LEADER": team.assignment.annotator_id}
    pages = [
        *(f"pool/?q={query}" for query in ("the", "garden+monday", "nowhereword", "دانشگاه", "வாழ்த்துக்கள்")),
        *(f"pool/?state={state}" for state in ("open", "unqueued", "disputed", "unusable", "gold", "gold:{ROW}")),
        *("pool/?sample=none", "pool/?sample=1", "pool/?source=1", "pool/?before=200"),
        "agreement/?level=whole&arm=all",
        "agreement/posts/?level=C&row={ROW}&column={COLUMN}",
        "agreement/posts/?level=C&row={ROW}&column={COLUMN}&person={ONE}&person={OTHER}",
        "agreement/posts/?level=C&row={ROW}&column={ROW}&person={ONE}&person={OTHER}",
        *("annotators/?level=C", "my-work/?before=5000", "adjudicate/?stuck=1", "review/?unusable=1"),
        *("review/withdraw/?annotator={LEADER}", "rounds/main/?count=1&label={ROW}", "rounds/main/discuss/?page=50"),
        *("doubts/?copies=1", "doubts/?page=50", "doubts/?download=1"),
        *(f"detection/{{DETECTION}}/{rest}" for rest in ("", "?show=sessions", "keywords/", "scores.csv")),
        *("export/compare/?old={SMALL}&new={LARGE}", "export/{LARGE}/losses/"),
    ]
    api = ["votes/?cursor={LAST}", "votes/?limit=1000", "votes/?post=777", "posts/?cursor=200"]
    api += ["posts/?state=gold&limit=1000", "withdrawals/?annotator=annotator0", "snapshots/{LARGE}/"]
    api += ["snapshots/{LARGE}/changes/?old={SMALL}"]
    names = [*(f"p/<slug>/{page}" for page in pages), *(f"api/v1/projects/<slug>/{address}" for address in api)]
    for name in [*names, "admin/projects/event/?q=nowhereword"]:
        yield name, "/" + name.replace("<slug>", team.slug).format(**words)


class Visitor:
    def __init__(self, team, repeats: int) -> None:
        admin = User.objects.create_superuser("timing-admin")
        people = {"annotator": team.annotators[0], "manager": team.manager, "admin": admin}
        self.sessions = {name: team.client(user).session.session_key for name, user in people.items()}
        self.tokens = {name: issue_token(user) for name, user in people.items()}
        self.client, self.repeats = Client(raise_request_exception=False, HTTP_HOST="127.0.0.1"), repeats
        self.client.get("/sign-in/")  # what `serve` has loaded by the time that it is ready

    def time(self, name: str, address: str, method: str, person: str, route: Route) -> None:
        is_api = address.startswith("/api/v1/")
        timing = Timing("api" if is_api else "page", name)
        options = {"headers": {"Authorization": f"Token {self.tokens[person]}"}} if is_api else {}
        if method != "get":
            options["data"] = route.body or {}
            options |= {"content_type": "application/json"} if is_api and not route.form else {}
        while len(timing.wall) <= self.repeats and sum(timing.wall[1:] or timing.wall) < ENOUGH_MS:
            self.client.cookies.clear()
            self.client.cookies["tiebreak"] = self.sessions[person]
            with transaction.atomic():
                known = list(Job.objects.values_list("pk", flat=True))
                with timing.once():
                    reply = getattr(self.client, method)(address, **options)
                    sum(map(len, reply.streaming_content)) if reply.streaming else reply.content
                transaction.set_rollback(method != "get")
            for job in Job.objects.filter(kind="figures").exclude(pk__in=known):  # as a worker would
                with (behind := Timing("job", f"figures, for {name}")).once():
                    run_job(job.pk)
                behind.fault = Job.objects.get(pk=job.pk).error
                behind.send()
        timing.kind = "download" if reply.streaming else timing.kind
        timing.note = "" if reply.status_code < 400 else f"refused with {reply.status_code}"
        timing.fault = timing.note if reply.status_code > 400 and reply.status_code != 409 else ""
        timing.send()


@transaction.atomic
def time_routes(folder: str, only: list[str], repeats: int) -> None:
    """All in one transaction that is rolled back, so the project can be used again. No commit is timed."""
    team = pickle.loads(Path(folder, "team.pickle").read_bytes())
    team.assignment = claim(team.project, team.annotators[0], 1)[0]
    routes, visitor = listed_routes(team), Visitor(team, repeats)
    team.project.label_reviews.filter(pk__gt=team.review.pk).delete()  # the list's own, which is empty
    timed = set(LEFT_OUT)
    for route in routes:
        for method, allowed in route.allowed.items() if route.pattern not in LEFT_OUT else ():
            if person := next((name for name in visitor.sessions if name in allowed), None):
                timed.add(route.pattern)
                if is_wanted(name := f"{method.upper()} {route.pattern}", only):
                    visitor.time(name, f"{route.path(team.slug)}?{route.query}", method, person, route)
    for name, address in harder(team):
        if is_wanted(f"GET {name}", only):
            person = "annotator" if "my-work" in name else "admin" if name.startswith("admin") else "manager"
            visitor.time(f"GET {name}", address, "get", person, Route(name))
    for pattern in sorted(set(patterns()) - timed):
        Timing("page", pattern, fault="neither timed nor left out: list it in tests/tiebreak/routes/").send()
    transaction.set_rollback(True)
