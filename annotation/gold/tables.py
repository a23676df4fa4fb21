"""What an export holds: gold labels, single votes, or the pool."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from annotation.gold.records import CHUNK, Record, live_records, require_rest
from annotation.gold.snapshots import frozen_records
from annotation.models import Snapshot
from annotation.schemes.loading import scheme_of
from collection.models import Post
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

COLUMNS = {
    "gold": ("id", "text", "label", "settled_by", "split", "arm", "round", "reason", "votes"),
    "votes": ("id", "text", "annotator", "label", "kind", "split", "round", "guideline", "suggestion", "seconds"),
    "posts": ("id", "text", "sample", "split", "source", "language", "posted_at", "metadata"),
}


@dataclass
class Table:
    """The rows come one at a time; the counts are right once they have all been read."""

    columns: tuple[str, ...]
    source: Iterable[Record]
    written: int = 0
    taken_down: int = 0
    escaped: int = 0

    def __iter__(self) -> Iterator[Record]:
        for row in self.source:
            if row["text"]:
                self.written += 1
                yield {column: row[column] for column in self.columns}
            else:
                self.taken_down += 1


def export_table(project: Project, what: str, snapshot: Snapshot | None = None) -> Table:
    if what == "posts":
        if snapshot:
            raise Refusal("A snapshot holds labels and votes, not the pool. Export the posts without one.")
        return Table(COLUMNS[what], _pool(project))
    if not snapshot:
        require_rest(project)  # now, while a page can still say so
    records = frozen_records(snapshot) if snapshot else live_records(project)
    rows = _gold(records) if what == "gold" else _votes(records)
    scheme = snapshot.scheme if snapshot else scheme_of(project)
    if scheme.derived:
        name = scheme.derived.name if scheme.derived.name not in COLUMNS[what] else "grade"
        return Table((*COLUMNS[what], name), (row | {name: scheme.grade_of(row["label"])} for row in rows))
    return Table(COLUMNS[what], rows)


def _gold(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if record["gold"])


def _votes(records: Iterable[Record]) -> Iterator[Record]:
    return (record | vote for record in records for vote in record["votes"])


def _pool(project: Project) -> Iterator[Record]:
    sources = dict(project.origins.values_list("pk", "name"))
    seeds = dict(project.samples.values_list("pk", "seed"))
    own = ("key", "text", "split", "origin", "language", "posted_at", "metadata")
    drawn = ("pick__sample", "pick__arm", "pick__terms", "pick__probability", "pick__group_size")
    posts = Post.objects.pool(project).order_by("pk").values_list(*own, *drawn)
    for key, text, split, origin, language, posted_at, metadata, sample, *pick in posts.iterator(CHUNK):
        how = dict(zip(("arm", "terms", "probability", "group_size"), pick, strict=True)) if sample else None
        yield {
            "id": key,
            "text": text,
            "sample": how and {"id": sample, "seed": seeds.get(sample), **how},
            "split": split or None,
            "source": sources.get(origin),
            "language": language or None,
            "posted_at": posted_at and posted_at.isoformat(),
            "metadata": metadata,
        }
