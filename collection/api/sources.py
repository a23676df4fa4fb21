from datetime import datetime

from django.shortcuts import get_object_or_404
from rest_framework.serializers import FileField

from collection.models import Source
from collection.sources import control
from collection.sources.changing import form_with
from collection.sources.fields import all_fields
from collection.sources.forms import SourceForm
from collection.sources.status import describe_source, estimate_recheck
from collection.sources.trial import try_source
from tiebreak.api.fields import checked, choice, like_form, text, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Sources")
SETTINGS = like_form(all_fields(), partial=True)
NEW = {"kind": choice(Source.Kind.values), **SETTINGS, "name": text(max_length=80)}
WHICH = {"source": whole(default=None, allow_null=True, help_text="With none, all posts that came from X.")}
SOURCE: Json = {"id": int, "name": str, "kind": str, "strategy": str, "mode": str, "state": str, "read": int}
SOURCE |= {"kept": int, "taken_down": int, "posts_per_hour": int, "cap": int | None, "cost": float | None}
SOURCE |= {"cost_at_cap": float | None, "waits_until": datetime | None, "error": str | None}


def _source(call: Call, pk: int) -> Source:
    return get_object_or_404(call.project.sources, pk=pk)


def _save(call: Call, source: Source) -> Json:
    files = {name: call.asked[name] for name in call.asked if isinstance(SETTINGS.get(name), FileField)}
    return describe_source(checked(form_with(source, call.asked, files, call.user)).save())


@routes.get("sources/", Can.READ, PAGING, page_of(SOURCE))
def list_sources(call: Call) -> Json:
    """List the live sources."""
    return call.page(call.project.sources.select_related("origin", "job"), describe_source)


@routes.post("sources/", Can.MANAGE, NEW, SOURCE, 201)
def add_source(call: Call) -> Json:
    """Set up a source. It does not start yet."""
    return _save(call, Source(project=call.project, kind=call.asked.pop("kind")))


@routes.get("sources/<int:pk>/", Can.READ, gives=SOURCE | {"settings?": Json})
def read_source(call: Call, pk: int) -> Json:
    """A source's state and totals. A manager also gets its settings, but never its key."""
    source = _source(call, pk)
    if not Can.GOVERN.held_by(call.role):
        return describe_source(source)
    return describe_source(source) | {"settings": {field.name: field.initial for field in SourceForm(source)}}


@routes.patch("sources/<int:pk>/", Can.MANAGE, SETTINGS, SOURCE)
def change_source(call: Call, pk: int) -> Json:
    """Change some of a source's settings."""
    return _save(call, _source(call, pk))


@routes.delete("sources/<int:pk>/", Can.MANAGE)
def remove_source(call: Call, pk: int) -> None:
    """Remove a source. Its posts stay."""
    control.remove_source(_source(call, pk))


@routes.post("sources/<int:pk>/start/", Can.MANAGE, gives=SOURCE)
def start_source(call: Call, pk: int) -> Json:
    """Start or resume a source."""
    control.start_source(_source(call, pk), call.user)
    return describe_source(_source(call, pk))


@routes.post("sources/<int:pk>/pause/", Can.MANAGE, gives=SOURCE)
def pause_source(call: Call, pk: int) -> Json:
    """Pause a source, which keeps its place."""
    control.pause_source(_source(call, pk))
    return describe_source(_source(call, pk))


@routes.post("sources/<int:pk>/test/", Can.MANAGE, gives={"summary": str, "examples": [{"id": str, "text": str}]})
def try_out_source(call: Call, pk: int) -> Json:
    """Try a source, and store nothing."""
    trial = try_source(_source(call, pk), call.user)
    return {"summary": trial.summary, "examples": [{"id": post.id, "text": post.text} for post in trial.examples]}


def _chosen(call: Call) -> Source | None:
    return None if call.asked["source"] is None else _source(call, call.asked["source"])


@routes.get("recheck/", Can.READ, WHICH, {"posts": int, "cost": float})
def recheck_cost(call: Call) -> Json:
    """What it would cost to check whether stored posts are gone."""
    return estimate_recheck(call.project, _chosen(call))


@routes.post("recheck/", Can.MANAGE, WHICH, JOB)
def recheck(call: Call) -> Job:
    """Take down the stored posts that are gone from their platform."""
    return control.start_recheck(call.project, _chosen(call), call.user)


urlpatterns = routes.patterns()
