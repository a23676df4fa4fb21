"""List, create and steer rounds, and send labelled posts to one."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from dataclasses import asdict, fields
from typing import Any

from annotation.models import Round
from annotation.queue.enqueue import round_named
from annotation.queue.resolution import SETTLED_BY
from annotation.study.rounds import PILOT, create_round, describe_round, update_round
from annotation.study.sending import Filter, matching
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named
from tiebreak.projects.members import account_named

SETTINGS = ("votes_per_item", "tie_break", "guideline", "paused", "finish_only", "quota")


def quota(text: str) -> int | None:
    if text != "none" and not text.isdecimal():
        raise ArgumentTypeError(f"“{text}” is neither a whole number nor “none”")
    return None if text == "none" else int(text)


def own_quota(text: str) -> tuple[str, int | None]:
    if "=" not in text:
        raise ArgumentTypeError(f"“{text}” is not of the form USERNAME=N")
    return text.partition("=")[0], quota(text.partition("=")[2])


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        listing, create, change, send = self.add_actions(
            parser,
            list="List the rounds.",
            create="Create a round. Fill it with `sample --round` or `round send`.",
            set="Change a round's settings.",
            send="Send finished posts that match a filter to this round.",
        )
        listing.add_argument("slug")
        for action in (create, change, send):
            action.add_argument("slug")
            action.add_argument("name")
        create.add_argument("--pilot", action="store_true", help="everyone labels each post, and no gold results")
        for action in (create, change):
            action.argument_default = SUPPRESS
            add = action.add_argument
            add("--people", nargs="*", metavar="USERNAME", help="who labels; with no name, all")
            add("--votes", dest="votes_per_item", type=positive, metavar="N", help="for posts queued from now on")
            add("--tie-break", action=BooleanOptionalAction, help="ask a third person when two votes differ")
            add("--guideline", type=positive, metavar="N", help="the version of the guidelines")
            add("--paused", action=BooleanOptionalAction, help="hand nothing out")
            add("--finish-only", action=BooleanOptionalAction, help="hand out only posts that have a vote")
            add("--quota", type=quota, metavar="N|none", help="the most posts that one person labels")
            add("--own-quota", type=own_quota, action="append", metavar="USERNAME=N|none", help="an exception")
        send.add_argument("--from", dest="source", default="", metavar="ROUND", help="default: the gold labels")
        send.add_argument("--label", default="", help="this path, or one below it")
        send.add_argument("--any-vote", action="store_true", help="one vote with the label is enough")
        send.add_argument("--guideline", type=positive, metavar="N", help="labelled under this version")
        send.add_argument("--settled-by", choices=SETTLED_BY, default="")
        send.add_argument("--dry-run", action="store_true", help="only count the posts")

    def run(self, **options: Any) -> Reply:
        project, action = project_named(options["slug"], even_archived=options["action"] == "list"), options["action"]
        if action == "list":
            rounds = [describe_round(round) for round in project.rounds.order_by("pk")]
            return Reply({"rounds": rounds}, "\n".join(map(_line, rounds)))
        if action == "send":
            return _send(round_named(project, options["name"]), options)
        settings = {name: options[name] for name in SETTINGS if name in options}
        if "people" in options:
            settings["people"] = [account_named(name) for name in options["people"]]
        settings["own_quotas"] = {account_named(name): most for name, most in options.get("own_quota", ())}
        if action == "create":
            round = create_round(project, options["name"], **(PILOT if options["pilot"] else {}) | settings)
        else:
            round = update_round(round_named(project, options["name"]), **settings)
        described = describe_round(round)
        return Reply(described, _line(described))


def _send(target: Round, options: dict[str, Any]) -> Reply:
    wanted = Filter(**{field.name: options[field.name] for field in fields(Filter)})
    if options["dry_run"]:
        count = matching(target, wanted).count()
        return Reply({"matching": count}, f"Posts that would be queued in “{target.name}”: {count:,}.")
    result = run_here("send-to-round", target.project, {"round": target.name, "filter": asdict(wanted)})
    return Reply(result, result["summary"])


def _line(round: dict[str, Any]) -> str:
    parts: list[Any] = [
        f"{round['finished']:,} of {round['items']:,} posts finished",
        f"votes per post: {round['votes_per_item'] or 'everyone'}",
        f"people: {' '.join(round['people'] or ['all'])}",
        f"guidelines {round['guideline']}",
        not round["yields_gold"] and "no gold",
        round["paused"] and "paused",
        round["finish_only"] and "finishing only",
        round["quota"] is not None and f"quota {round['quota']:,}",
        *(f"quota of {name} {most:,}" for name, most in round["own_quotas"].items()),
    ]
    return f"{round['name']}: {'; '.join(filter(None, parts))}"
