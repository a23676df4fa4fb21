from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from annotation.doctor.items import Survey
from annotation.models import Assignment, Item, Round, Vote
from collection.models import Origin, Sample
from tiebreak.database import consistent_read
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import RING_AGAIN_AFTER, STALE_AFTER
from tiebreak.progress import Progress

EXAMPLES = 5
RULES = {
    "lost": "Every acknowledged vote is there",
    "doubled": "No vote counts twice, or after its withdrawal",
    "crowded": "No item has too many annotators",
    "outcomes": "Each item's state and label follow from its votes",
    "gold": "Each post's gold label is that of its latest round",
    "counts": "The running counts equal a fresh count",
    "stuck": "Every unfinished job is being seen to",
    "unexplained": "Every failed job says why",
    "half-done": "No job has left half an import or draw",
}


class Finding(NamedTuple):
    faults: int
    examples: list[str]  # never a post's text


def examine(progress: Progress | None = None) -> dict[str, Any]:
    """Check every rule, as things stand at one moment."""
    progress = progress or Progress()
    with consistent_read():
        progress.step("Checking jobs")  # first, since the clock runs on while the moment does not
        findings = _jobs()
        progress.step("Checking votes")
        findings |= _votes()
        progress.step("Checking items")
        survey = Survey()
        findings |= {"crowded": _on_items(survey.crowded), "outcomes": _on_items(survey.stale), "gold": _gold()}
        progress.step("Checking running counts")
        miscounts = Counter(key[0] for key in survey.miscounts())
        findings["counts"] = Finding(miscounts.total(), [_name(survey.rounds[pk]) for pk in miscounts][:EXAMPLES])
    checks = [{"name": name, "rule": rule, **findings[name]._asdict()} for name, rule in RULES.items()]
    return {"ok": not any(check["faults"] for check in checks), "items": survey.items, "checks": checks}


def _votes() -> dict[str, Finding]:
    own = {"item": OuterRef("item"), "annotator": OuterRef("annotator")}
    voted, standing = Assignment.objects.filter(state=Assignment.State.VOTED), Vote.objects.filter(standing=True)
    cast_here = standing.filter(guideline__gt=0)  # a withdrawn vote may have been imported anew
    changed = Vote.objects.filter(revision__gt=1)
    lost = (
        voted.filter(~Exists(standing.filter(**own))),
        changed.filter(~Exists(Vote.objects.filter(**own, revision=OuterRef("revision") - 1))),
    )
    doubled = (
        changed.filter(Exists(standing.filter(**own, revision__lt=OuterRef("revision")))),
        Assignment.objects.exclude(state=Assignment.State.VOTED).filter(Exists(cast_here.filter(**own))),
    )
    return {"lost": _on_rows(*lost), "doubled": _on_rows(*doubled)}


def _gold() -> Finding:
    earns = ~Q(label="") & Q(round__in=list(Round.objects.filter(yields_gold=True)) or [0])
    later = Item.objects.filter(earns, post=OuterRef("post"), pk__gt=OuterRef("pk"))
    holds = earns & ~(Q(has_siblings=True) & Q(Exists(later)))
    wrong = Item.objects.filter((Q(is_gold=True) & ~holds) | (Q(is_gold=False) & holds))
    return _on_items(Counter(wrong.values_list("pk", flat=True)))


def _jobs() -> dict[str, Finding]:
    """Stuck means overdue by more than the sweep would allow, so no server is sweeping."""
    pieces = Job.objects.filter(parent=OuterRef("pk"), state__in=Job.UNFINISHED)
    stuck = Job.objects.filter(
        Q(state=Job.State.RUNNING, heard_at__lt=Now() - 2 * STALE_AFTER)
        | Q(state=Job.State.QUEUED, foreground=False, heard_at__lt=Now() - 10 * RING_AGAIN_AFTER - STALE_AFTER)
        | Q(~Exists(pieces), state=Job.State.WAITING)
    )
    imports = Origin.objects.filter(pending=True).exclude(job__state__in=Job.UNFINISHED)
    draws = Sample.objects.filter(state=Sample.State.DRAWING, job__finished_at__isnull=False)
    return {
        "stuck": _listed(_named("job", stuck)),
        "unexplained": _listed(_named("job", Job.objects.filter(state=Job.State.FAILED, error=""))),
        "half-done": _listed([*_named("import", imports), *_named("sample", draws)]),
    }


def _named(noun: str, rows: QuerySet[Any]) -> list[str]:
    return [f"{slug}, {noun} {pk}" for slug, pk in rows.order_by("pk").values_list("project__slug", "pk")]


def _listed(names: list[str]) -> Finding:
    return Finding(len(names), names[:EXAMPLES])


def _on_rows(*queries: QuerySet[Any]) -> Finding:
    items: Iterable[int] = (item for rows in queries for item in rows.values_list("item", flat=True))
    return _on_items(Counter(items))


def _on_items(faults: Mapping[int, int]) -> Finding:
    items = (
        Item.objects.filter(pk__in=sorted(faults)[:EXAMPLES]).select_related("round__project", "post").order_by("pk")
    )
    return Finding(sum(faults.values()), [f"{_name(item.round)}, post {item.post.key}" for item in items])


def _name(round: Round) -> str:
    return f"{round.project.slug}, round {round.name}"
