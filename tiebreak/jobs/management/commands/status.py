"""Show workers, queues and failed jobs."""

from argparse import ArgumentParser
from typing import Any

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import QUEUES
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.presence import living_processes
from tiebreak.jobs.status import describe_status


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        help = "a health check: fail unless such a process lives on this machine, or in this container"
        parser.add_argument("--check", choices=["scheduler", *QUEUES], help=help)

    def run(self, **options: Any) -> Reply:
        if role := options["check"]:
            if not any((each.role, each.machine) == (role, this_machine()) for each in living_processes()):
                raise Refusal(f"No “{role}” process is running here.")
            return Reply({"alive": True}, "ok")
        status = describe_status()
        lines = status["problems"] or ["Everything is running."]
        lines = [*lines, "", f"{'Queue':<10}{'Workers':>8}{'Running':>9}{'Waiting':>9}"]
        lines += ["{name:<10}{workers:>8}{running:>9,}{waiting:>9,}".format_map(queue) for queue in status["queues"]]
        lines += ["", *(f"{'Alive' if each['alive'] else 'Lost':<7}{each['name']}" for each in status["processes"])]
        lines += ["Failed job {id} of {project}, {title}: {error}".format_map(job) for job in status["failures"]]
        return Reply(status, "\n".join(lines).rstrip())
