"""What a lexicon matches in the pool, and how much of that turned out to be offensive."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from annotation.models import Item
from annotation.schemes.loading import scheme_of
from collection.lexicons.terms import active_terms, categories_by_term, terms_hash
from collection.models import Lexicon, Post
from collection.scanning import scan
from collection.text.matching import Matcher
from tiebreak.progress import Progress

MISSED_KEPT = 500
FLOOD_SHARE, FLOOD_POSTS = 0.02, 20  # of the matching posts, and at least
FEWEST_LABELS = 10  # for a yield to speak against a term
GOOD_LIFT = 1.5


class Counts(NamedTuple):
    posts: int = 0
    labelled: int = 0
    offensive: int = 0

    @property
    def share(self) -> float | None:
        return self.offensive / self.labelled if self.labelled else None


def audit_lexicon(lexicon: Lexicon, progress: Progress | None = None) -> dict[str, Any]:
    """Count in one pass, and store the result. Terms and categories that are switched off are counted too."""
    progress, project = progress or Progress(), lexicon.project
    every, active = categories_by_term(lexicon.terms.all()), active_terms(lexicon)
    in_level = lexicon.terms.filter(enabled=True, **{"inclusive": False} if lexicon.conservative else {})
    matcher, categories = Matcher(every, project.language), categories_by_term(in_level)
    categories_of = [categories.get(term, ()) for term in matcher.terms]
    switched_on = {number for number, term in enumerate(matcher.terms) if term in active}
    scheme = scheme_of(project)
    offensive = {path: scheme.is_offensive(path) for path in scheme.answers}

    # For each outcome (unlabelled, not offensive, offensive): counts by term number, by category, and in all.
    terms, topics, totals = (defaultdict[bool | None, Counter[Any]](Counter) for _ in range(3))
    missed: list[int] = []
    pool = Post.objects.pool(project)
    progress.step("Matching the lexicon", pool.count())
    gold = Subquery(Item.objects.filter(post=OuterRef("pk"), is_gold=True).values("label"))
    for rows in scan(pool.annotate(gold=gold), "text", "gold", progress=progress):
        for post, text, label in rows:
            outcome, numbers = offensive.get(label), matcher.numbers(text)
            totals[outcome]["pool"] += 1
            if numbers:
                terms[outcome].update(numbers)
                topics[outcome].update({category for number in numbers for category in categories_of[number]})
            if not switched_on.isdisjoint(numbers):
                totals[outcome]["matched"] += 1
            elif outcome and len(missed) < MISSED_KEPT:
                missed.append(post)

    def counts(tally: dict[bool | None, Counter[Any]], key: Any) -> list[int]:
        unlabelled, harmless, offending = (tally[outcome][key] for outcome in (None, False, True))
        return [unlabelled + harmless + offending, harmless + offending, offending]

    lexicon.audit = {
        "at": timezone.now().isoformat(),
        "terms_hash": terms_hash(active),
        "pool": counts(totals, "pool"),
        "matched": counts(totals, "matched"),
        "terms": {matcher.terms[number]: counts(terms, number) for number in set().union(*terms.values())},
        "categories": {name: counts(topics, name) for name in set().union(*topics.values())},
        "missed": missed,
    }
    Lexicon.objects.filter(pk=lexicon.pk).update(audit=lexicon.audit)
    return lexicon.audit


def floods(term: Counts, matched: Counts, pool: Counts) -> bool:
    """A term floods a sample if it is in many of the matches, unless its labels show that it earns its place."""
    if term.posts < max(FLOOD_POSTS, FLOOD_SHARE * matched.posts):
        return False
    base = pool.share or 0
    return term.labelled < FEWEST_LABELS or (term.share or 0) < min(GOOD_LIFT * base, (1 + base) / 2) or not base


def flooding_terms(lexicon: Lexicon) -> list[str]:
    """Those that are still switched on, commonest first."""
    if not lexicon.audit:
        return []
    active, matched, pool = active_terms(lexicon), Counts(*lexicon.audit["matched"]), Counts(*lexicon.audit["pool"])
    terms = sorted(lexicon.audit["terms"].items(), key=lambda term: (-term[1][0], term[0]))
    return [term for term, counts in terms if term in active and floods(Counts(*counts), matched, pool)]


def describe_audit(lexicon: Lexicon) -> dict[str, Any]:
    audit = lexicon.audit or {}
    pool, matched = Counts(*audit["pool"]), Counts(*audit["matched"])
    summary = f"“{lexicon.name}” matches {matched.posts:,} of {pool.posts:,} posts."
    if matched.share is not None and pool.share:
        summary += (
            f" Of the labelled matches {matched.share:.1%} are offensive, against {pool.share:.1%} of all labelled"
            f" posts. It missed {pool.offensive - matched.offensive:,} of {pool.offensive:,} offensive posts."
        )
    return {"pool": pool._asdict(), "matched": matched._asdict(), "summary": summary}
