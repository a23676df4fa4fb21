"""Each module in an app's `pages` or `api` package lists its own routes."""

from django.contrib import admin
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, include, path
from django.views import csrf, defaults
from django.views.i18n import set_language

from tiebreak.discovery import modules_in
from tiebreak.guard import server_error
from tiebreak.web import translated

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "Tiebreak admin"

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
    path("api/v1/", include(routes_in("api"))),
    path("healthz", health),
    path("language/", set_language, name="language"),
    path("admin/", admin.site.urls),
    *routes_in("pages"),
]
