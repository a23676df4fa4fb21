from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.members import InvitationForm, invite, revoke, set_role
from tiebreak.projects.models import Project, Role
from tiebreak.projects.navigation import Tab
from tiebreak.projects.tokens import open_invitations
from tiebreak.web import public_url, refusals_on


@project_page(Can.GOVERN)
def members(request: ProjectRequest, project: Project) -> HttpResponse:
    form, invitation = InvitationForm(request.POST or None), ""
    if form.is_valid():
        invitation = public_url(request, invite(project, form.cleaned_data["role"]))
    context = {
        "form": form,
        "invitation": invitation,
        "roles": Role.choices,
        "members": project.members.select_related("user").order_by("user__username"),
        "unused": open_invitations(project),
    }
    return render(request, "projects/members.html", context)


@project_page(Can.GOVERN)
@require_POST
def change_member(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    member = get_object_or_404(project.members, pk=pk)
    role = None if "remove" in request.POST else request.POST.get("role", "")
    with refusals_on(request):
        if role not in (None, *Role.values):
            raise Refusal(f"“{role}” is not a role.")
        set_role(project, member.user, role)
        if member.user == request.user:
            return redirect("home")
    return redirect("members", project.slug)


@project_page(Can.GOVERN)
@require_POST
def revoke_invitation(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    revoke(get_object_or_404(project.links, pk=pk))
    return redirect("members", project.slug)


urlpatterns = [
    path("p/<slug>/members/", members, name="members"),
    path("p/<slug>/members/<int:pk>/", change_member, name="change-member"),
    path("p/<slug>/invitations/<int:pk>/revoke/", revoke_invitation, name="revoke-invitation"),
]
tabs = [Tab(80, "Members", "members", Can.GOVERN, "Set-up")]
