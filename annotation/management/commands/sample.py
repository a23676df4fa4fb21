"""Draw posts from the pool and queue them: all of them, or some at random, by a lexicon or by the model."""

from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.prelabels import prelabelling_of
from annotation.sampling.examples import examples_in
from annotation.sampling.guided import aim_of
from annotation.sampling.top_up import check_top_up, describe_top_up, keep_topped_up, stop_top_up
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
        add("--model", action="store_true", help="let a model pick, which learns from the labels and lexicons so far")
        add("--size", type=positive, metavar="N", help="how many the lexicon draws, and how many the model does")
        add("--seed", type=int, metavar="S", help="default: a fresh one, which is recorded")
        add("--round", metavar="NAME", help="default: main")
        add("--top-up-below", type=positive, metavar="N", help="draw so again whenever fewer than N posts are open")
        add("--stop-top-up", action="store_true", help="end that, and draw nothing")
        add = parser.add_argument_group("the model").add_argument
        add("--aim", help="offensive (the default), uncertain, or a label such as OFF/UNT")
        add("--examples", type=Path, metavar="FILE", help="texts like those to look for, one to a line")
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
        if options["stop_top_up"]:
            stop_top_up(project)
            return Reply({"top_up": None}, "The queue is not topped up from the pool any more.")
        if options["model"] and not options["size"]:
            raise Refusal("--model needs --size.")
        options["model"] = options["size"] if options["model"] else None
        if options["model"] and not options["lexicon"]:
            options["size"] = None
        notes: list[str] = []
        if file := options["examples"]:
            examples = examples_in(project, file, aim_of(project, options["aim"]))
            options["examples"], notes = [post.text for post in examples.posts], examples.notes
        options["sources"] = [pk for name in options["sources"] or () for pk in origins_named(project, name)]
        plan = Plan(**{field.name: options[field.name] for field in fields(Plan) if options[field.name] is not None})
        if below := options["top_up_below"]:
            check_top_up(plan, below)
        result = run_here(plan.job, project, plan.given())
        result["summary"] = " ".join([result["summary"], *notes])
        if below:
            keep_topped_up(project, plan, below)
            order = result["top_up"] = describe_top_up(project) or {}
            result["summary"] += f" {order['summary']}"
        if result["queued"] and prelabelling_of(project).from_model:
            result["prelabels"] = run_here("fill-prelabels", project, {})["prelabels"]
        return Reply(result, result["summary"])


def origins_named(project: Project, name: str) -> list[int]:
    origins = project.origins.filter(pending=False).order_by("pk")
    if found := list(origins.filter(name=name).values_list("pk", flat=True)):
        return found
    known = ", ".join(dict.fromkeys(origins.values_list("name", flat=True))) or "none"
    raise Refusal(f"There is no source “{name}” in {project.slug}. There are: {known}.")
