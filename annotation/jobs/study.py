from typing import Any

from django.urls import reverse

from annotation.queue.enqueue import round_named
from annotation.schemes.versions import convert_labels
from annotation.study.sending import Filter, send
from annotation.study.withdrawal import Withdrawal, withdraw
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("convert-labels", "Convert labels to a new scheme")
def convert_job(job: Job, progress: Progress) -> dict[str, Any]:
    version = convert_labels(job.project, progress)
    summary = f"All labels follow version {version.number} of the scheme."
    return {"version": version.number, "summary": summary, "url": reverse("scheme", args=[job.project.slug])}


@job_kind("send-to-round", "Send posts to a round")
def send_job(job: Job, progress: Progress) -> dict[str, Any]:
    round = round_named(job.project, job.arguments["round"])
    sent = send(round, Filter(**job.arguments["filter"]), progress)
    url = reverse("round", args=[job.project.slug, round.name])
    return {"queued": sent, "summary": f"Posts queued in “{round.name}”: {sent:,}.", "url": url}


@job_kind("withdraw-votes", "Withdraw votes")
def withdraw_job(job: Job, progress: Progress) -> dict[str, Any]:
    taken = withdraw(job.project, Withdrawal(**job.arguments), progress)
    summary = f"Votes withdrawn: {taken:,}. Posts that now lack a vote are back in the queue."
    return {"withdrawn": taken, "summary": summary, "url": reverse("review", args=[job.project.slug])}
