"""How the gold labels of two snapshots differ."""

from collections import Counter
from collections.abc import Iterator
from sys import intern
from typing import Any

from annotation.gold.records import Record
from annotation.gold.snapshots import frozen_labels
from annotation.gold.tables import Table
from annotation.models import Snapshot
from tiebreak.projects import audit

COLUMNS = ("id", "change", "before", "after")
CHANGES = ("added", "removed", "relabelled")
PARTS = {"scheme": "the scheme", "guidelines": "the guidelines", "rounds": "the rounds", "samples": "the draws"}


def _changes(old: Snapshot, new: Snapshot) -> Iterator[Record]:
    labels = {record["id"]: intern(record["label"]) for record in frozen_labels(old)}
    for record in frozen_labels(new):
        if (before := labels.pop(record["id"], None)) != record["label"]:
            change = "relabelled" if before else "added"
            yield {"id": record["id"], "change": change, "before": before, "after": record["label"]}
    for key, before in labels.items():
        yield {"id": key, "change": "removed", "before": before, "after": None}


def changes_table(old: Snapshot, new: Snapshot) -> Table:
    audit.record(new.project, "export", f"Exported the changes from snapshot {old.pk} to {new.pk}.")
    return Table(COLUMNS, _changes(old, new), dict.fromkeys(COLUMNS, str))


def compare_snapshots(old: Snapshot, new: Snapshot, limit: int = 100) -> dict[str, Any]:
    """`examples` has up to `limit` posts for each kind of change."""
    counts, moves, examples = dict.fromkeys(CHANGES, 0), Counter[tuple[Any, Any]](), []
    for row in _changes(old, new):
        counts[row["change"]] += 1
        moves[row["before"], row["after"]] += 1
        if counts[row["change"]] <= limit:
            examples.append(row)
    counts["unchanged"] = new.counts["gold"] - counts["added"] - counts["relabelled"]
    summary = f"From snapshot {old.pk} to {new.pk}: {', '.join(f'{n:,} {name}' for name, n in counts.items())}."
    also = []
    if (votes := old.counts["votes"]) != new.counts["votes"]:
        also.append(f"Votes went from {votes:,} to {new.counts['votes']:,}.")
    if others := [title for part, title in PARTS.items() if old.record[part] != new.record[part]]:
        also.append(f"Also changed: {', '.join(others)}.")
    return {
        "old": old.pk,
        "new": new.pk,
        **counts,
        "moves": [{"before": before, "after": after, "posts": n} for (before, after), n in moves.most_common()],
        "examples": sorted(examples, key=lambda row: -CHANGES.index(row["change"])),
        "also": " ".join(also),
        "summary": " ".join([summary, *also]),
    }
