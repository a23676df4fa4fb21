from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.forms import ProtectionForm
from annotation.protection import protection_of, standing_consents
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab


@project_page(Can.MANAGE)
def protection(request: ProjectRequest, project: Project) -> HttpResponse:
    form = ProtectionForm(request.POST or None, project)
    if form.is_valid():
        form.apply()
        messages.success(request, "Saved.")
        return redirect("protection", project.slug)
    saved = protection_of(project)
    given = dict(standing_consents(saved).values_list("user", "given_at"))
    members = project.members.filter(role__in=Can.LABEL.value).select_related("user").order_by("user__username")
    consents = [(member.user, given.get(member.user_id)) for member in members] if saved.consent_text else []
    return render(request, "annotation/protection.html", {"form": form, "consents": consents})


urlpatterns = [path("p/<slug>/protection/", protection, name="protection")]
tabs = [Tab(76, "Protection", "protection", Can.MANAGE, "Set-up")]
