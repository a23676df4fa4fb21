"""How a route says who may reach it.

Every module in `tests/tiebreak/routes/` has a function `routes(team)`, which makes whatever its ids stand for and
yields a `Route` for each URL pattern. `team` is a `Team` with a little of everything: see furnished.py.
"""

import re
import runpy
from pathlib import Path
from urllib.parse import quote

from django.urls import URLResolver, get_resolver

ADMINS = frozenset({"admin"})
MANAGERS = ADMINS | {"manager"}
READERS = MANAGERS | {"researcher"}
ADJUDICATORS = MANAGERS | {"adjudicator"}
LABELLERS = ADJUDICATORS | {"annotator"}
MEMBERS = LABELLERS | READERS
ANY_MANAGER = MANAGERS | {"outsider"}  # the outsider manages another project
SIGNED_IN = MEMBERS | ANY_MANAGER
ANYONE = SIGNED_IN | {"stranger"}

METHODS = ("get", "post", "put", "patch", "delete")
PART = re.compile(r"<(?:\w+:)?(\w+)>")


class Route:
    """`Route("p/<slug>/jobs/<int:pk>/", get=READERS, pk=job.pk)`

    A keyword that names a method says who gets in by it; an answer of 400 counts as getting in. `query` and `body` are
    sent along, to the API as JSON unless `form` is set. `archived` says that the route may still write once the project
    is archived. Every other keyword fills a part of the pattern, and `<slug>` fills itself.
    """

    def __init__(self, pattern, query="", body=None, form=False, archived=False, **more):
        self.pattern, self.query, self.body, self.form = pattern, query, body, form
        self.archived = archived
        self.allowed = {method: frozenset(more.pop(method)) for method in METHODS if method in more}
        self.parts = more

    def path(self, slug):
        parts = {"slug": slug} | self.parts
        return "/" + PART.sub(lambda part: quote(str(parts[part[1]])), self.pattern)


def listed_routes(team):
    files = sorted((Path(__file__).parents[1] / "tiebreak" / "routes").glob("*.py"))
    return [route for file in files for route in runpy.run_path(str(file))["routes"](team)]


def plain(pattern):
    """The admin panel's regular expressions, written as paths."""
    return re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", pattern).removeprefix("^").removesuffix("$")


def patterns(among=None, prefix=""):
    for each in get_resolver().url_patterns if among is None else among:
        if isinstance(each, URLResolver):
            yield from patterns(each.url_patterns, prefix + str(each.pattern).removeprefix("^"))
        else:
            yield plain(prefix + str(each.pattern).removeprefix("^"))
