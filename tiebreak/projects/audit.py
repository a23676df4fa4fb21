"""The audit log. An action calls `record`, and need not know who called it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponseBase
lazy import psutil

from tiebreak.projects.models import Event, Project
lazy from tiebreak.jobs.models import Job

Actor = Callable[[], tuple[str, str]]  # who, and through what; a function, because few requests record anything


def _at_the_terminal() -> tuple[str, str]:
    return psutil.Process().username(), "command"


_actor: ContextVar[Actor] = ContextVar("actor", default=_at_the_terminal)


def record(project: Project | None, action: str, detail: str) -> None:
    """`action` is one word, such as `import`. `detail` is a sentence, and never quotes a post or a secret."""
    who, through = _actor.get()()
    slug = project.slug if project else ""
    Event.objects.create(project=project, slug=slug, who=who[:150], through=through, action=action, detail=detail)


@contextmanager
def _acting(actor: Actor) -> Iterator[None]:
    token = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(token)


@contextmanager
def acting_for(job: Job) -> Iterator[None]:
    """A job acts for whoever started it. In the foreground, that is whoever is acting already."""
    caller = _actor.get()

    def starter() -> tuple[str, str]:
        return job.started_by.username if job.started_by else "Tiebreak", "job"

    with _acting(caller if job.foreground else starter):
        yield


def note_the_caller(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        def caller() -> tuple[str, str]:  # by the time it is asked, the API has put a token's owner on the request
            through = {"api": "API", "admin": "admin"}.get(request.path_info.split("/")[1], "page")
            return request.user.get_username() or "a stranger", through

        with _acting(caller):
            return get_response(request)

    return middleware
