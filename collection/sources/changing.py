"""Setting a source up from a command or the API, which give only the settings that they change."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User

from collection.models import Source
from collection.sources.forms import SourceForm
from tiebreak.errors import Refusal


def form_with(
    source: Source,
    given: dict[str, Any],
    files: Any = None,
    user: User | None = None,
    spelt: Callable[[str], str] = str,
) -> SourceForm:
    """`spelt` gives a setting's name as the caller knows it."""
    blank, given = SourceForm(source), dict(given)
    for name in given:
        if name not in blank.fields:
            raise Refusal(f"{spelt(name)} does not apply to the kind {source.kind}.")
        if blank.fields[name].disabled:
            raise Refusal(f"{spelt(name)} is fixed while a source runs or once it has posts. Add another source.")
    if "strategy" in blank.fields and given.keys() & {"query", "lexicon"}:
        given.setdefault("strategy", "query" if given.get("query") else "lexicon" if given.get("lexicon") else "random")
    if not source.pk and given.get("strategy", "random" if "strategy" in blank.fields else "") != "random":
        given.setdefault("language", "")  # the page shows the project's language; here nobody has seen it
    if "every" in given:
        given.setdefault("mode", Source.Mode.SCHEDULED)
    elif "listen" in given and not source.pk:
        given.setdefault("mode", Source.Mode.ONCE)
    return SourceForm(source, {field.name: field.initial for field in blank} | given, files, user)
