"""Where people make and revoke their API tokens, and browse the API."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from tiebreak.projects.access import ProjectRequest
from tiebreak.projects.tokens import issue_token, revoke_tokens


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80, widget=forms.TextInput({"dir": "auto"}))


@login_required
@never_cache
def tokens(request: ProjectRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        form, secret = TokenForm(), issue_token(request.user, form.cleaned_data["name"])
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("-pk")}
    return render(request, "projects/tokens.html", context)


@login_required
@require_POST
def revoke(request: ProjectRequest, pk: int) -> HttpResponse:
    revoke_tokens(request.user, get_object_or_404(request.user.tokens, pk=pk))
    messages.success(request, "The token no longer works.")
    return redirect("tokens")


@login_required
def browse(request: HttpRequest) -> HttpResponse:
    return render(request, "projects/api.html")


urlpatterns = [
    path("tokens/", tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", revoke, name="revoke-token"),
    path("api/", browse, name="api"),
]
