from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from modeling.forms import OutsideForm, TryForm
from modeling.models import Run
from modeling.reports.downloads import download_lines, download_predictions
from modeling.reports.items import compare_runs
from modeling.reports.page import chosen_level, report_context
from modeling.reports.scores import tables_of
from modeling.reports.tables import Table
from modeling.runs.predicting import deactivate, predict, require_model
from modeling.runs.starting import next_seeds, repeat_run
from modeling.runs.uploads import stash
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import cancel_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

MORE_SEEDS = 4


def _finished(project: Project, pk: int | str) -> Run:
    return get_object_or_404(project.runs.exclude(best=""), pk=pk if str(pk).isdecimal() else 0)


@project_page(Can.READ, post=Can.MANAGE)
def run_list(request: ProjectRequest, project: Project) -> HttpResponse:
    form = OutsideForm(project, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        data = form.cleaned_data
        arguments = {"snapshot": data["snapshot"].pk, "target": data["target"], **stash(data["file"])}
        return redirect(start_job("score-outside", project, arguments, request.user))
    runs = project.runs.select_related("job", "project").defer("report", "hatecheck").order_by("-pk")
    context = {
        "page": Paginator(runs, 50).get_page(request.GET.get("page")),
        "finished": runs.exclude(best=""),
        "run": runs.filter(is_active=True).first(),
        "form": form if project.snapshots.exists() else None,
    }
    return render(request, "modeling/runs.html", context)


def act_on(run: Run, request: ProjectRequest) -> Job | None:
    """Do what a button on the run's page asks. Returns the job to watch, if there is one."""
    action = request.POST.get("action")
    if action == "cancel" and run.job:
        cancel_job(run.job)
    elif action == "deactivate" and run.is_active:
        deactivate(run.project)
        messages.success(request, "No model is active now, and the pre-labels are gone.")
    elif action == "activate":
        require_model(run)
        return start_job("activate", run.project, {"run": run.pk}, request.user)
    elif action == "hatecheck":
        require_model(run)
        if "file" not in request.FILES:
            raise Refusal("Choose HateCheck's file of test cases.")
        return start_job("hatecheck", run.project, {"run": run.pk, **stash(request.FILES["file"])}, request.user)
    elif action == "seeds":
        repeat_run(run, next_seeds(run, MORE_SEEDS), request.user)
        messages.success(request, f"Started {MORE_SEEDS} more seeds. Their mean and spread will appear here.")
    return None


@project_page(Can.READ, post=Can.MANAGE)
def run_page(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    run = get_object_or_404(project.runs, pk=pk)
    if request.method == "POST":
        with refusals_on(request):
            return redirect(act_on(run, request) or run)
        return redirect(run)
    if "HX-Request" in request.headers:
        return progress_reply(request, run)
    context = report_context(request, run) | {"may_manage": Can.MANAGE.held_by(request.role)}
    return render(request, "modeling/run.html", context)


def progress_reply(request: ProjectRequest, run: Run) -> HttpResponse:
    if run.job and not run.job.finished:
        return render(request, "modeling/_progress.html", {"run": run})
    return HttpResponseClientRefresh()


@project_page(Can.READ)
@require_POST
def try_it(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    run, form = get_object_or_404(project.runs.defer("report"), pk=pk), TryForm(request.POST)
    prediction = None
    if form.is_valid():
        with refusals_on(form):
            [prediction] = predict(run, [form.cleaned_data["text"]])
    return render(request, "modeling/_prediction.html", {"prediction": prediction, "form": form})


def _table_download(table: Table | None, name: str, extension: str) -> StreamingHttpResponse:
    if not table or extension not in ("csv", "tex"):
        raise Http404
    return download_lines(f"{name}.{extension}", [table.as_csv() if extension == "csv" else table.as_latex()])


@project_page(Can.READ)
def download(request: ProjectRequest, project: Project, pk: int, table: str, extension: str) -> StreamingHttpResponse:
    run = _finished(project, pk)
    name = f"{project.slug}-run-{pk}-{table}"
    if (table, extension) == ("predictions", "csv"):
        return download_predictions(run)
    tables = tables_of(run, chosen_level(request, run), request.GET.get("model"))
    return _table_download(tables.get(table), name, extension)


@project_page(Can.READ)
def compare(request: ProjectRequest, project: Project) -> HttpResponseBase:
    first, second = (_finished(project, request.GET.get(side, "")) for side in ("first", "second"))
    table, refusal = None, ""
    try:
        table = compare_runs(first, second)
    except Refusal as error:
        refusal = str(error)
    if "format" in request.GET:
        return _table_download(table, f"{project.slug}-runs-{first.pk}-{second.pk}", request.GET["format"])
    return render(request, "modeling/compare.html", {"runs": [first, second], "table": table, "refusal": refusal})


urlpatterns = [
    path("p/<slug>/models/", run_list, name="runs"),
    path("p/<slug>/models/compare/", compare, name="compare-runs"),
    path("p/<slug>/models/<int:pk>/", run_page, name="run"),
    path("p/<slug>/models/<int:pk>/try/", try_it, name="try-run"),
    path("p/<slug>/models/<int:pk>/<slug:table>.<slug:extension>", download, name="run-download"),
]
tabs = [Tab(50, "Runs", "runs", Can.READ, "Models")]
