"""Print a one-time link at which someone can set a new password."""

from argparse import ArgumentParser
from typing import Any

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.projects.members import account_named, password_link
from tiebreak.projects.tokens import full_url


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def run(self, **options: Any) -> Reply:
        link = full_url(password_link(account_named(options["username"])))
        return Reply({"link": link}, link)
