"""Freeze the gold labels, votes and splits under a content hash."""

from argparse import ArgumentParser
from typing import Any

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def run(self, **options: Any) -> Reply:
        result = run_here("snapshot", project_named(options["slug"]), {})
        return Reply(result, result["summary"])
