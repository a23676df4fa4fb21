"""Signing in and out, and following a one-time link."""

from typing import Any

from django import forms
from django.contrib.auth import login, views
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy
from django.utils.translation import gettext as _

from tiebreak.errors import Refusal
from tiebreak.projects.audit import record
from tiebreak.projects.members import set_role
from tiebreak.projects.models import Link
from tiebreak.projects.throttle import WINDOW, begin_attempt, forgive, remember_browser
from tiebreak.projects.tokens import find_link, spend_link
from tiebreak.web import refusals_on, translated


@translated
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, so a chat program that previews it does no harm."""
    link = find_link(secret)
    if link is None or (link.user and not link.user.is_active):
        return render(request, "projects/link_spent.html", status=404)
    posted = request.POST if request.method == "POST" else None
    known = link.user or (request.user if link.project and isinstance(request.user, User) else None)
    form: forms.BaseForm
    if known is None:
        form = UserCreationForm(posted)
    elif link.purpose == Link.Purpose.PASSWORD:
        form = SetPasswordForm(known, posted)
    else:
        form = forms.Form(posted)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            spend_link(link)
            user = form.save() if hasattr(form, "save") else known
            assert user is not None
            login(request, user)  # first, so that the audit log knows who follows the link
            _grant(link, user)
            if link.user:
                Link.objects.filter(user=user).delete()  # an older link must not reset the new password
            response = redirect("project", link.project.slug) if link.project else redirect("home")
            remember_browser(response, user)
            return response
    return render(request, "projects/link.html", {"link": link, "form": form, "known": known})


def _grant(link: Link, user: User) -> None:
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        user.is_staff = user.is_superuser = True
        user.save()
        Link.objects.filter(purpose=link.purpose).delete()
        record(None, "account", f"Created the admin account {user}.")
    elif link.purpose == Link.Purpose.PASSWORD:
        record(None, "account", f"Set the password of {user} by a link.")
    elif link.role and link.project:
        if link.project.members.filter(user=user).exists():
            raise Refusal(_("You are already a member, so this link is still free for someone else."))
        set_role(link.project, user, link.role)


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        counted = begin_attempt(self.request, self.cleaned_data["username"])
        if counted is None:
            raise forms.ValidationError(_("Too many wrong passwords. Try again in 15 minutes."), "throttled")
        cleaned = super().clean()
        forgive(counted)
        return cleaned


class SignIn(views.LoginView):
    form_class = SignInForm
    template_name = "projects/sign_in.html"

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        remember_browser(response, form.get_user())
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code, response.headers["Retry-After"] = 429, str(WINDOW.seconds)
        return response


class ChangePassword(views.PasswordChangeView):
    template_name = "projects/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        Link.objects.filter(user=form.user).delete()
        return super().form_valid(form)


urlpatterns = [
    path("sign-in/", translated(SignIn.as_view()), name="sign-in"),
    path("sign-out/", views.LogoutView.as_view(), name="sign-out"),
    path("password/", translated(ChangePassword.as_view()), name="password"),
    path("link/<secret>/", follow_link, name="link"),
]
