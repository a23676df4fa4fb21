from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.sampling.audit import Counts, flooding_terms
from collection.lexicons import adding, hurtlex
from collection.lexicons.terms import switch_terms
from collection.models import Lexicon, Term
from tiebreak.api.fields import choice, text, texts
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Lexicons")
LEXICON: Json = {"id": int, "name": str, "source": str, "terms": int, "active": int, "categories": [str]}
LEXICON |= {"level": str, "licence": str}
UPLOAD: Json = {"file": serializers.FileField(), "name": text("Default: the file's name.", default="")}
CHANGE = {
    "categories": texts("Use only these.", default=None, allow_null=True),
    "level": choice(["conservative", "inclusive"], default=None, allow_null=True),
    "off": texts("Terms to switch off.", default=list),
    "on": texts("Terms to switch on.", default=list),
}
TERM = {"text": str, "category": str, "enabled": bool, "audit": dict[str, int] | None}


def _lexicon(call: Call, pk: int) -> Lexicon:
    return get_object_or_404(call.project.lexicons, pk=pk)


def _describe(lexicon: Lexicon) -> Json:
    return {"id": lexicon.pk} | adding.describe_lexicon(lexicon)


@routes.get("lexicons/", Can.READ, PAGING, page_of(LEXICON))
def list_lexicons(call: Call) -> Json:
    """List the lexicons."""
    return call.page(call.project.lexicons.defer("audit"), _describe)


@routes.post("lexicons/", Can.MANAGE, UPLOAD, LEXICON, 201)
def add_lexicon(call: Call) -> Json:
    """Add a lexicon from a file."""
    return _describe(adding.add_upload(call.project, **call.asked))


@routes.post("lexicons/hurtlex/", Can.MANAGE, {"language": text("A code such as EN or FA.")}, JOB)
def fetch_hurtlex(call: Call) -> Job:
    """Fetch HurtLex, and audit it."""
    return call.start("hurtlex", hurtlex.job_arguments(call.asked["language"]))


@routes.get("lexicons/<int:pk>/", Can.READ, gives=LEXICON | {"flooding": [str]})
def read_lexicon(call: Call, pk: int) -> Json:
    """A lexicon, with the terms that flooded its last audit."""
    lexicon = _lexicon(call, pk)
    return _describe(lexicon) | {"flooding": flooding_terms(lexicon)}


@routes.patch("lexicons/<int:pk>/", Can.MANAGE, CHANGE, LEXICON)
@transaction.atomic
def change_lexicon(call: Call, pk: int) -> Json:
    """Choose categories and a level, and switch terms off or on."""
    lexicon, level = _lexicon(call, pk), call.asked["level"]
    adding.choose_from(lexicon, call.asked["categories"], level and level == "conservative")
    switch_terms(lexicon, call.asked["off"], False)
    switch_terms(lexicon, call.asked["on"], True)
    return _describe(lexicon)


@routes.delete("lexicons/<int:pk>/", Can.MANAGE)
def remove_lexicon(call: Call, pk: int) -> None:
    """Remove a lexicon. Samples keep their record."""
    adding.remove_lexicon(_lexicon(call, pk))


@routes.get("lexicons/<int:pk>/terms/", Can.READ, PAGING, page_of(TERM))
def list_terms(call: Call, pk: int) -> Json:
    """List a lexicon's terms, with their counts from the last audit."""
    lexicon = _lexicon(call, pk)

    def describe(term: Term) -> Json:
        counts = lexicon.audit and Counts(*lexicon.audit["terms"].get(term.text, ()))._asdict()
        return {"text": term.text, "category": term.category, "enabled": term.enabled, "audit": counts}

    return call.page(lexicon.terms.all(), describe)


@routes.post("lexicons/<int:pk>/audit/", Can.MANAGE, gives=JOB)
def audit_lexicon(call: Call, pk: int) -> Job:
    """Count a lexicon's matches in the pool, and their offensive share."""
    return call.start("audit", {"name": _lexicon(call, pk).name})


urlpatterns = routes.patterns()
