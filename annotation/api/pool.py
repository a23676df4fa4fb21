"""Posts: importing, finding and drawing them."""

from dataclasses import asdict
from datetime import datetime

from django.db.models import Prefetch
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.importing.options import ImportOptions, meaning
from annotation.importing.report import rejected_rows_of
from annotation.importing.uploads import save_upload
from annotation.kept import recent
from annotation.models import Item
from annotation.pool import STATES, PoolForm, find_posts
from annotation.sampling import top_up
from annotation.sampling.drawing import check_plan
from annotation.sampling.prevalence import find_prevalence
from annotation.sampling.report import describe_sample
from annotation.sampling.yields import arm_yields
from collection.files.rows import DELIMITERS, FORMATS, QUOTINGS
from collection.models import Origin, Post, Sample, Split
from collection.sampling.plan import Plan
from collection.search import phrases_in
from tiebreak.api.fields import checked, choice, like_options, text, texts, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, as_in, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Posts")
CHOICES = {"format": FORMATS, "delimiter": DELIMITERS, "quoting": QUOTINGS, "split": Split.values}
IMPORT: Json = {
    "file": serializers.FileField(),
    "labels": serializers.ListField(child=serializers.FileField(), default=list, help_text="Files of ids and labels."),
    "map": texts("What a value means, as VALUE=LABEL or COLUMN:VALUE=LABEL.", default=list),
    **like_options(ImportOptions, "mapping", "language", "ragged"),
    **{name: choice(values, required=False) for name, values in CHOICES.items()},
    "strategy": choice(Origin.Strategy.values, required=False),
}
ORIGIN = {"id": int, "name": str, "platform": str, "strategy": str, "created_at": datetime}
FIND = {
    "q": text("Words, “a phrase” or an id.", default="", allow_blank=True),
    "source": whole(default="", help_text="The id of an origin."),
    "sample": text("The id of a sample, or `none`.", default=""),
    "state": text(f"{', '.join(STATES)}, or gold:LABEL.", default=""),
}
POST: Json = {"id": str, "text": str, "source": str, "split": str | None, "label": str | None, "settled_by": str | None}
POST |= {"states": dict[str, str], "metadata": Json | None}
DRAW = like_options(Plan) | {"top_up_below": whole(default=0, help_text="Draw again whenever fewer posts are open.")}
SAMPLE = {"id": int, "seed": int, "round": str, "queued": int, "arms": Json, "notes": [str], "summary": str}


@routes.post("imports/", Can.MANAGE, IMPORT, JOB)
def import_file(call: Call) -> Job:
    """Import a file of posts, labels and votes.

    The fields are the options of `tiebreak import`. The job's result is the report.
    """
    asked = call.asked
    options = ImportOptions.among(asked | {"mapping": dict(map(meaning, asked["map"]))})
    token = save_upload(call.project, asked["file"], asked["labels"])
    return call.start("import", {"upload": token, "name": asked["file"].name, "options": asdict(options)})


@routes.get("imports/<int:pk>/rejected/", Can.MANAGE, gives=bytes)
def rejected_rows(call: Call, pk: int) -> HttpResponseBase:
    """All rows that an import rejected, as CSV. The id is its job's."""
    return rejected_rows_of(get_object_or_404(call.project.jobs, kind="import", pk=pk))


@routes.get("origins/", Can.READ, PAGING, page_of(ORIGIN))
def list_origins(call: Call) -> Json:
    """List the files and live sources that posts came from."""
    return call.page(call.project.origins.filter(pending=False), as_in(ORIGIN))


def _post(post: Post) -> Json:
    items = list(post.items.all())
    gold = next((item for item in items if item.is_gold), None)
    about = {"id": post.key, "text": post.text, "source": post.origin.name, "split": post.split or None}
    outcome = {"label": gold and gold.label, "settled_by": gold and gold.settled_by}
    return about | outcome | {"states": {item.round.name: item.state for item in items}, "metadata": post.metadata}


@routes.get("posts/", Can.READ, FIND | PAGING, page_of(POST))
def list_posts(call: Call) -> Json:
    """List or search the pool, newest first.

    A search or a filter may give a short or empty page that still has a `next`.
    """
    project = call.project
    chosen = checked(PoolForm(project, call.asked | {"before": call.asked["cursor"] or None})).cleaned_data
    found = find_posts(project, chosen, phrases_in(chosen["q"]), call.asked["limit"])
    items = Prefetch("items", Item.objects.filter(round__in=project.rounds.all()).select_related("round"))
    posts = project.posts.select_related("origin").prefetch_related(items).in_bulk(found.ids)
    return call.paged([_post(posts[pk]) for pk in found.ids], found.before)


@routes.get("samples/", Can.READ, PAGING, page_of(SAMPLE))
def list_samples(call: Call) -> Json:
    """List the samples."""
    return call.page(call.project.samples.filter(state=Sample.State.DRAWN), describe_sample)


@routes.post("samples/", Can.MANAGE, DRAW, JOB)
def draw_sample(call: Call) -> Job:
    """Draw posts from the pool, and queue them.

    Give `all`, or any of: a number for `random`, a `lexicon` with a `size`, a number for `model`. `sources` holds ids
    of origins, and `term_share` runs from 0 to 1.
    """
    below, plan = call.asked.pop("top_up_below"), Plan(**call.asked)
    check_plan(call.project, plan)
    if below:
        top_up.check_top_up(plan, below)
    job = call.start(plan.job, plan.given())
    if below:
        top_up.keep_topped_up(call.project, plan, below, job)
    return job


@routes.get("top-up/", Can.READ, gives={"top_up": Json | None})
def read_top_up(call: Call) -> Json:
    """The standing order to draw again, if there is one."""
    return {"top_up": top_up.describe_top_up(call.project)}


@routes.delete("top-up/", Can.MANAGE)
def stop_top_up(call: Call) -> None:
    """End it."""
    top_up.stop_top_up(call.project)


@routes.get("prevalence/", Can.READ, gives={"share": float | None, "declined": str, "arms": [Json]})
def read_prevalence(call: Call) -> Json:
    """The estimated offensive share of the pool, and that of each sampling arm."""
    found = find_prevalence(call.project, recent)
    return asdict(found.figures) | {"as_of": found.as_of, "arms": arm_yields(call.project)}


urlpatterns = routes.patterns()
