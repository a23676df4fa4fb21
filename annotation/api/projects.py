"""A project, and what it asks of annotators."""

from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation import projects
from annotation.forms import GuidelineForm, ProjectForm, ProtectionForm
from annotation.guidelines import latest_guideline, publish, unfinished_rounds
from annotation.models import SchemeVersion
from annotation.queue.enqueue import round_named
from annotation.schemes import versions
from annotation.schemes.loading import PRESETS, current_version, preset
from annotation.schemes.tree import Scheme
from tiebreak.api.fields import Switch, checked, choice, like_form, text, texts, whole
from tiebreak.api.routes import PAGING, Call, Json, Routes, as_in, page_of
from tiebreak.projects import archiving
from tiebreak.projects.access import Can, may_create_projects, visible_projects
from tiebreak.projects.models import Project

routes = Routes("Projects")
PROJECT: Json = {"slug": str, "name": str, "language": str, "dev_percent": int, "test_percent": int}
PROJECT |= {"created_at": datetime, "archived_at": datetime | None}
NEW_PROJECT = like_form(ProjectForm.base_fields, "slug", "language", "dev_percent", "test_percent") | {
    "name": text("Default: the slug.", required=False),
    "scheme": choice(PRESETS, default=PRESETS[0], help_text="A preset. PUT the scheme to have one of your own."),
}
SCHEME = {"version": int, "scheme": Json, "labels": [str], "mapping": dict[str, str], "stamp": str}
NEW_SCHEME: Json = {
    "scheme": serializers.DictField(help_text="The tree of questions, as GET gives it."),
    "map": serializers.DictField(child=text(), default=dict, help_text="What each stored label becomes."),
    "based_on": text("The `stamp` that you read. A change by someone else since then gives 409.", default=None),
    "dry_run": Switch(default=False),
}
SCHEME_CHANGE = {"version": int, "new_version": bool, "mapping": dict[str, str], "deepened": [str], "job": Json | None}
GUIDELINE = {"number": int, "text": str, "change": str, "created_at": datetime}
NEW_GUIDELINE = like_form(GuidelineForm.base_fields, "text", "change") | {
    "rounds": texts("Those that follow it from now on. Default: all unfinished ones.", required=False),
    "based_on": whole(required=False, help_text="The version that you read. A newer one gives 409."),
}
EVENT = {"id": int, "at": datetime, "who": str, "through": str, "action": str, "detail": str}
PROTECTION = {"consent_text": str, "support_url": str, "daily_limit": int | None, "context_column": str}


_project, _guideline = as_in(PROJECT), as_in(GUIDELINE)


@routes.get("/projects/", None, PAGING, page_of(PROJECT))
def list_projects(call: Call) -> Json:
    """List the caller's projects."""
    return call.page(visible_projects(call.user), _project)


@routes.post("/projects/", None, NEW_PROJECT, PROJECT, 201)
def create_project(call: Call) -> Json:
    """Create a project, which the caller manages.

    For admins, and for those who manage a project already.
    """
    if not may_create_projects(call.user):
        raise PermissionDenied("Only admins and managers can create a project.")
    slug, scheme = call.asked.pop("slug"), preset(call.asked.pop("scheme"))
    return _project(projects.create_project(slug, *scheme, manager=call.user, **call.asked))


@routes.get("", Can.ENTER, gives=PROJECT | {"role": str})
def read_project(call: Call) -> Json:
    """A project, and the caller's role in it."""
    member = call.project.members.filter(user=call.user).first()
    return _project(call.project) | {"role": member.role if member and not call.user.is_superuser else "manager"}


@routes.put("archived/", Can.GOVERN, {"archived": Switch()}, PROJECT)
def archive_project(call: Call) -> Json:
    """Archive a project, which makes it read-only, or open it again."""
    (archiving.archive if call.asked["archived"] else archiving.unarchive)(call.project)
    return _project(call.project)


@routes.delete("", Can.GOVERN, {"confirm": text("The project's slug, again.")})
def delete_project(call: Call) -> None:
    """Delete a project, with all its posts, votes and files. This cannot be undone."""
    archiving.delete_project(call.project, call.asked["confirm"], call.user)


@routes.get("audit-log/", Can.GOVERN, PAGING, page_of(EVENT))
def read_audit_log(call: Call) -> Json:
    """List who did what, newest first."""
    return call.page(call.project.events.all(), as_in(EVENT), newest_first=True)


@routes.get("scheme/", Can.ENTER, {"version": whole(required=False)}, SCHEME)
def read_scheme(call: Call) -> Json:
    """The scheme: its newest version, or an earlier one."""
    version = current_version(call.project)
    if "version" in call.asked:
        version = get_object_or_404(SchemeVersion, project=call.project, number=call.asked["version"])
    about = {"version": version.number, "scheme": version.tree, "labels": version.scheme.leaves}
    return about | {"mapping": version.mapping, "stamp": versions.stamp_of(version)}


@routes.put("scheme/", Can.MANAGE, NEW_SCHEME, SCHEME_CHANGE)
def change_scheme(call: Call) -> Json:
    """Replace the scheme.

    If stored labels must be converted, `job` does that.
    """
    project, new, given = call.project, Scheme.parse(call.asked["scheme"]), call.asked["map"]
    plan, job = versions.plan_change(project, new, given), None
    number = current_version(project).number + plan.new_version
    if not call.asked["dry_run"] and not versions.change_scheme(project, new, given, call.asked["based_on"]).applied:
        job = call.describe_job(call.start("convert-labels", {}))
    return {"version": number, **plan._asdict(), "job": job}


@routes.get("guidelines/", Can.ENTER, PAGING, page_of(GUIDELINE))
def list_guidelines(call: Call) -> Json:
    """List the versions of the guidelines, newest first."""
    return call.page(call.project.guidelines.all(), _guideline, newest_first=True)


@routes.post("guidelines/", Can.MANAGE, NEW_GUIDELINE, GUIDELINE, 201)
def publish_guidelines(call: Call) -> Json:
    """Publish a new version of the guidelines."""
    project, asked = call.project, call.asked
    named = [round_named(project, name) for name in asked.get("rounds", ())]
    asked["rounds"] = named if "rounds" in asked else unfinished_rounds(project)
    asked.setdefault("based_on", latest_guideline(project).number)
    return _guideline(publish(project, **asked))


def _protection(project: Project) -> dict[str, Any]:
    return {field.name: field.initial for field in ProtectionForm(None, project)}


@routes.get("protection/", Can.MANAGE, gives=PROTECTION)
def read_protection(call: Call) -> Json:
    """The consent text, support link, daily limit and context column."""
    return _protection(call.project)


@routes.patch("protection/", Can.MANAGE, like_form(ProtectionForm.base_fields, partial=True), PROTECTION)
def change_protection(call: Call) -> Json:
    """Change some of them."""
    checked(ProtectionForm(_protection(call.project) | call.asked, call.project)).apply()
    call.project.refresh_from_db()
    return _protection(call.project)


urlpatterns = routes.patterns()
