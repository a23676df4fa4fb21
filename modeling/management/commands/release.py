"""Build a folder or zip that is ready to publish: data, card, methods, Croissant metadata and checksums."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.packing import building
from annotation.gold.releases import ReleaseOptions
from annotation.gold.snapshots import freeze_snapshot, snapshot_named
from modeling.release.building import build_release
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named
from tiebreak.projects.audit import record


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--out", type=Path, help="a new folder, or a .zip (default: SLUG-release)")
        add("--snapshot", metavar="ID", help="an id or hash; default: freeze one now")
        add("--licence", "--license", default="", help="such as cc-by-4.0")
        add("--ids-only", action="append", default=[], metavar="SOURCE", help="leave out this source's texts, as X's")
        add("--no-mask", action="store_true", help="leave handles, e-mail addresses, phone numbers and URLs")
        add("--keep-ids", action="store_true", help="also those that may name an author")

    def run(self, **options: Any) -> Reply:
        project, name = project_named(options["slug"], even_archived=True), options["snapshot"]
        chosen = ReleaseOptions(not options["no_mask"], options["keep_ids"], options["ids_only"], options["licence"])
        chosen.check(project)
        out = options["out"] or Path(f"{project.slug}-release")
        with building(out) as folder, on_terminal() as progress:
            snapshot = freeze_snapshot(project, progress) if name is None else snapshot_named(project, name)
            report = build_release(snapshot, chosen, folder, progress)
        record(project, "export", f"Built a release from snapshot {snapshot.pk}.")
        return Reply({"out": str(out), **report}, f"{out}: {report['summary']}")
