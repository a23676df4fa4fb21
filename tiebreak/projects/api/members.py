from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.shortcuts import get_object_or_404

from tiebreak.api.fields import like_form, text
from tiebreak.api.routes import PAGING, Call, Json, Routes, as_in, page_of
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can
from tiebreak.projects.members import InvitationForm, account_named, invite, password_link, revoke, set_role
from tiebreak.projects.models import Member
from tiebreak.projects.tokens import open_invitations

routes = Routes("Members")
ROLE = like_form(InvitationForm.base_fields)
MEMBER: Json = {"username": str, "role": str}
INVITATION = {"id": int, "role": str, "expires_at": datetime}


@routes.get("members/", Can.GOVERN, PAGING, page_of(MEMBER))
def list_members(call: Call) -> Json:
    """List the members."""
    members = call.project.members.select_related("user")
    return call.page(members, lambda member: {"username": member.user.username, "role": member.role})


@routes.post("members/", Can.GOVERN, {"username": text(max_length=150), **ROLE}, MEMBER | {"link": str | None})
@transaction.atomic
def add_member(call: Call) -> Json:
    """Change a member's role or, as an admin, add a member.

    A manager brings people in by an invitation, because accounts are shared between projects. For an admin, an unknown
    name gets an account, and the reply has the `link` at which its owner sets a password.
    """
    is_member = call.project.members.filter(user__username__iexact=call.asked["username"]).exists()
    if not (is_member or call.user.is_superuser):
        raise Refusal("Nobody of that name is a member. Make an invitation for them, or ask an admin to add them.")
    before = User.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    user = account_named(call.asked["username"], create=True)
    set_role(call.project, user, call.asked["role"])
    link = call.url(password_link(user)) if user.pk > before else None
    return {"username": user.username, "role": call.asked["role"], "link": link}


@routes.delete("members/<username>/", Can.GOVERN)
def remove_member(call: Call, username: str) -> None:
    """End a member's access. Their votes stay."""
    set_role(call.project, get_object_or_404(Member, project=call.project, user__username=username).user, None)


@routes.get("invitations/", Can.GOVERN, PAGING, page_of(INVITATION))
def list_invitations(call: Call) -> Json:
    """List the unused invitations."""
    return call.page(open_invitations(call.project), as_in(INVITATION))


@routes.post("invitations/", Can.GOVERN, ROLE, {"link": str}, 201)
def make_invitation(call: Call) -> Json:
    """Make a link by which one person joins, within seven days."""
    return {"link": call.url(invite(call.project, call.asked["role"]))}


@routes.delete("invitations/<int:pk>/", Can.GOVERN)
def revoke_invitation(call: Call, pk: int) -> None:
    """Revoke an invitation."""
    revoke(get_object_or_404(open_invitations(call.project), pk=pk))


urlpatterns = routes.patterns()
