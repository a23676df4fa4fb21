"""Start the web server and the workers. Ctrl-C stops them all."""

import json
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.utils.module_loading import import_string

from tiebreak.commands import TiebreakCommand
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import full_url, issue_link, remember_address
from tiebreak.serving import Server
from tiebreak.webserver import WebServer


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="serve a demo project, from a data folder of its own")
        parser.add_argument("--only", choices=("web", "scheduler"), help="run one part, beside workers of your own")

    def run(self, **options: Any) -> None:
        if options["only"] == "scheduler":
            greeting = json.dumps({"url": None, "link": None}) if options["json"] else "The scheduler is running."
            Server(None, schedules=True).run(on_ready=lambda: print(greeting, flush=True))
            return
        web = WebServer(options["host"], options["port"])
        remember_address(web.address)
        lines, link = [f"Tiebreak is running at {full_url('/')} (Ctrl-C stops it)"], None
        if options["demo"]:
            link = full_url(import_string("modeling.demo.setup.prepare_demo")())
            lines.append(f"Enter the demo: {link}")
        elif options["only"]:  # its output goes to a log, which is no place for a link
            lines.append("`tiebreak admin` prints a link that creates an admin account.")
        elif not User.objects.filter(is_superuser=True).exists():
            Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()
            link = full_url(issue_link(Link.Purpose.FIRST_ADMIN))
            lines.append(f"Create the admin account (this link works once): {link}")
        greeting = json.dumps({"url": full_url("/"), "link": link}) if options["json"] else "\n".join(lines)
        Server(web, schedules=not options["only"]).run(on_ready=lambda: print(greeting, flush=True))
