"""Emerging keywords. They are worked out when asked for, so no post's words are stored."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
lazy import numpy as np

from collection.lexicons.terms import Entry, create_lexicon, distinct_entries
from collection.models import Lexicon
from collection.text.matching import Matcher
from modeling.detection.annotators import feedback
from modeling.models import Detection, StreamSession
from tiebreak.errors import Refusal
lazy from modeling.detection.judging import texts_of
lazy from modeling.detection.methods.emerging import emerging_keywords

CATEGORY = "emerging"
LATEST_FLAGS, LATEST_POSTS = 1000, 4000


def _terms(lexicon: Lexicon | None) -> list[str]:
    """Also those that are switched off: someone has turned them down."""
    return list(lexicon.terms.values_list("text", flat=True)) if lexicon else []


def offered_keywords(detection: Detection) -> list[dict[str, Any]]:
    """From the examples, the confirmed posts and the latest flags that no annotator has refuted."""
    project = detection.project
    latest = detection.sessions.order_by("-number").values_list("scored", flat=True)[: LATEST_POSTS // 100]
    stream = texts_of(np.frombuffer(b"".join(latest), StreamSession.SCORED)["post"][:LATEST_POSTS])
    flagged = texts_of(np.array(detection.flags.order_by("-pk").values_list("post", flat=True)[:LATEST_FLAGS]))
    confirmed, refuted = feedback(project)
    positives = {*detection.examples.values_list("text", flat=True), *confirmed, *flagged} - {"", *refuted}
    listed = Matcher(_terms(detection.lexicon), project.language)
    return [each._asdict() for each in emerging_keywords(list(positives), stream, listed, project.language)]


@transaction.atomic
def adopt_keywords(detection: Detection, words: Collection[str]) -> int:
    """Add them to the detection's lexicon, which is made if it has none. Returns how many were new."""
    project, lexicon = detection.project, detection.lexicon
    if not words or not all(0 < len(word.strip()) <= 200 and word.isprintable() for word in words):
        raise Refusal("Choose at least one keyword, of up to 200 printable characters.")
    known = distinct_entries([Entry(term, CATEGORY) for term in _terms(lexicon)], project.language)
    new = distinct_entries([*known, *(Entry(word, CATEGORY) for word in words)], project.language)[len(known) :]
    if lexicon:
        for entry in new:
            lexicon.terms.create(**entry._asdict())
    else:
        detection.lexicon = create_lexicon(project, f"{CATEGORY}-{detection.pk}", new, str(detection))
        detection.save(update_fields=["lexicon"])
    return len(new)
