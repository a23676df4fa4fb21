"""Asking a service which stored posts are gone, and taking those down."""

import time
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from collection.models import Post, Source
from collection.sources.backoff import Backoff, odd_replies_as_setbacks
from collection.sources.client import Batch, Client, Setback
from collection.sources.credentials import check_may_spend
from collection.sources.kinds import client_for
from collection.sources.storing import stored_among
from collection.takedown import take_down
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

TRIES = 6
LONGEST_WAIT_S = 20 * 60


def posts_to_recheck(project: Project, source: Source | None) -> QuerySet[Post]:
    """One source's posts or, with no source, all that came from X, imported ones too."""
    if source and source.kind == Source.Kind.BLUESKY:
        raise Refusal("Bluesky reports its deletions in the stream, so there is nothing to check.")
    origins = [source.origin_id] if source else list(project.origins.filter(platform="x").values_list("pk", flat=True))
    return Post.objects.filter(origin__in=origins, taken_down_at=None)


def recheck(job: Job, progress: Progress) -> dict[str, Any]:
    chosen = job.project.sources.get(pk=job.arguments["source"]) if job.arguments.get("source") else None
    source = chosen or _token_holder(job.project)
    check_may_spend(source, job.started_by)
    client, posts = client_for(source), posts_to_recheck(job.project, chosen).order_by("pk")
    state = job.arguments.get("state", {"after": 0, "checked": 0, "taken_down": 0})  # each look-up on X is paid for
    progress.step("Checking posts", state["checked"] + posts.filter(pk__gt=state["after"]).count())
    rows = posts.values_list("pk", "key", "metadata")
    while some := list(rows.filter(pk__gt=state["after"])[: client.recheck_size]):
        batch = _ask(client, [(key, metadata) for _, key, metadata in some], progress)
        with transaction.atomic():  # so that the counts hold after a kill
            gone = take_down(stored_among(source, batch))
            state = {
                "after": some[-1][0],
                "checked": state["checked"] + len(some),
                "taken_down": state["taken_down"] + gone,
            }
            counts = {"rechecked": F("rechecked") + batch.read, "taken_down": F("taken_down") + (gone if chosen else 0)}
            Job.objects.filter(pk=job.pk).update(arguments=job.arguments | {"state": state})
            Source.objects.filter(pk=source.pk).update(**counts)
        progress.done = state["checked"]
        _sleep(batch.rest, progress)
    summary = f"Checked {state['checked']:,} posts, and took down {state['taken_down']:,}."
    return {"checked": state["checked"], "taken_down": state["taken_down"], "summary": summary}


def _token_holder(project: Project) -> Source:
    """Whose token pays: the project's own before the admin's. It serves as a look-up, whatever its kind."""
    sources = project.sources.filter(kind__startswith="x-").order_by("-pk")
    source = sources.exclude(sealed_key="").first() or sources.first() or Source(project=project)
    source.kind = Source.Kind.X_LOOKUP
    return source


def _ask(client: Client, posts: list[tuple[str, Any]], progress: Progress) -> Batch:
    backoff, tries = Backoff(), 0
    while True:
        try:
            with odd_replies_as_setbacks():
                return client.recheck(posts)
        except Setback as setback:
            seconds, tries = backoff.after(setback), tries + 1
            if tries >= TRIES or seconds > LONGEST_WAIT_S:
                raise Refusal(f"{setback} The check stopped after {progress.done:,} posts.") from None
            progress.log(f"{setback} Trying again in {seconds:.0f} s.")
            _sleep(seconds, progress)


def _sleep(seconds: float, progress: Progress) -> None:
    until = time.monotonic() + seconds
    progress.check()
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 0.5))
        progress.check()
