"""Print a link that creates an admin account. It works once."""

from typing import Any

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.projects.audit import record
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import full_url, issue_link


class Command(TiebreakCommand):
    def run(self, **options: Any) -> Reply:
        Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()
        link = full_url(issue_link(Link.Purpose.FIRST_ADMIN))
        record(None, "role", "Issued a link that creates an admin account.")
        return Reply({"link": link}, f"Create the admin account (this link works once): {link}")
