"""Declaring a route once gives its role check, its validation and its entry in the OpenAPI schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from rest_framework import parsers, serializers, views
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from tiebreak.api import JSONParser, caller
from tiebreak.api.fields import Fields, whole
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, enter
from tiebreak.projects.models import Project
from tiebreak.web import public_url

# A reply's shape is a type, a list of one shape, or a dict of shapes in which a key that may be absent ends in "?".
Shape = Any
Json = dict[str, Any]
Handler = Callable[..., Any]

PAGING: Fields = {
    "limit": whole(1, 1000, default=100, help_text="Rows on a page."),
    "cursor": whole(1, default=0, help_text="Where the page starts. Follow `next`, which sets it."),
}
JOB: Json = {"id": int, "kind": str, "title": str, "state": str, "finished": bool, "step": str, "done": int}
JOB |= {"total": int | None, "result": Json | None, "error": str | None, "created_at": datetime, "url": str}


def page_of(row: Shape) -> Shape:
    return {"results": [row], "next": str | None}


def as_in(shape: Json) -> Callable[[Any], Json]:
    """Describes a row by the attributes that its shape names."""
    return lambda row: {name: getattr(row, name) for name in shape}


@dataclass
class Call:
    """One request, by someone who may make it. A route without a project has no `project` or `role`."""

    request: Request
    user: User
    project: Project
    role: str
    asked: Json

    def url(self, address: str) -> str:
        return public_url(self.request, address)

    def page(
        self, rows: QuerySet[Any], describe: Callable[[Any], Any], newest_first: bool = False, key: str = "pk"
    ) -> Json:
        """A page starts at a key, and nothing is counted, so the last page costs what the first does."""
        if cursor := self.asked["cursor"]:
            rows = rows.filter(**{f"{key}__{'lt' if newest_first else 'gt'}": cursor})
        limit = self.asked["limit"]
        found = list(rows.order_by(f"-{key}" if newest_first else key)[: limit + 1])
        cursor = getattr(found[limit - 1], key) if found[limit:] else None
        return self.paged(list(map(describe, found[:limit])), cursor)

    def paged(self, results: list[Any], cursor: int | None) -> Json:
        following = cursor and self.url(replace_query_param(self.request.get_full_path(), "cursor", cursor))
        return {"results": results, "next": following or None}

    def start(self, kind: str, arguments: Json) -> Job:
        return start_job(kind, self.project, arguments, self.user)

    def describe_job(self, job: Job) -> Json:
        """Of another's job a researcher sees only the summary, as on its page."""
        result = job.result
        if result and not (Can.GOVERN.held_by(self.role) or job.started_by_id == self.user.pk):
            result = {"summary": result.get("summary", "")}
        own = {name: getattr(job, name) for name in JOB if name not in ("result", "error", "url")}
        url = self.url(f"/api/v1/projects/{self.project.slug}/jobs/{job.pk}/")
        return own | {"result": result, "error": job.error or None, "url": url}


@dataclass
class Operation:
    run: Handler
    topic: str
    power: Can | None
    takes: Fields
    gives: Shape
    status: int

    @cached_property
    def serializer(self) -> type[serializers.Serializer[Any]]:
        return type(self.run.__name__.title().replace("_", ""), (serializers.Serializer,), dict(self.takes))

    @cached_property
    def takes_files(self) -> bool:
        return any(isinstance(field, serializers.FileField) for field in self.takes.values())

    def answer(self, request: Request, slug: str = "", **parts: Any) -> HttpResponseBase:
        user = caller(request)
        project, role = enter(user, self.power, slug=slug) if self.power else (Project(), "")
        call = Call(request, user, project, role, self._asked(request))
        reply = self.run(call, **parts)
        if isinstance(reply, HttpResponseBase):
            return reply
        return Response(call.describe_job(reply) if isinstance(reply, Job) else reply, status=self.status)

    def _asked(self, request: Request) -> Json:
        """A misspelt name is refused: passed over, it would change the result without a word."""
        in_query = request.method in ("GET", "HEAD", "DELETE")
        given = request.query_params if in_query else request.data
        if not isinstance(given, Mapping):
            raise Refusal("The body must be a JSON object.")
        if unknown := sorted(given.keys() - self.takes.keys()):
            raise Refusal(f"“{unknown[0][:60]}” is unknown here. This takes: {', '.join(self.takes) or 'nothing'}.")
        if request.query_params and not in_query:
            raise Refusal(f"A {request.method} takes its values in the body, not in the address.")
        checked = self.serializer(data=given)
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)


class Endpoint(views.APIView):
    operations: dict[str, Operation]
    metadata_class = None

    def get_parsers(self) -> list[parsers.BaseParser]:
        takes_files = any(operation.takes_files for operation in self.operations.values())
        return [JSONParser(), parsers.MultiPartParser()] if takes_files else [JSONParser()]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[JSONRenderer, str]:
        """All but a download is JSON, whatever is accepted, and `format` in an address is the route's own."""
        return JSONRenderer(), JSONRenderer.media_type

    def answer(self, request: Request, **parts: Any) -> HttpResponseBase:
        return self.operations["GET" if request.method == "HEAD" else str(request.method)].answer(request, **parts)


class Routes:
    """A module's routes. A handler gets a `Call` and the parts of its address; its docstring describes it.

    An address lies below `projects/<slug>/` unless it starts with a slash. A handler returns JSON, a job or a response.
    """

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.operations: dict[str, dict[str, Operation]] = {}
        methods = (partial(self.add, method) for method in ("GET", "POST", "PUT", "PATCH", "DELETE"))
        self.get, self.post, self.put, self.patch, self.delete = methods

    def add(
        self,
        method: str,
        address: str,
        power: Can | None,
        takes: Fields | None = None,
        gives: Shape = None,
        status: int = 0,
    ) -> Callable[[Handler], Handler]:
        def register(run: Handler) -> Handler:
            usual = 204 if gives is None else 202 if gives is JOB and method != "GET" else 200
            operation = Operation(run, self.topic, power, takes or {}, gives, status or usual)
            route = address[1:] if address.startswith("/") else f"projects/<slug>/{address}"
            self.operations.setdefault(route, {})[method] = operation
            return run

        return register

    def patterns(self) -> list[URLPattern]:
        return [path(route, _view(operations)) for route, operations in self.operations.items()]


def _view(operations: dict[str, Operation]) -> Any:
    handlers = {method.lower(): Endpoint.answer for method in operations}
    view: Any = type("Endpoint", (Endpoint,), {"operations": operations, **handlers})
    return view.as_view()
