from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.dateparse import parse_datetime
from django.views.decorators.http import require_POST

from annotation.sampling.audit import Counts, flooding_terms
from collection.lexicons import hurtlex
from collection.lexicons.adding import add_upload, choose_from, describe_lexicon, remove_lexicon
from collection.lexicons.terms import active_terms, categories_by_term, switch_terms, terms_hash
from collection.models import Lexicon, Post
from collection.text.normalise import normalise
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on


class UploadForm(forms.Form):
    file = forms.FileField(help_text="One term a line, a table with a column “term”, or one column for each topic.")
    name = forms.CharField(max_length=60, required=False, help_text="Empty: the file's name.")


class HurtlexForm(forms.Form):
    language = forms.CharField(max_length=6, label="Language code", help_text=hurtlex.LICENCE)


def _audit(request: ProjectRequest, lexicon: Lexicon) -> Job:
    return start_job("audit", lexicon.project, {"name": lexicon.name}, request.user)


@project_page(Can.READ, post=Can.MANAGE)
def lexicons(request: ProjectRequest, project: Project) -> HttpResponse:
    upload, fetch = UploadForm(), HurtlexForm(initial={"language": project.language.partition("-")[0].upper()})
    if "language" in request.POST:
        if (fetch := HurtlexForm(request.POST)).is_valid():
            with refusals_on(fetch):
                arguments = hurtlex.job_arguments(fetch.cleaned_data["language"])
                return redirect(start_job("hurtlex", project, arguments, request.user))
    elif request.method == "POST" and (upload := UploadForm(request.POST, request.FILES)).is_valid():
        with refusals_on(upload):
            return redirect(_audit(request, add_upload(project, **upload.cleaned_data)))
    rows = [(lexicon, describe_lexicon(lexicon)) for lexicon in project.lexicons.defer("audit").order_by("name")]
    return render(request, "annotation/lexicons.html", {"rows": rows, "upload": upload, "fetch": fetch})


def _percent(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else ""


def _row(name: str, counts: Any, whole: Counts, **more: Any) -> dict[str, Any]:
    counts = Counts(*counts)
    shares = {"reach": _percent(counts.posts, whole.posts), "yield": _percent(counts.offensive, counts.labelled)}
    return {"name": name, **counts._asdict(), **shares, **more}


@project_page(Can.READ)
def lexicon(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    lexicon = get_object_or_404(project.lexicons, pk=pk)
    audit = lexicon.audit or {"pool": (), "matched": (), "terms": {}, "categories": {}, "missed": []}
    pool, matched, active = Counts(*audit["pool"]), Counts(*audit["matched"]), active_terms(lexicon)
    flooding, every = flooding_terms(lexicon), categories_by_term(lexicon.terms.all())
    off = set(lexicon.terms.filter(enabled=False).values_list("text", flat=True))
    wanted = normalise(request.GET.get("q", ""))
    names = [term for term in every if not wanted or wanted in normalise(term)]
    names.sort(key=lambda term: -Counts(*audit["terms"].get(term, ())).posts)
    page = Paginator(names, 50).get_page(request.GET.get("page"))

    def term_row(term: str) -> dict[str, Any]:
        marks = {"off": term in off, "unused": term not in active, "floods": term in flooding}
        return _row(term, audit["terms"].get(term, ()), pool, categories=", ".join(every[term]), **marks)

    titles = hurtlex.CATEGORIES if lexicon.licence == hurtlex.LICENCE else {}
    sizes = sorted(lexicon.terms.values_list("category").annotate(Count("pk")))
    missed = Post.objects.pool(project).filter(pk__in=audit["missed"]).order_by("pk")
    context = {
        "lexicon": lexicon,
        "in_use": len(active),
        "size": len(every),
        "has_levels": lexicon.terms.filter(inclusive=True).exists(),
        "audited_at": parse_datetime(audit.get("at", "")),
        "outdated": lexicon.audit and audit["terms_hash"] != terms_hash(active),
        "pool": _row("", pool, pool),
        "matched": _row("", matched, pool),
        "lift": matched.share / pool.share if matched.share is not None and pool.share else None,
        "categories": [
            _row(name, audit["categories"].get(name, ()), pool, title=titles.get(name), terms=terms)
            for name, terms in sizes
        ],
        "flooding": [term_row(term) for term in flooding],
        "page": page,
        "terms": map(term_row, page),
        "missed_count": pool.offensive - matched.offensive,
        "missed": Paginator(missed.values("key", "text"), 20).get_page(request.GET.get("missed")),
    }
    return render(request, "annotation/lexicon.html", context)


@require_POST
@project_page(Can.MANAGE)
def change_lexicon(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    lexicon, posted = get_object_or_404(project.lexicons, pk=pk), request.POST
    if "remove" in posted:
        remove_lexicon(lexicon)
        messages.success(request, f"Removed “{lexicon.name}”.")
        return redirect("lexicons", project.slug)
    with refusals_on(request):
        if "choose" in posted:
            choose_from(lexicon, posted.getlist("category"), "conservative" in posted)
        switch_terms(lexicon, posted.getlist("off"), False)
        switch_terms(lexicon, posted.getlist("on"), True)
        if "choose" in posted or "audit" in posted:
            return redirect(_audit(request, lexicon))
    return redirect(f"{lexicon.get_absolute_url()}?{request.GET.urlencode()}#terms")


urlpatterns = [
    path("p/<slug>/lexicons/", lexicons, name="lexicons"),
    path("p/<slug>/lexicons/<int:pk>/", lexicon, name="lexicon"),
    path("p/<slug>/lexicons/<int:pk>/change/", change_lexicon, name="change-lexicon"),
]
tabs = [Tab(33, "Lexicons", "lexicons", Can.READ, "Posts")]
