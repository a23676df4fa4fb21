"""Print the audit log: who imported, exported, adjudicated, changed a scheme or a role, or deleted."""

from argparse import ArgumentParser
from typing import Any

from django.utils.timezone import localtime

from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.projects.access import project_named
from tiebreak.projects.models import Event


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", nargs="?", help="a project, also a deleted one; default: all, and the accounts")
        parser.add_argument("--action", dest="kind", metavar="WORD", help="only one kind, such as export")
        parser.add_argument("--last", type=positive, default=100, metavar="N", help="default: 100")

    def run(self, **options: Any) -> Reply:
        events = Event.objects.filter(**{"action": options["kind"]} if options["kind"] else {})
        if slug := options["slug"]:
            if not Event.objects.filter(slug=slug).exists():
                project_named(slug, even_archived=True)
            events = events.filter(slug=slug)
        rows = list(
            events.order_by("-pk").values("at", "slug", "who", "through", "action", "detail")[: options["last"]]
        )
        rows.reverse()
        line = "{time:%Y-%m-%d %H:%M}  {slug:<12} {who} ({through}): {detail}"
        text = "\n".join(line.format(time=localtime(row["at"]), **row) for row in rows)
        return Reply({"events": rows}, text or "Nothing is recorded yet.")
