"""Each module in an app's `pages` or `api` package lists its own routes."""

from django.contrib import admin
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, include, path, re_path
from django.views import csrf, defaults
from django.views.generic import RedirectView
from django.views.i18n import set_language

from tiebreak.api import bad_request, no_such_route
from tiebreak.discovery import modules_in
from tiebreak.guard import server_error
from tiebreak.web import translated

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "Tiebreak admin"

handler400 = bad_request
handler403 = translated(defaults.permission_denied)
handler404 = translated(defaults.page_not_found)
handler500 = server_error
csrf_failure = translated(csrf.csrf_failure)


def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


def routes_in(package: str) -> list[URLPattern]:
    return [route for module in modules_in(package) for route in getattr(module, "urlpatterns", [])]


urlpatterns = [
    # PostgreSQL could not even look up an address that holds a NUL.
    path("api/", include([re_path(r"^(?P<with_nul>[^\x00]*\x00[\s\S]*)$", no_such_route)])),
    # Routes are tried in turn, and the named ones are the labelling screen's.
    path("api/v1/", include(sorted(routes_in("api"), key=lambda route: not route.name))),
    path("api/", include([re_path(r"^(?P<unknown>[\s\S]+)$", no_such_route)])),
    path("healthz", health),
    path("language/", set_language, name="language"),
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in", query_string=True)),  # one door, one throttle
    path("admin/", admin.site.urls),
    *routes_in("pages"),
]
