"""Print a new API token for an account."""

from argparse import ArgumentParser
from typing import Any

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.projects.members import account_named
from tiebreak.projects.tokens import issue_token, revoke_tokens


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--revoke-others", action="store_true", help="end the account's earlier tokens")

    def run(self, **options: Any) -> Reply:
        user = account_named(options["username"])
        if options["revoke_others"]:
            revoke_tokens(user, *user.tokens.all())
        token = issue_token(user)
        return Reply({"token": token}, token)
