"""Withdraw one person's votes, and queue their posts again. Without --yes it only shows what would change."""

from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from datetime import date
from typing import Any

from annotation.study.withdrawal import annotator_named, preview, withdrawal_of
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a day of the form YYYY-MM-DD") from None


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("person", help="a username, an imported annotator's name, or a pseudonym")
        parser.add_argument("--round", default="")
        parser.add_argument("--since", type=day, metavar="YYYY-MM-DD", help="the first day")
        parser.add_argument("--until", type=day, metavar="YYYY-MM-DD", help="the last day")
        parser.add_argument("--yes", action="store_true", help="do it; this cannot be undone")

    def run(self, **options: Any) -> Reply:
        project, name = project_named(options["slug"]), options["person"]
        withdrawal = withdrawal_of(annotator_named(project, name), options["round"], options["since"], options["until"])
        found = preview(project, withdrawal)
        if options["yes"]:
            result = run_here("withdraw-votes", project, asdict(withdrawal))
            return Reply(found | result, result["summary"])
        text = (
            f"Votes to withdraw: {found['votes']:,}. Gold labels that rest on them: {found['gold_at_stake']:,}. "
            f"Adjudicated or imported labels, which stay: {found['rulings_kept']:,}. Add --yes to go ahead."
        )
        return Reply(found | {"withdrawn": 0}, text)
