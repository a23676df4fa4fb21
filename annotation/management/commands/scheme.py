"""Print a project's scheme as YAML, or load a changed one."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from annotation.schemes.loading import LARGEST_FILE, current_version, scheme_as_yaml, scheme_from_yaml
from annotation.schemes.versions import change_scheme, plan_change, stamp_of
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.errors import Refusal
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named
from tiebreak.projects.models import Project


def pair(text: str) -> tuple[str, str]:
    old, _, new = text.partition("=")
    if not old or not new:
        raise ArgumentTypeError(f"“{text}” is not of the form OLD=NEW")
    return old, new


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        show, load = self.add_actions(
            parser, show="Print the scheme as YAML.", load="Replace the scheme, and convert the stored labels."
        )
        show.add_argument("slug")
        show.add_argument("--number", type=positive, help="an earlier version")
        load.add_argument("slug")
        load.add_argument("file", type=Path)
        load.add_argument("--map", type=pair, action="append", metavar="OLD=NEW", help="what a stored label becomes")
        load.add_argument("--dry-run", action="store_true", help="only say what would change")

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"], even_archived=options["action"] == "show")
        if options["action"] == "load":
            return _load(project, options["file"], dict(options["map"] or ()), options["dry_run"])
        latest = current_version(project).number
        if (number := options["number"] or latest) > latest:
            raise Refusal(f"The scheme has no version {number}: its newest is {latest}.")
        version = project.scheme_versions.get(number=number)
        data = {"version": number, "scheme": version.tree, "labels": version.scheme.leaves, "mapping": version.mapping}
        return Reply(data, scheme_as_yaml(version.scheme))


def _load(project: Project, path: Path, given: dict[str, str], dry_run: bool) -> Reply:
    with path.open("rb") as file:
        new = scheme_from_yaml(file.read(LARGEST_FILE + 1))
    version = current_version(project)
    if new.data == version.tree:
        given = {old: to for old, to in given.items() if version.mapping.get(old) != to}  # the same command again
    plan = plan_change(project, new, given)
    if not dry_run:
        if not version.applied:
            run_here("convert-labels", project, {})
        if not change_scheme(project, new, given, stamp_of(version)).applied:
            run_here("convert-labels", project, {})
    number = version.number + plan.new_version
    lines = [
        f"{'This would be' if dry_run else 'Saved as'} version {number} of the scheme.",
        *(f"{old} becomes {to}." for old, to in plan.mapping.items()),
        *(f"{label} stays as a partial label." for label in plan.deepened),
    ]
    return Reply({"version": number, **plan._asdict()}, "\n".join(lines))
