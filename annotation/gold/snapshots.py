"""Freezing a project's labels under a content hash, and reading them back."""

import gzip
import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import orjson
from django.core.files import File
from django.db.models import Count, Exists, OuterRef, Sum

from annotation.gold.records import Record, json_lines, live_records
from annotation.models import Adjudication, Item, Snapshot
from annotation.schemes.loading import current_version
from collection.duplicates import merge_near_copies
from collection.models import Post
from tiebreak.database import among, batches, consistent_read
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

LOCAL_FIELDS = {"post", "origin", "sample", "group", "adjudication"}  # differ between databases, so are not hashed


def freeze_snapshot(project: Project, progress: Progress | None = None) -> Snapshot:
    """If nothing has changed since an earlier snapshot, that one is returned."""
    progress = progress or Progress()
    queued = project.posts.filter(Exists(Item.objects.filter(post=OuterRef("pk"))))
    searched = "{posts} {sum}".format_map(queued.aggregate(posts=Count("pk"), sum=Sum("pk")))
    if not project.snapshots.filter(searched=searched).exists():
        merge_near_copies(project, queued, progress)  # so that no copy of a test post is trained on
    progress.step("Freezing labels and votes")
    with tempfile.TemporaryFile() as file:
        with consistent_read():
            record = _study_record(project)
            row_digests, counts = _write_records(project, file, progress)
            counts["without_gold"] = Post.objects.pool(project).count() - counts["gold"]
        if not counts["gold"]:
            raise Refusal(f"{project.slug} has no gold labels yet. Label some posts, or import labels.")
        samples = [{key: value for key, value in sample.items() if key != "id"} for sample in record["samples"]]
        digest = hashlib.sha256(_digest(record | {"samples": samples}) + b"".join(sorted(row_digests))).hexdigest()
        storage = Snapshot.file.field.storage
        if same := project.snapshots.filter(digest=digest).first():
            project.snapshots.filter(pk=same.pk).update(searched=searched)
            if not storage.exists(str(same.file.name)):  # or no run could start until some label changed
                storage.save(same.file.name, File(file))
            return same
        name = storage.save(f"snapshots/{project.pk}/{digest[:16]}.jsonl.gz", File(file))
    defaults = {"file": name, "record": record, "counts": counts, "searched": searched}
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
                del record["reason"], record["origin"]  # a reason may quote the post
                if not record.pop("text"):
                    record["gone"] = True
                elif record["gold"]:
                    gold[record["label"], record["split"]] += 1
            packed.write(json_lines(records))
            progress.advance(len(records))
    labels: Counter[str] = Counter()
    splits: Counter[str] = Counter()
    for (label, split), count in sorted(gold.items()):
        labels[label] += count
        splits[split] += count
    return digests, {"gold": gold.total(), "votes": votes, "labels": labels, "splits": splits}


def _stored_records(snapshot: Snapshot) -> Iterator[Record]:
    with snapshot.file.open("rb") as file, gzip.open(file) as lines:
        yield from map(orjson.loads, lines)


def frozen_records(snapshot: Snapshot) -> Iterator[Record]:
    """The records as `live_records` gave them, with each text as the pool holds it now."""
    reasons = dict(Adjudication.objects.filter(item__round__project=snapshot.project_id).values_list("pk", "reason"))
    for records in batches(_stored_records(snapshot)):
        pool = Post.objects.filter(pk__in=among(record["post"] for record in records))
        posts = {pk: (text, origin) for pk, text, origin in pool.values_list("pk", "text", "origin")}
        for record in records:
            record["text"], record["origin"] = posts.get(record["post"], ("", None))
            record["reason"] = reasons.get(record["adjudication"])
            yield record


def frozen_labels(snapshot: Snapshot) -> Iterator[Record]:
    """The gold records that the snapshot counted when it was frozen, without their texts."""
    return (record for record in _stored_records(snapshot) if record["gold"] and "gone" not in record)


def lost_labels(snapshot: Snapshot) -> dict[str, int]:
    """How many gold posts of each class have been taken down since. It is worked out anew only after a takedown."""
    if snapshot.lost_as_of != snapshot.takedowns:
        gone = set(snapshot.project.removals.exclude(post=None).values_list("post", flat=True))
        lost = Counter(record["label"] for record in frozen_labels(snapshot) if record["post"] in gone) if gone else {}
        snapshot.lost, snapshot.lost_as_of = dict(lost), snapshot.takedowns
        snapshot.save(update_fields=["lost", "lost_as_of"])
    return dict(snapshot.lost_by_label)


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
    about = {"id": snapshot.pk, "hash": snapshot.digest, "created_at": snapshot.created_at}
    return {**about, **snapshot.counts, "lost": lost_labels(snapshot)}
