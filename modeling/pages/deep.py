import tempfile

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import path

from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project


@project_page(Can.READ)
def download_model(request: ProjectRequest, project: Project, pk: int) -> FileResponse:
    from modeling.deep.runs.download import write_models

    run = get_object_or_404(project.runs, pk=pk)
    if not run.report.get("fine_tuned"):
        raise Http404
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_models(run, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{project.slug}-run-{pk}-model.zip")


urlpatterns = [path("p/<slug>/models/<int:pk>/model/", download_model, name="download-model")]
