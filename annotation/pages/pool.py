from django.db.models import Prefetch, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.models import Item
from annotation.pool import PAGE, PoolForm, find_posts
from collection.scanning import Found
from collection.search import SEGMENT, indexed_until, phrases_in
from collection.text.matching import Matcher
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab


def _keep_index_up(project: Project) -> None:
    behind = project.posts.filter(pk__gt=indexed_until(project))[SEGMENT:].exists()
    if behind and not project.jobs.filter(kind="index", state__in=Job.UNFINISHED).exists():
        start_job("index", project, {})


@project_page(Can.READ)
def pool(request: ProjectRequest, project: Project) -> HttpResponse:
    form = PoolForm(project, request.GET)
    phrases = phrases_in(form.cleaned_data["q"]) if form.is_valid() else []
    found = find_posts(project, form.cleaned_data, phrases) if form.is_valid() else Found([], None)
    items = Prefetch("items", Item.objects.filter(round__in=project.rounds.all()).order_by("-is_gold", "-pk"))
    posts = project.posts.select_related("origin", "pick").defer("metadata").prefetch_related(items)
    by_id, matcher = posts.in_bulk(found.ids), Matcher(phrases)
    context = {
        "form": form,
        "rows": [(by_id[pk], matcher.pieces(by_id[pk].text) if phrases else None) for pk in found.ids],
        "before": found.before,
        "still_looking": found.before and len(found.ids) < PAGE,
    }
    if request.headers.get("HX-Request"):
        return render(request, "annotation/_pool_rows.html", context)
    _keep_index_up(project)
    stored = project.origins.filter(pending=False).aggregate(posts=Sum("size", default=0))["posts"]
    size = stored - project.removals.filter(post__origin__pending=False).count()
    return render(request, "annotation/pool.html", context | {"size": size})


urlpatterns = [path("p/<slug>/pool/", pool, name="pool")]
tabs = [Tab(30, "Pool", "pool", Can.READ, "Posts")]
