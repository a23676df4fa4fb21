"""How a route says who may reach it.

Every module in `tests/tiebreak/routes/` has a function `routes(team)`, which makes whatever its ids stand for and
yields a `Route` for each URL pattern. `team` is a `Team` with a little of everything: see furnished.py.
"""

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
