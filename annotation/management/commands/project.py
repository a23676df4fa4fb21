"""Create, list, archive or delete projects."""

import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from annotation.projects import create_project
from annotation.schemes.loading import PRESETS, preset, scheme_from_yaml
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.access import project_named
from tiebreak.projects.archiving import archive, delete_project, unarchive
from tiebreak.projects.models import Project
lazy from tiebreak.jobs.running import finish_here


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        create, _, *ending = self.add_actions(
            parser,
            create="Create a project.",
            list="List the projects.",
            archive="Make a project read-only.",
            unarchive="Open an archived project again.",
            delete="Delete a project with all its posts, votes, models and files.",
        )
        for action in ending:
            action.add_argument("slug")
        ending[-1].add_argument("--confirm", metavar="SLUG", help="its short name again; asked for otherwise")
        create.add_argument("slug", help="its short name, used in commands and addresses")
        create.add_argument("--name", default="")
        create.add_argument("--scheme", default=PRESETS[0], help=f"a YAML file, or one of {', '.join(PRESETS)}")
        create.add_argument("--language", default="en", help="a code such as en or fa")
        create.add_argument("--dev-percent", type=int, default=10, help="share of the dev split (default: 10)")
        create.add_argument("--test-percent", type=int, default=20, help="share of the test split (default: 20)")

    def run(self, **options: Any) -> Reply:
        if options["action"] == "list":
            rows = list(Project.objects.order_by("slug").values("slug", "name", "language", "archived_at", "deleting"))
            return Reply({"projects": rows}, "\n".join(map(_line, rows)) or "No projects yet.")
        if options["action"] == "delete":
            return _delete(options["slug"], options["confirm"])
        if options["action"] != "create":
            project = project_named(options["slug"], even_archived=True)
            (archive if options["action"] == "archive" else unarchive)(project)
            text = f"{project.slug} is {'archived, and read-only' if project.archived_at else 'open'}."
            return Reply({"slug": project.slug, "archived_at": project.archived_at}, text)

        if (choice := options["scheme"]).lower() in PRESETS:
            scheme, guidelines = preset(choice.lower())
        elif Path(choice).is_file():
            scheme, guidelines = scheme_from_yaml(Path(choice).read_bytes()), ""
        else:
            raise Refusal(f"“{choice}” is neither a file nor a preset ({', '.join(PRESETS)}).")
        given = {name: options[name] for name in ("name", "language", "dev_percent", "test_percent")}
        project = create_project(options["slug"], scheme, guidelines, **given)
        data = {"slug": project.slug, "name": project.name, "language": project.language, "labels": scheme.leaves}
        return Reply(data, f"Created {project.slug}. Next: tiebreak import {project.slug} FILE")


def _line(row: Any) -> str:
    state = " (being deleted)" if row["deleting"] else " (archived)" if row["archived_at"] else ""
    return f"{row['slug']:<24} {row['language']:<4} {row['name']}{state}"


def _delete(slug: str, typed: str | None) -> Reply:
    project = Project.objects.filter(slug=slug).first() or project_named(slug)
    if typed is None:
        if not sys.stdin.isatty():
            raise Refusal(f"Nothing was deleted. To delete the project for good, add --confirm {slug}")
        print(f"This deletes {slug} for good. Type its short name: ", end="", file=sys.stderr, flush=True)
        typed = sys.stdin.readline()
    job = delete_project(project, typed, foreground=True)
    with suppress(Job.DoesNotExist):  # the job's row goes with the project
        finish_here(job)
    return Reply({"deleted": slug}, f"Deleted {slug}.")
