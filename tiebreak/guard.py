"""Keeps the server on its feet: turns away bodies that would swamp it, and answers an outage with a 503."""

import logging
import shutil
import sys
import tempfile
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.views import defaults

from tiebreak.outages import DISK_FULL, outage_of
from tiebreak.web import View, translated

log = logging.getLogger(__name__)

LARGEST_UPLOAD = 10**10 + 10**6  # the largest file that can be imported, and the form around it


class Guard:
    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: View, *_: Any) -> HttpResponseBase | None:
        """Comes before the CSRF check, which spools a whole upload to disk, whoever sent it."""
        length = request.META.get("CONTENT_LENGTH") or ""
        if not str(length).isdecimal() or int(length) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return None
        # The API has no such check, and reads no body until it knows the caller.
        may_upload = getattr(view, "csrf_exempt", False) or request.user.is_authenticated
        if request.content_type != "multipart/form-data" or not may_upload:
            return _answer(request, 413, "The request is larger than 2.5 MB. Send more as a file, once signed in.")
        if int(length) > LARGEST_UPLOAD:
            return _answer(request, 413, "The upload is larger than 10 GB. Split it.")
        if int(length) > shutil.disk_usage(tempfile.gettempdir()).free:
            return _answer(request, 413, "The server's disk has no room for this upload.")
        return None

    def process_exception(self, request: HttpRequest, error: BaseException | None) -> HttpResponseBase | None:
        return _unavailable(request, error)


def server_error(request: HttpRequest) -> HttpResponseBase:
    """An outage may also strike in another middleware, out of the guard's sight."""
    if response := _unavailable(request, sys.exception()):
        return response
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "The server failed. Its log says why."}, status=500)
    return translated(defaults.server_error)(request)


def _unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponseBase | None:
    if not (outage := outage_of(error)):
        return None
    log.error("%s (%s)", outage, type(error).__name__)
    if outage != DISK_FULL:
        connection.close()  # the next request connects anew
    response = _answer(request, 503, outage)
    response["Retry-After"] = "5"
    return response


@translated
def _answer(request: HttpRequest, status: int, sentence: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": gettext(sentence)}, status=status)
    # With no request, the page asks nothing of the database.
    return HttpResponse(render_to_string(f"{status}.html", {"sentence": gettext(sentence)}), status=status)
