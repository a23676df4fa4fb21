from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from modeling.deep.runs.admin import estimate_page
from modeling.deep.runs.estimates import needs_estimate, start_estimate
from modeling.forms import ResourceForm, RunForm, managed_projects
from modeling.models import Resource, Run
from modeling.pages.runs import act_on, progress_reply
from modeling.reports.page import report_context
from modeling.runs.resources import start_registering
from modeling.runs.starting import start_run
from tiebreak.projects.admin import Audited
from tiebreak.web import refusals_on


class Panel(Audited):
    """Rows are made by a form of our own, and never edited."""

    def bound(self, kind: Any, request: HttpRequest) -> Any:
        if not self.has_add_permission(request):
            raise PermissionDenied
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        return kind(request.user, *posted, initial=request.GET.dict())

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"title": title, "opts": self.opts}
        return render(request, f"admin/modeling/{template}.html", context)

    def form_page(self, request: HttpRequest, form: Form, title: str, button: str) -> HttpResponse:
        return self.page(request, "form", title, form=form, button=button)


@admin.register(Run)
class RunAdmin(Panel):
    list_display = ("__str__", "project", "state", "macro_f1", "is_active", "taken_down", "created_at")
    list_filter = (("project", admin.RelatedOnlyFieldListFilter), "name")
    ordering = ("-pk",)

    @admin.display(description="Macro-F1")
    def macro_f1(self, run: Run) -> str:
        return run.headline

    def get_queryset(self, request: Any) -> QuerySet[Run]:
        runs = Run.objects.filter(project__in=managed_projects(request.user))
        return runs.select_related("project", "job").defer("report", "hatecheck")

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        in_use = obj and (obj.is_active or (obj.job and not obj.job.finished))
        return not in_use and super().has_delete_permission(request, obj)

    def add_view(self, request: Any, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = self.bound(RunForm, request)
        if "estimate" in request.GET:
            return estimate_page(self, request)
        if run := form.plan():
            choices = {"activate": form.cleaned_data["activate"], "seeds": form.cleaned_data["seeds"] or 1}
            if needs_estimate(run):
                return redirect(f"{request.path}?estimate={start_estimate(run, request.user, **choices).pk}")
            start_run(run, request.user, **choices)
            return redirect("admin:modeling_run_change", run.pk)
        return self.form_page(request, form, "Start a run", "Start")

    def change_view(self, request: Any, object_id: str, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request), pk=object_id if object_id.isdecimal() else 0)
        may_change = self.has_change_permission(request, run)
        if not may_change and (request.method == "POST" or not self.has_view_permission(request, run)):
            raise PermissionDenied
        if request.method == "POST":
            with refusals_on(request):
                return redirect(act_on(run, request) or request.path)
            return redirect(request.path)
        if "HX-Request" in request.headers:
            return progress_reply(request, run)
        may_delete = self.has_delete_permission(request, run)
        return self.page(
            request, "run", str(run), may_manage=may_change, may_delete=may_delete, **report_context(request, run)
        )


@admin.register(Resource)
class ResourceAdmin(Panel):
    list_display = ("name", "kind", "language", "words", "created_at")
    fields = (*list_display, "digest")

    def has_change_permission(self, request: HttpRequest, obj: Resource | None = None) -> bool:
        return False

    def add_view(self, request: Any, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = self.bound(ResourceForm, request)
        if not form.is_valid():
            return self.form_page(request, form, "Register word vectors or a thesaurus", "Register")
        return redirect(start_registering(user=request.user, **form.cleaned_data))
