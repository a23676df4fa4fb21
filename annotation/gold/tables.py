"""What an export holds: gold labels, single votes, or the pool."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from annotation.gold.filters import FOR_POSTS, Filters, narrowed
from annotation.gold.records import CHUNK, Record, live_records, require_rest
from annotation.gold.rows import POST, SAMPLE, RowMaker, Types, single_votes
from annotation.gold.snapshots import frozen_records
from annotation.models import Round, Snapshot, Vote
from annotation.schemes.loading import scheme_of
from collection.models import Post
from tiebreak.database import batches, consistent_read
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
from tiebreak.wording import counted

WHAT = ("gold", "votes", "posts")
TAKEN_DOWN, WITHOUT_GOLD = "taken down", "without a gold label"


@dataclass
class Table:
    """Rows with exactly these columns. They come one at a time; the counts are right once they have all been read."""

    columns: tuple[str, ...]
    source: Iterable[Record]
    types: Types = field(default_factory=dict)  # for Parquet, which otherwise goes by the first rows
    left_out: Counter[str] = field(default_factory=Counter)
    written: int = 0
    escaped: int = 0
    progress: Progress = field(default_factory=Progress)

    def batches(self) -> Iterator[list[Record]]:
        for rows in batches(self.source):
            self.written += len(rows)
            self.progress.advance(len(rows))
            yield rows

    def __iter__(self) -> Iterator[Record]:
        return (row for rows in self.batches() for row in rows)

    def report(self) -> dict[str, Any]:
        summary = f"Wrote {counted(self.written, 'row')}.{describe_left_out(self.left_out)}"
        if self.escaped:
            summary += f" Put ' before {counted(self.escaped, 'cell')} that a spreadsheet would run as a formula."
        return {"rows": self.written, "left_out": dict(+self.left_out), "escaped": self.escaped, "summary": summary}


def describe_left_out(left_out: Mapping[str, int]) -> str:
    parts = [f"{count:,} {reason}" for reason, count in left_out.items() if count > 0]
    return f" Left out: {', '.join(parts)}." if parts else ""


def export_table(
    project: Project, what: str, snapshot: Snapshot | None = None, filters: Filters | None = None
) -> Table:
    filters, left_out = filters or Filters(), Counter[str]()
    if what == "posts" and snapshot:
        raise Refusal("A snapshot holds labels and votes, not the pool. Export the posts without one.")
    if what == "posts" and filters.given().keys() - set(FOR_POSTS):
        raise Refusal("The pool holds no labels, so it can be filtered only by split, arm and source.")
    if what != "posts" and not snapshot:
        require_rest(project)  # now, while a page can still say so
    scheme = snapshot.scheme if snapshot else scheme_of(project)
    maker = RowMaker(scheme)
    read, make, types = {
        "gold": (_gold, maker.gold_rows, maker.gold_types),
        "votes": (_votes, maker.vote_rows, maker.vote_types),
        "posts": (_pool, _post_rows, POST),
    }[what]
    records = narrowed(read(project, snapshot, left_out), filters, project, scheme, left_out)
    return Table(tuple(types), make(records), types, left_out)


def _gold(project: Project, snapshot: Snapshot | None, left_out: Counter[str]) -> Iterator[Record]:
    with consistent_read():
        standing = 0
        for record in frozen_records(snapshot) if snapshot else live_records(project):
            if record["gold"] and record["text"]:
                standing += 1
                yield record
            elif record["gold"]:
                left_out[TAKEN_DOWN] += 1
        rest = snapshot.counts["without_gold"] if snapshot else Post.objects.pool(project).count() - standing
        left_out[WITHOUT_GOLD] = rest


def _votes(project: Project, snapshot: Snapshot | None, left_out: Counter[str]) -> Iterator[Record]:
    for vote in single_votes(frozen_records(snapshot) if snapshot else live_records(project)):
        if vote["text"]:
            yield vote
        else:
            left_out[TAKEN_DOWN] += 1
    if not snapshot:
        checks = Round.every.filter(project=project).exclude(kind=Round.Kind.STUDY)
        earlier = Vote.objects.filter(item__round__in=project.rounds.all(), standing=False)
        left_out["changed or withdrawn"] = earlier.count()
        left_out["on practice and control posts"] = Vote.objects.filter(item__round__in=checks).count()


def _pool(project: Project, _: Snapshot | None, left_out: Counter[str]) -> Iterator[Record]:
    sources = dict(project.origins.values_list("pk", "name"))
    seeds = dict(project.samples.values_list("pk", "seed"))
    own = ("key", "text", "split", "origin", "language", "posted_at", "metadata")
    drawn = ("pick__sample", "pick__arm", "pick__terms", "pick__probability", "pick__group_size")
    posts = Post.objects.pool(project).order_by("pk").values_list(*own, *drawn)
    for key, text, split, origin, language, posted_at, metadata, sample, *pick in posts.iterator(CHUNK):
        yield {
            "id": key,
            "text": text,
            "sample": sample and dict(zip(SAMPLE, (sample, seeds.get(sample), *pick), strict=True)),
            "split": split or None,
            "source": sources.get(origin),
            "language": language or None,
            "posted_at": posted_at and posted_at.isoformat(),
            "metadata": metadata,
            "arm": pick[0],
            "origin": origin,
        }
    left_out[TAKEN_DOWN] = project.posts.filter(taken_down_at__isnull=False).count()
    left_out["in an unfinished import"] = Post.objects.filter(origin__in=project.origins.filter(pending=True)).count()


def _post_rows(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        del record["arm"], record["origin"]  # only the filters need them
        yield record
