"""Set up hidden control posts or, with --practice, the practice round. With no other option it shows the scores."""

from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from annotation.models import Round
from annotation.study import checks
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.errors import Refusal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--practice", action="store_true", help="work on the practice round")
        parser.add_argument("--add", nargs="+", metavar="ID", help="add these posts, or change their answer")
        parser.add_argument("--label", default="", help="their answer (default: each post's gold label)")
        parser.add_argument("--explanation", default="", help="shown after a practice answer")
        parser.add_argument("--draw", type=positive, metavar="N", help="add gold posts at random")
        parser.add_argument("--remove", nargs="+", metavar="ID", default=[])
        parser.add_argument("--on", action="store_true", default=None, help="start handing them out")
        parser.add_argument("--off", action="store_false", default=None, dest="on", help="stop")
        parser.add_argument("--percent", type=positive, help="the share of control posts, or the pass mark")

    def run(self, **options: Any) -> Reply:
        if (options["label"] or options["explanation"]) and not options["add"]:
            raise Refusal("--label and --explanation go with --add.")
        kind = Round.Kind.PRACTICE if options["practice"] else Round.Kind.CONTROL
        with transaction.atomic():
            round = checks.check_round(project_named(options["slug"]), kind.value)
            if options["add"]:
                checks.add_checks(round, options["add"], options["label"], options["explanation"])
            if options["draw"]:
                checks.draw_checks(round, options["draw"])
            for key in options["remove"]:
                checks.remove_check(round, key)
            checks.switch(round, not round.paused if options["on"] is None else options["on"], options["percent"])
        posts = {item.post.key: item.known.label for item in checks.checks_in(round)}
        people = {person.name: score for person, score in checks.scores_of_people(round) if score.answered}
        lines = [
            f"{kind.label} is {'off' if round.paused else 'on'}, at {round.percent}%. Posts: {len(posts):,}.",
            *(f"{name}: {score.right} of {score.answered} right" for name, score in people.items()),
        ]
        scores = {name: score._asdict() for name, score in people.items()}
        data = {"on": not round.paused, "percent": round.percent, "posts": posts, "people": scores}
        return Reply(data, "\n".join(lines))
