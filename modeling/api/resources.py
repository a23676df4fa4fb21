"""Word vectors and thesauri. All projects share them, so changing them takes the admin panel's permission."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError
from django.shortcuts import get_object_or_404

from modeling.forms import ResourceForm
from modeling.models import Resource
from modeling.runs.resources import require_registrable, start_registering
from tiebreak.api.fields import choice, like_form
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, as_in, page_of
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can
from tiebreak.projects.audit import record

routes = Routes("Models")
RESOURCE = {"name": str, "kind": str, "language": str, "words": int, "digest": str, "created_at": datetime}
NEW = like_form(ResourceForm.base_fields, "name", "file")
NEW["kind"] = choice(Resource.Kind.values, default=Resource.Kind.VECTORS.value, help_text="Of the file.")


def _require_permission(call: Call, verb: str) -> None:
    if not (call.user.is_superuser or (call.user.is_staff and call.user.has_perm(f"modeling.{verb}_resource"))):
        raise PermissionDenied(f"All projects share word vectors and thesauri, so only an admin can {verb} them.")


@routes.get("resources/", Can.READ, PAGING, page_of(RESOURCE))
def list_resources(call: Call) -> Json:
    """List the word vectors and thesauri that a run can name."""
    return call.page(Resource.objects.all(), as_in(RESOURCE))


@routes.post("resources/", Can.MANAGE, NEW, JOB)
def register_resource(call: Call) -> Job:
    """Register a file for every project in this one's language, or fetch a published one by name.

    For admins, and for staff who may do so in the admin panel.
    """
    _require_permission(call, "add")
    name, file = call.asked["name"], call.asked.get("file")
    require_registrable(name, file)
    return start_registering(call.project, call.user, name, call.asked["kind"], file)


@routes.delete("resources/<name>/", Can.MANAGE)
@transaction.atomic
def delete_resource(call: Call, name: str) -> None:
    """Delete one that no run uses.

    For admins, and for staff who may do so in the admin panel.
    """
    _require_permission(call, "delete")
    try:
        get_object_or_404(Resource, name=name).delete()
    except ProtectedError:
        raise Refusal(f"A run uses “{name}”, so it stays.") from None
    record(None, "delete", f"Deleted the resource “{name}”.")


urlpatterns = routes.patterns()
