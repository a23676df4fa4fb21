"""Create or list projects."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.projects import create_project
from annotation.schemes.loading import PRESETS, preset, scheme_from_yaml
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        create, _ = self.add_actions(parser, create="Create a project.", list="List the projects.")
        create.add_argument("slug", help="its short name, used in commands and addresses")
        create.add_argument("--name", default="")
        create.add_argument("--scheme", default=PRESETS[0], help=f"a YAML file, or one of {', '.join(PRESETS)}")
        create.add_argument("--language", default="en", help="a code such as en or fa")
        create.add_argument("--dev-percent", type=int, default=10, help="share of the dev split (default: 10)")
        create.add_argument("--test-percent", type=int, default=20, help="share of the test split (default: 20)")

    def run(self, **options: Any) -> Reply:
        if options["action"] == "list":
            rows = list(Project.objects.order_by("slug").values("slug", "name", "language"))
            text = "\n".join(f"{row['slug']:<24} {row['language']:<4} {row['name']}" for row in rows)
            return Reply({"projects": rows}, text or "No projects yet.")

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
