"""Add a file's posts to the pool, with their labels and votes. A column C is a name, or a number counted from 1."""

# ruff: noqa: N999  (Django names a command after its module)

from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.importing.options import ImportOptions, meaning
from collection.files.rows import DELIMITERS, FORMATS, QUOTINGS
from collection.models import Origin, Split
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.files import local_path
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named

FILES = "CSV, TSV, Excel, JSON, JSON Lines, Parquet, one post a line, or an export of Label Studio, doccano or Potato"
SHOWN = 20  # rejected rows


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help=FILES)

        add = parser.add_argument_group("posts").add_argument
        column: dict[str, Any] = {"metavar": "C"}
        columns: dict[str, Any] = column | {"action": "append"}
        add("--text-column", **column)
        add("--id-column", dest="id_columns", **columns, help="repeat it if several columns make the id")
        add("--no-ids", action="store_true", help="make ids from the texts")
        add("--id-prefix", metavar="P", help="put before each id, to keep files apart")
        add("--author-column", **column, help="stored only as a keyed hash")
        add("--context-column", **column, help="shown to annotators beside the post")
        add("--split", choices=Split.values, help="declare the split of every post")
        add("--strategy", choices=Origin.Strategy.values, help="how the posts were collected")

        add = parser.add_argument_group("labels and votes").add_argument
        add("--label-column", dest="label_columns", **columns, help="one for each level; 'x.*' names one-hot columns")
        add("--labels", type=Path, action="append", default=[], metavar="FILE", help="ids and labels; may be repeated")
        add("--map", action="append", default=[], metavar="[C:]VALUE=LABEL", help="what a value means")
        add("--annotator-column", **column, help="each row is a vote; with --votes-column, a list of the voters")
        add("--votes-column", dest="votes_columns", **columns, help="a list of votes, or one for each annotator")
        add("--no-votes", action="store_true", help="labels are final, though the file names annotators")
        add("--no-labels", action="store_true", help="import only the posts")
        add("--round", help="the round that takes the labels (default: main)")

        add = parser.add_argument_group("reading (worked out from the file, unless given)").add_argument
        add("--no-header", action="store_true", help="the first row is a post")
        add("--format", choices=FORMATS)
        add("--encoding", help="such as utf-8 or cp1256")
        add("--delimiter", choices=DELIMITERS)
        add("--quoting", choices=QUOTINGS, help="none: quotation marks belong to the texts")
        add("--sheet", help="of a workbook")
        add(
            "--reject-doubtful",
            action="store_true",
            help="reject rows with an unknown label or a clashing id, and go on",
        )

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"])
        chosen = ImportOptions.among(options | {"mapping": dict(map(meaning, options["map"]))})
        files = [str(path.absolute()) for path in (options["file"], *options["labels"])]
        result = run_here("import", project, {"files": files, "options": asdict(chosen)})
        lines = [result["summary"], *result["notes"]]
        lines += [f"Rejected {row['place']}: {row['reason']}" for row in result["rejected_rows"][:SHOWN]]
        if result["rejected"]:
            result["rejected_file"] = str(local_path(result["rejected_file"]))
        if result["rejected"] > SHOWN:
            lines.append(f"All rejected rows are listed in {result['rejected_file']}.")
        return Reply(result, "\n".join(lines))
