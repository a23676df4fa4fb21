"""Signing in and out, and following a one-time link."""

from django import forms
from django.contrib.auth import login, views
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy
from django.utils.translation import gettext as _

from tiebreak.errors import Refusal
from tiebreak.projects.members import set_role
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import find_link, spend_link
from tiebreak.web import refusals_on, translated


@translated
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, so a chat program that previews it does no harm."""
    link = find_link(secret)
    if link is None:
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
            _grant(link, user)
            if link.user:
                Link.objects.filter(user=user).delete()  # an older link must not reset the new password
            login(request, user)
            return redirect("project", link.project.slug) if link.project else redirect("home")
    return render(request, "projects/link.html", {"link": link, "form": form, "known": known})


def _grant(link: Link, user: User) -> None:
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        user.is_staff = user.is_superuser = True
        user.save()
        Link.objects.filter(purpose=link.purpose).delete()
    elif link.role and link.project:
        if link.project.members.filter(user=user).exists():
            raise Refusal(_("You are already a member, so this link is still free for someone else."))
        set_role(link.project, user, link.role)


sign_in = views.LoginView.as_view(template_name="projects/sign_in.html")
change_password = views.PasswordChangeView.as_view(
    template_name="projects/password.html", success_url=reverse_lazy("home")
)

urlpatterns = [
    path("sign-in/", translated(sign_in), name="sign-in"),
    path("sign-out/", views.LogoutView.as_view(), name="sign-out"),
    path("password/", translated(change_password), name="password"),
    path("link/<secret>/", follow_link, name="link"),
]
