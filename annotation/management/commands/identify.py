"""Say which member an imported annotator is, so that they never break their own tie. With no names, list them."""

from argparse import ArgumentParser
from typing import Any

from annotation.importing.people import check_identity, describe_stranger, strangers
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("name", nargs="?", help="as in the imported file, such as label-studio-2")
        parser.add_argument("username", nargs="?", help="the member")

    def run(self, **options: Any) -> Reply:
        name, username = options["name"], options["username"]
        project = project_named(options["slug"], even_archived=not name)
        if not name:
            rows = list(map(describe_stranger, strangers(project)))
            text = "\n".join(f"{row['name']:<32} votes: {row['votes']:,}" for row in rows)
            return Reply({"annotators": rows}, text or "Every vote is by someone with an account.")
        if not username:
            raise Refusal(f"Which member is “{name}”? Add their username.")
        result = run_here("identify", project, check_identity(project, name, username))
        return Reply(result, result["summary"])
