from typing import Any

from django.urls import reverse_lazy

from annotation.sampling.audit import audit_lexicon, describe_audit
from collection.lexicons.adding import add_hurtlex
from collection.lexicons.terms import lexicon_named
from tiebreak.jobs.kinds import FanOut, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("audit", "Audit a lexicon")
def audit_job(job: Job, progress: Progress) -> dict[str, Any]:
    lexicon = lexicon_named(job.project, job.arguments["name"])
    audit_lexicon(lexicon, progress)
    return describe_audit(lexicon) | {"url": reverse_lazy("lexicon", args=[job.project.slug, lexicon.pk])}


@job_kind("hurtlex", "Fetch HurtLex")
def hurtlex_job(job: Job, progress: Progress) -> dict[str, Any] | FanOut:
    name = job.arguments["name"]
    if not job.project.lexicons.filter(name=name, created_at__gte=job.created_at).exists():  # unless it runs again
        progress.step("Fetching HurtLex")
        add_hurtlex(job.project, name, job.arguments["source"])
    return audit_job(job, progress)
