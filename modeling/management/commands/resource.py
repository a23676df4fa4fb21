"""Register word vectors or a thesaurus for training."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeling.models import Resource
from modeling.reports.tables import Table
from modeling.runs.resources import FETCHABLE, fetch_resource, register_resource
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal

FIELDS = ("name", "kind", "language", "words")


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add, fetch, _ = self.add_actions(
            parser, add="Register a file.", fetch="Download one that the papers used.", list="List what is registered."
        )
        add.add_argument("kind", choices=Resource.Kind.values)
        add.add_argument("name")
        add.add_argument("file", type=Path, help="fastText, GloVe or word2vec; WordNet, or lines of synonyms")
        add.add_argument("--language", default="en")
        fetch.add_argument("name", help=FETCHABLE)

    def run(self, **options: Any) -> Reply:
        if options["action"] == "list":
            rows: list[Any] = list(Resource.objects.order_by("name").values(*FIELDS))
            text = Table.of("resources", "Registered", rows).as_text() if rows else "Nothing is registered."
            return Reply({"resources": rows}, text)
        with on_terminal() as progress:
            if options["action"] == "fetch":
                made = fetch_resource(options["name"], progress)
            else:
                made = register_resource(
                    options["name"], options["kind"], options["language"], options["file"], progress
                )
        data = {field: getattr(made, field) for field in (*FIELDS, "digest")}
        return Reply(data, f"Registered {made.name}, with {made.words:,} words.")
