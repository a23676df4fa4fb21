from typing import Any

from django.urls import reverse_lazy

from annotation.queue.enqueue import round_named
from annotation.schemes.versions import convert_labels
from annotation.study.sending import Filter, matching, send
from annotation.study.withdrawal import Withdrawal, withdraw
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.lifecycle import done_before
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("convert-labels", "Convert labels to a new scheme")
def convert_job(job: Job, progress: Progress) -> dict[str, Any]:
    version = convert_labels(job.project, progress)
    summary = f"All labels follow version {version.number} of the scheme."
    return {"version": version.number, "summary": summary, "url": reverse_lazy("scheme", args=[job.project.slug])}


@job_kind("send-to-round", "Send posts to a round")
def send_job(job: Job, progress: Progress) -> dict[str, Any]:
    round = round_named(job.project, job.arguments["round"])
    wanted = Filter(**job.arguments["filter"])
    sent = done_before(job, matching(round, wanted).count()) + send(round, wanted, progress)
    url = reverse_lazy("round", args=[job.project.slug, round.name])
    return {"queued": sent, "summary": f"Posts queued in “{round.name}”: {sent:,}.", "url": url}


@job_kind("withdraw-votes", "Withdraw votes")
def withdraw_job(job: Job, progress: Progress) -> dict[str, Any]:
    withdrawal = Withdrawal(**job.arguments)
    taken = done_before(job, withdrawal.votes(job.project).count()) + withdraw(job.project, withdrawal, progress)
    summary = f"Votes withdrawn: {taken:,}. Posts that now lack a vote are back in the queue."
    return {"withdrawn": taken, "summary": summary, "url": reverse_lazy("review", args=[job.project.slug])}
