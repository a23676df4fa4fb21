from django.shortcuts import get_object_or_404

from tiebreak.api.fields import choice, text
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.lifecycle import cancel_as
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Jobs")
FILTERS = {"kind": text("Such as import or train.", required=False), "state": choice(Job.State.values, required=False)}


@routes.get("jobs/", Can.READ, FILTERS | PAGING, page_of(JOB))
def list_jobs(call: Call) -> Json:
    """List the jobs, newest first."""
    wanted = {name: call.asked[name] for name in FILTERS if name in call.asked}
    return call.page(call.project.jobs.filter(parent=None, **wanted).defer("log"), call.describe_job, newest_first=True)


@routes.get("jobs/<int:pk>/", Can.READ, gives=JOB | {"log": str})
def read_job(call: Call, pk: int) -> Json:
    """A job's progress, and its result or error once it is finished."""
    job = get_object_or_404(call.project.jobs, pk=pk)
    return call.describe_job(job) | {"log": job.log}


@routes.post("jobs/<int:pk>/cancel/", Can.READ, gives=JOB)
def cancel_job(call: Call, pk: int) -> Job:
    """Cancel a job. A researcher may cancel only their own."""
    job = get_object_or_404(call.project.jobs, pk=pk)
    cancel_as(job, call.user, call.role)
    job.refresh_from_db()
    return job


urlpatterns = routes.patterns()
