"""A takedown that a manager asks for, by id or by author."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from collection.models import Post, Removal, Takedown
from collection.records import storable
from collection.takedown import Writing, copy_test, mark_of, take_down, without_quotations
from collection.text.normalise import text_hash
from tiebreak.database import among, batches
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project
from tiebreak.wording import counted

WITHOUT_WAITING = 100  # so many leave the pool before the reply; the job does the rest
LONGEST_REASON = 500


@dataclass(frozen=True)
class Request:
    ids: Sequence[str] = ()
    authors: Sequence[str] = ()
    with_authors: bool = False  # and all else by the authors of those ids
    keep_copies: bool = False


@dataclass
class Found:
    """Each post that is still up is in one of the three lists."""

    named: list[int]
    by_authors: list[int]
    copies: list[int]
    authors: list[str]  # keyed hashes
    already: int
    unknown: list[str]

    @property
    def posts(self) -> list[int]:
        return [*self.named, *self.by_authors, *self.copies]

    def describe(self) -> dict[str, Any]:
        counts = {name: len(getattr(self, name)) for name in ("posts", "named", "by_authors", "copies")}
        return counts | {"already": self.already, "unknown": self.unknown}


def find_posts(project: Project, request: Request) -> Found:
    """What the request would take down. It changes nothing."""
    ids, names = (_cleaned(given) for given in (request.ids, request.authors))
    if not ids and not names:
        raise Refusal("Give the id of a post, or an author.")
    named = {post.key: post for post in _posts_with("key", ids, project=project)}
    spellings = {name: {project.keyed_hash(each) for each in _spellings(name)} for name in names}
    hashes = {each for group in spellings.values() for each in group}
    hashes |= {post.author for post in named.values() if post.author and request.with_authors}
    # A keyed hash is the project's own. Naming the project too would make SQLite scan all its posts.
    written = _posts_with("author", list(hashes), author__gt="")
    authors = {post.author for post in written}
    unknown = [key for key in ids if key not in named] + [name for name in names if not spellings[name] & authors]
    if not named and not written:
        hint = " An author is known as the file or the service gave them, often by a number or a DID." * bool(names)
        raise Refusal(
            f"Nothing in {project.slug} matches “{unknown[0][:100]}”{' or the rest' * (len(unknown) > 1)}.{hint}"
        )
    everything = {post.pk: post for post in (*named.values(), *written)}
    standing = {pk: post for pk, post in everything.items() if not post.taken_down_at}
    return Found(
        named=[post.pk for post in named.values() if post.pk in standing],
        by_authors=[post.pk for post in written if post.pk in standing and post.key not in named],
        copies=[] if request.keep_copies else _copies(project, everything),
        authors=sorted(authors),
        already=len(everything) - len(standing),
        unknown=unknown,
    )


def _cleaned(values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (storable(value).strip() for value in values))))


def _spellings(name: str) -> set[str]:
    bare = name.removeprefix("@")
    return {mark + each for mark in ("", "@") for each in (bare, bare.lower())}


def _posts_with(field: str, values: Sequence[Any], **more: Any) -> list[Any]:
    posts = Post.objects.filter(**more).values_list("pk", "key", "text", "author", "group", "taken_down_at", named=True)
    return [post for some in batches(values) for post in posts.filter(**{f"{field}__in": among(some)})]


def _copies(project: Project, posts: dict[int, Any]) -> list[int]:
    marks: list[tuple[int, str]] = [mark_of(post.text, post.author) for post in posts.values() if post.text]
    for gone in batches(pk for pk, post in posts.items() if post.taken_down_at):
        marks += Removal.objects.filter(post__in=gone).values_list("text_hash", "only_by")
    is_copy = copy_test(marks)
    alike = _posts_with("group", list({post.group for post in posts.values()}), project=project, taken_down_at=None)
    return [post.pk for post in alike if post.pk not in posts and is_copy(Writing(text_hash(post.text), post.author))]


def request_takedown(
    project: Project, request: Request, reason: str = "", user: User | None = None, foreground: bool = False
) -> Takedown:
    """Its job clears the files, and marks the models."""
    if len(reason) > LONGEST_REASON:
        raise Refusal(f"A reason has at most {LONGEST_REASON} characters.")
    found = find_posts(project, request)
    now = found.posts[:WITHOUT_WAITING]
    reason = without_quotations(
        storable(reason).strip(), project.posts.filter(pk__in=now).values_list("text", flat=True)
    )
    with transaction.atomic():
        takedown = project.takedowns.create(reason=reason, authors=found.authors or None)
        count = len(found.posts)
        record(project, "takedown", f"Took down {counted(count, 'post')} (takedown {takedown.pk}).")
        # The job knows them all, so that none stays up if this process dies now.
        job = start_job("scrub", project, {"takedown": takedown.pk, "posts": found.posts}, user, foreground=foreground)
        Takedown.objects.filter(pk=takedown.pk).update(job=job)
    take_down(now, takedown)
    takedown.refresh_from_db()
    return takedown


def _still_up(job: Job | None) -> int:
    """What a job that failed or was cancelled never reached. Asking again takes them down."""
    if not job or job.state not in (Job.State.FAILED, Job.State.CANCELLED):
        return 0
    standing = Post.objects.filter(taken_down_at=None)
    return sum(standing.filter(pk__in=among(some)).count() for some in batches(job.arguments["posts"]))


def describe_takedown(takedown: Takedown) -> dict[str, Any]:
    still_up = _still_up(takedown.job)
    waiting = takedown.removals.exclude(state=Removal.State.GONE).exists()
    return {
        "id": takedown.pk,
        "at": takedown.at,
        "posts": takedown.count,
        "authors": len(takedown.authors or ()),
        "reason": takedown.reason,
        "still_up": still_up,
        "finished": not waiting and not still_up and (not takedown.job or takedown.job.finished),
    }
