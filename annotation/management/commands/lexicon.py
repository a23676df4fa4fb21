"""Add, list, change, audit or remove the word lists that samples are drawn by."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.sampling.audit import Counts, flooding_terms
from collection.lexicons import hurtlex
from collection.lexicons.adding import add_file, add_hurtlex, choose_from, describe_lexicon, remove_lexicon
from collection.lexicons.terms import lexicon_named, switch_terms
from collection.models import Lexicon
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add, change, audit, remove, listing = self.add_actions(
            parser,
            add="Add a lexicon from a file, or fetch HurtLex.",
            set="Choose a lexicon's categories and level, and switch terms off or on.",
            audit="Count its matches in the pool, and their offensive share.",
            remove="Remove a lexicon. Samples keep their record.",
            list="List the lexicons.",
        )
        for action in (add, change, audit, remove, listing):
            action.add_argument("slug")
            if action is not listing:
                action.add_argument("name")
        add.add_argument("source", metavar="FILE|hurtlex:LANG")
        for action in (add, change):
            action.add_argument("--category", action="append", help="use only this one; may be repeated")
            action.add_argument("--level", choices=["conservative", "inclusive"], help="inclusive is both levels")
            action.add_argument("--off", action="append", default=[], metavar="TERM", help="may be repeated")
        change.add_argument("--on", action="append", default=[], metavar="TERM", help="may be repeated")

    def run(self, **options: Any) -> Reply:
        project, action = project_named(options["slug"], even_archived=options["action"] == "list"), options["action"]
        if action == "list":
            rows = [describe_lexicon(lexicon) for lexicon in project.lexicons.defer("audit").order_by("name")]
            return Reply({"lexicons": rows}, "\n".join(map(_line, rows)) or "No lexicons yet.")
        if action != "add":
            lexicon = lexicon_named(project, options["name"])
        elif options["source"].lower().startswith(hurtlex.PREFIX):
            lexicon = add_hurtlex(project, options["name"], options["source"])
        else:
            lexicon = add_file(project, options["name"], Path(options["source"]))

        if action == "audit":
            return _audit(lexicon)
        if action == "remove":
            remove_lexicon(lexicon)
            return Reply({"removed": lexicon.name}, f"Removed “{lexicon.name}”.")
        try:
            with transaction.atomic():
                choose_from(lexicon, options["category"], options["level"] and options["level"] == "conservative")
                switch_terms(lexicon, options["off"], False)
                switch_terms(lexicon, options.get("on", []), True)
        except Refusal:
            if action == "add":
                lexicon.delete()
            raise
        data = describe_lexicon(lexicon)
        return Reply(data, f"{_line(data)}\n{lexicon.licence}".strip())


def _line(lexicon: dict[str, Any]) -> str:
    categories = f", in {len(lexicon['categories'])} categories" if len(lexicon["categories"]) > 1 else ""
    return f"{lexicon['name']}: {lexicon['active']:,} of {lexicon['terms']:,} terms in use{categories}."


def _audit(lexicon: Lexicon) -> Reply:
    result = run_here("audit", lexicon.project, {"name": lexicon.name})
    lexicon.refresh_from_db()
    for table in ("terms", "categories"):
        rows = sorted((lexicon.audit or {})[table].items(), key=lambda row: (-row[1][0], row[0]))
        result[table] = [{"name": name, **Counts(*counts)._asdict()} for name, counts in rows]
    result["flooding"] = flooding_terms(lexicon)
    flooding = f"\nThese terms flood it: {', '.join(result['flooding'])}." if result["flooding"] else ""
    return Reply(result, result["summary"] + flooding)
