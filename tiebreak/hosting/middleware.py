import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from tiebreak.hosting.logs import describe_request

log = logging.getLogger("tiebreak.requests")

View = Callable[[HttpRequest], HttpResponseBase]


def behind_tls_proxy(get_response: View) -> View:
    """Not every proxy says how a request came. Taking its silence for plain HTTP would redirect for ever."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return middleware


def log_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.monotonic()
        response = get_response(request)
        if not request.path_info.startswith(("/healthz", "/static/")):
            took = 1000 * (time.monotonic() - started)
            log.info("%s gave %d in %d ms", describe_request(request), response.status_code, took)
        return response

    return middleware
