from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
lazy from modeling.deep.runs.download import model_response


@project_page(Can.READ)
def download_model(request: ProjectRequest, project: Project, pk: int) -> FileResponse:
    return model_response(get_object_or_404(project.runs, pk=pk))


urlpatterns = [path("p/<slug>/models/<int:pk>/model/", download_model, name="download-model")]
