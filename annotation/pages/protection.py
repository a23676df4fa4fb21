from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.models import Protection
from annotation.protection import protection_of, standing_consents
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab


class ProtectionForm(forms.ModelForm):  # type: ignore[type-arg]
    consent_text = forms.CharField(
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 8, "dir": "auto"}),
        help_text="Markdown. Nobody gets a post before agreeing to it, and any change asks everyone again.",
    )
    support_url = forms.CharField(
        label="Support link",
        required=False,
        max_length=400,
        help_text="A web or email address where annotators find help. It is always on their screen.",
    )
    daily_limit = forms.IntegerField(
        required=False, min_value=1, max_value=100_000, help_text="Answers per person and day. Skips do not count."
    )
    context_column = forms.ChoiceField(
        required=False, help_text="Shown above each post, such as the post it replies to. No other column ever is."
    )

    class Meta:
        model = Protection
        fields = ["consent_text", "support_url", "daily_limit"]

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, instance=protection_of(project), initial={"context_column": project.context_column})
        choices = [("", "None"), *((name, name) for name in _columns_of(project))]
        self.fields["context_column"].choices = choices  # type: ignore[attr-defined]

    def apply(self) -> None:
        Project.objects.filter(pk=self.save().project_id).update(context_column=self.cleaned_data["context_column"])

    def clean_consent_text(self) -> str:
        return str(self.cleaned_data["consent_text"]).replace("\r\n", "\n")

    def clean_support_url(self) -> str:
        typed: str = self.cleaned_data["support_url"]
        try:
            if "@" in typed and "/" not in typed:
                validate_email(address := typed.removeprefix("mailto:"))
                return f"mailto:{address}"
            if typed:
                URLValidator(["http", "https"])(typed := typed if "://" in typed else f"https://{typed}")
        except ValidationError:
            raise ValidationError(
                "Give a web address, such as https://example.org/help, or an email address."
            ) from None
        return typed


def _columns_of(project: Project) -> list[str]:
    """The metadata of each recent file's or source's first posts."""
    names = {project.context_column}
    for origin in project.origins.order_by("-pk")[:30]:
        for metadata in origin.posts.values_list("metadata", flat=True)[:100]:
            names.update(metadata or ())
    return sorted(name for name in names if 0 < len(name) <= 200)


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
