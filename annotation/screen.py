"""What the labelling screen needs beyond the plain API. Only the screen's requests pay for it."""

from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db.models import OuterRef, Subquery

from annotation.display import Spans
from annotation.guidelines import guideline_number_for
from annotation.models import Assignment, Preferences, Vote
from annotation.protection import answered_today, assignments_of
from annotation.schemes.loading import current_version
from collection.lexicons.terms import active_rows
from collection.text.matching import Matcher
from tiebreak.prepared import prepared
from tiebreak.projects.models import Project

HISTORY = 20

_stored_preferences = prepared(lambda project, user: Preferences.objects.filter(project=project, user=user))


def preferences_of(project: Project, user: User) -> Preferences:
    """Unsaved until the person has passed the content warning."""
    preferences = next(iter(_stored_preferences(project, user)), None) or Preferences()
    preferences.project, preferences.user = project, user  # spares two queries
    return preferences


def browser_setup(preferences: Preferences) -> dict[str, Any]:
    """What the scripts of both screens need: labelling and adjudicating count towards one break."""
    return {
        # Two installations on one address, such as the demo and a real one, must not share an outbox.
        "store": f"tiebreak:{preferences.project.keyed_hash(f'outbox {preferences.user_id}')}",
        "breakMinutes": preferences.break_minutes,
    }


def term_finder(preferences: Preferences) -> Spans | None:
    """Every lexicon of the project applies to every post, so a mask says nothing of how a post was drawn."""
    if not preferences.mask:
        return None
    lexicons = preferences.project.lexicons.all()
    terms = frozenset(text for each in lexicons for text in active_rows(each).values_list("text", flat=True))
    matcher = _matcher(terms, preferences.project.language)
    return lambda text: [(match.start, match.end) for match in matcher.spans(text)]


@lru_cache(maxsize=8)
def _matcher(terms: frozenset[str], language: str) -> Matcher:
    return Matcher(terms, language)


def situation(project: Project, preferences: Preferences) -> dict[str, Any]:
    number = guideline_number_for(project, preferences.user)
    changes: list[str] = []
    if number > preferences.guideline_seen:
        news = project.guidelines.filter(number__gt=preferences.guideline_seen, number__lte=number)
        changes = list(news.order_by("number").values_list("change", flat=True))
    return {
        "today": answered_today(project, preferences.user),
        "scheme": current_version(project).number,
        "guideline": {"number": number, "changes": changes},
    }


def recent_answers(project: Project, user: User) -> list[tuple[Assignment, str | None]]:
    """Their latest votes and skips, oldest first, each with its label."""
    own_vote = Vote.objects.filter(item=OuterRef("item"), annotator=OuterRef("annotator"), standing=True)
    rows = (
        assignments_of(project, user).filter(item__post__taken_down_at=None).select_related("item__post", "item__round")
    )
    newest = rows.annotate(label=Subquery(own_vote.values("label"))).order_by("-answered_at")
    # One state at a time, so that each query reads only the end of an index.
    found = [row for state in ("voted", "skipped") for row in newest.filter(state=state)[:HISTORY]]
    found.sort(key=lambda row: (row.answered_at, row.pk))
    return [(row, row.label) for row in found[-HISTORY:]]
