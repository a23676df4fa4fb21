"""Freezing a project's labels under a content hash, and reading them back."""

import gzip
import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import orjson
from django.core.files import File
from django.db.models import Exists, OuterRef

from annotation.gold.records import Record, live_records
from annotation.models import Item, Snapshot
from annotation.schemes.loading import current_version
from collection.duplicates import merge_near_copies
from collection.models import Post
from tiebreak.database import batches, consistent_read
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

LOCAL_FIELDS = ("post", "sample", "group")  # they differ between databases, so the hash leaves them out


def freeze_snapshot(project: Project, progress: Progress | None = None) -> Snapshot:
    """If nothing has changed since an earlier snapshot, that one is returned."""
    progress = progress or Progress()
    queued = project.posts.filter(Exists(Item.objects.filter(post=OuterRef("pk"))))
    merge_near_copies(project, queued, progress)  # so that no copy of a test post is trained on
    progress.step("Freezing labels and votes")
    with tempfile.TemporaryFile() as file:
        with consistent_read():
            record = _study_record(project)
            row_digests, counts = _write_records(project, file, progress)
        if not counts["gold"]:
            raise Refusal(f"{project.slug} has no gold labels yet. Label some posts, or import labels.")
        samples = [{key: value for key, value in sample.items() if key != "id"} for sample in record["samples"]]
        digest = hashlib.sha256(_digest(record | {"samples": samples}) + b"".join(sorted(row_digests))).hexdigest()
        if same := project.snapshots.filter(digest=digest).first():
            return same
        name = Snapshot.file.field.storage.save(f"snapshots/{project.pk}/{digest[:16]}.jsonl.gz", File(file))
    defaults = {"file": name, "record": record, "counts": counts}
    return Snapshot.objects.get_or_create(project=project, digest=digest, defaults=defaults)[0]


def _digest(value: Any) -> bytes:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).digest()


def _study_record(project: Project) -> dict[str, Any]:
    version = current_version(project)
    rounds = project.rounds.order_by("pk").values("name", "votes_per_item", "tie_break", "yields_gold", "guideline")
    return {
        "language": project.language,
        "scheme": version.tree,
        "scheme_version": version.number,
        "guidelines": list(project.guidelines.order_by("number").values("number", "text")),
        "rounds": list(rounds),
        "samples": list(project.samples.exclude(state="drawing").order_by("pk").values("id", "seed", "design")),
    }


def _write_records(project: Project, file: IO[bytes], progress: Progress) -> tuple[list[bytes], dict[str, Any]]:
    digests, votes = [], 0
    gold: Counter[tuple[str, str]] = Counter()
    with gzip.open(file, "wb", compresslevel=1) as packed:
        for records in batches(live_records(project)):
            for record in records:
                digests.append(_digest({key: value for key, value in record.items() if key not in LOCAL_FIELDS}))
                votes += len(record["votes"])
                if record.pop("text") and record["gold"]:
                    gold[record["label"], record["split"]] += 1
            packed.write(b"\n".join(map(orjson.dumps, records)) + b"\n")
            progress.advance(len(records))
    labels: Counter[str] = Counter()
    splits: Counter[str] = Counter()
    for (label, split), count in sorted(gold.items()):
        labels[label] += count
        splits[split] += count
    return digests, {"gold": gold.total(), "votes": votes, "labels": labels, "splits": splits}


def frozen_records(snapshot: Snapshot) -> Iterator[Record]:
    """The records as `live_records` gave them, with each text as the pool holds it now."""
    with snapshot.file.open("rb") as file, gzip.open(file) as lines:
        for records in batches(map(orjson.loads, lines)):
            texts = dict(Post.objects.filter(pk__in=[record["post"] for record in records]).values_list("pk", "text"))
            for record in records:
                record["text"] = texts.get(record["post"], "")
                yield record


def gold_records(snapshot: Snapshot) -> Iterator[Record]:
    """What a model learns from and is scored on."""
    return (record for record in frozen_records(snapshot) if record["gold"] and record["text"])


def snapshot_named(project: Project, name: str) -> Snapshot:
    """By its id, or by the start of its hash."""
    snapshots = project.snapshots.order_by("pk")
    if name.isdecimal() and len(name) < 8:
        found = snapshots.filter(pk=int(name)).first()
    else:
        found = snapshots.filter(digest__startswith=name).first() if len(name) >= 8 else None
    if found:
        return found
    known = ", ".join(str(pk) for pk in snapshots.values_list("pk", flat=True))
    raise Refusal(f"{project.slug} has no snapshot “{name}”. " + (f"It has: {known}." if known else "It has none yet."))


def describe_snapshot(snapshot: Snapshot) -> dict[str, Any]:
    return {"id": snapshot.pk, "hash": snapshot.digest, "created_at": snapshot.created_at, **snapshot.counts}
