"""Check that no vote is lost or doubled, that states and counts agree with the votes, and that no job is stuck."""

from typing import Any

from annotation.doctor.checks import examine
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal

STUCK = "No server is looking after the jobs: start `tiebreak serve`."
DAMAGED = "The database breaks a rule, and nothing was changed. Keep a copy of it, and compare it with a backup."


class Command(TiebreakCommand):
    def run(self, **options: Any) -> Reply:
        with on_terminal() as progress:
            report = examine(progress)
        lines = []
        for check in report["checks"]:
            faults = check["faults"]
            lines.append(f"FAULT  {check['rule']}: {faults:,} wrong, such as" if faults else f"ok     {check['rule']}")
            lines += [f"         {example}" for example in check["examples"]]
        lines.append(f"Items checked: {report['items']:,}.")
        broken = {check["name"] for check in report["checks"] if check["faults"]}
        return Reply(report, "\n".join(lines), "" if not broken else STUCK if broken == {"stuck"} else DAMAGED)
