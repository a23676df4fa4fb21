"""What all pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponseBase
from django.utils import translation
from django_htmx.http import HttpResponseClientRefresh

from tiebreak.errors import Refusal

View = Callable[..., HttpResponseBase]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = POLICY
        response.headers.setdefault("Cache-Control", "private, no-cache")  # a proxy must not keep a download
        return response

    return middleware


def reload_when_signed_out(get_response: View) -> View:
    """htmx would follow the redirect, and put the sign-in page inside the part that it was updating."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.status_code == 302 and "HX-Request" in request.headers and not request.user.is_authenticated:
            return HttpResponseClientRefresh()
        return response

    return middleware


def translated(view: View) -> View:
    """Show a page in the reader's language. Only the pages that annotators use are translated."""

    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with translation.override(translation.get_language_from_request(request)):
            response = view(request, *args, **kwargs)
            return response.render() if hasattr(response, "render") else response

    return wrapper


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


@contextmanager
def refusals_on(target: BaseForm | HttpRequest) -> Iterator[None]:
    """Show a Refusal as the form's error, or as a message on the next page, and carry on after the block."""
    try:
        yield
    except Refusal as refusal:
        if isinstance(target, BaseForm):
            target.add_error(None, str(refusal))
        else:
            messages.error(target, str(refusal))


class FormRenderer(TemplatesSetting):
    form_template_name = "form.html"
