"""Draw posts from the pool and queue them: all of them, at random, by a lexicon, or the last two at once."""

from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from collection.sampling.plan import Plan
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.errors import Refusal
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named
from tiebreak.projects.models import Project


def percent(text: str) -> float:
    return float(text.removesuffix("%")) / 100


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--all", action="store_true", help="queue every post that has no gold yet, copies included")
        add("--random", type=positive, metavar="N", help="draw N posts at random")
        add("--lexicon", metavar="NAME", help="draw among the posts that this lexicon matches")
        add("--size", type=positive, metavar="N", help="how many the lexicon draws")
        add("--seed", type=int, metavar="S", help="default: a fresh one, which is recorded")
        add("--round", metavar="NAME", help="default: main")
        add = parser.add_argument_group("filters").add_argument
        add("--language", dest="languages", action="append", metavar="CODE", help="may be repeated")
        add("--source", dest="sources", action="append", metavar="NAME", help="a file or live source; may be repeated")
        add("--since", metavar="DATE", help="posted on this day or later, as 2025-01-31")
        add("--until", metavar="DATE", help="posted on this day or earlier")
        add("--min-length", type=positive, metavar="N", help="in characters")
        add("--max-length", type=positive, metavar="N")
        add = parser.add_argument_group("caps").add_argument
        add("--per-author", type=positive, metavar="N", help="at most N posts by one author")
        add("--term-percent", dest="term_share", type=percent, metavar="P", help="no term in over P%% of --size")
        add("--balance", action="store_true", help="take from the lexicon's categories in turn")

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"])
        options["sources"] = [pk for name in options["sources"] or () for pk in origins_named(project, name)]
        plan = Plan(**{field.name: options[field.name] for field in fields(Plan) if options[field.name] is not None})
        result = run_here("sample", project, plan.given())
        return Reply(result, result["summary"])


def origins_named(project: Project, name: str) -> list[int]:
    origins = project.origins.filter(pending=False).order_by("pk")
    if found := list(origins.filter(name=name).values_list("pk", flat=True)):
        return found
    known = ", ".join(dict.fromkeys(origins.values_list("name", flat=True))) or "none"
    raise Refusal(f"There is no source “{name}” in {project.slug}. There are: {known}.")
