"""Freeze the gold labels, votes and splits under a content hash; or list snapshots, or compare two."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.changes import changes_table, compare_snapshots
from annotation.gold.formats import write_export
from annotation.gold.snapshots import describe_snapshot, snapshot_named
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import run_here
from tiebreak.progress import Progress
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--list", action="store_true", help="list the snapshots, with their counts")
        instead.add_argument("--compare", nargs=2, metavar=("OLD", "NEW"), help="two ids or hashes")
        parser.add_argument("--out", type=Path, help="with --compare: a file for every post that differs")

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"], even_archived=True)
        if options["compare"]:
            old, new = (snapshot_named(project, name) for name in options["compare"])
            if options["out"]:
                write_export(changes_table(old, new), options["out"], Progress())
            changes = compare_snapshots(old, new)
            moves = (f"{m['posts']:>9,}  {m['before'] or 'none'} -> {m['after'] or 'none'}" for m in changes["moves"])
            return Reply(changes, "\n".join([changes["summary"], *moves]))
        if options["out"]:
            raise Refusal("--out goes with --compare. To write a snapshot's rows, use `tiebreak export --snapshot`.")
        if options["list"]:
            snapshots = [describe_snapshot(each) for each in project.snapshots.defer("record").order_by("pk")]
            return Reply({"snapshots": snapshots}, "\n".join(map(_line, snapshots)) or "No snapshots yet.")
        result = run_here("snapshot", project, {})
        return Reply(result, result["summary"])


def _line(snapshot: dict[str, Any]) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    return (
        f"{snapshot['id']:>3}  {snapshot['hash'][:12]}  {snapshot['created_at'].astimezone():%Y-%m-%d %H:%M}  "
        f"{snapshot['gold']:,} gold labels ({listed(snapshot['labels'])}), {snapshot['votes']:,} votes"
    ) + (f"; lost to takedowns: {listed(snapshot['lost'])}" if snapshot["lost"] else "")
