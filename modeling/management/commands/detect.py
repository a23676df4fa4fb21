"""Find offensive posts in the pool or in a live source, given a few examples and a lexicon."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.formats import encode, write_export
from annotation.gold.tables import Table
from annotation.sampling.examples import read_examples
from modeling.detection.control import Options, detection_numbered, start_detection
from modeling.detection.report import describe_detection, evaluate, in_words, score_table
from modeling.models import Detection
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import finish_here
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--positives", type=Path, required=True, metavar="FILE", help="offensive posts, in any format of `import`")
        add("--lexicon", default="", metavar="NAME")
        add(
            "--out",
            type=Path,
            metavar="FILE",
            help="id, score and flagged for every post; its extension gives the format",
        )
        add("--follow", default="", metavar="SOURCE", help="keep judging this source's posts while the server is up")
        add("--method", choices=Detection.Method.values, default=Options.method, help="default: %(default)s")
        add(
            "--minutes", type=float, default=Options.minutes, help="of a session; 0 cuts by count; default: %(default)s"
        )
        add("--size", type=int, default=Options.size, help="of a session that is cut by count; default: %(default)s")
        add("--send", type=int, default=0, metavar="N", help="queue the N highest flags for the annotators")
        add("--round", default=Options.round, help="to queue them in; default: %(default)s")
        add("--text-column", default="", metavar="C", help="of the positives")
        add("--no-header", action="store_true")

    def run(self, **options: Any) -> Reply:
        project, path, out = project_named(options["slug"]), options["positives"], options["out"]
        chosen = Options(**{name: options[name] for name in Options.__annotations__})
        examples = read_examples(project, path, options["text_column"], options["no_header"])
        if out:
            _require_writable(out, path)
        detection = start_detection(project, examples, chosen, foreground=True)
        assert detection.job
        lines = [*examples.notes, finish_here(detection.job)["summary"]]
        detection = detection_numbered(project, detection.pk)
        if out:
            with on_terminal() as progress:
                write_export(score_table(detection), out, progress)
            lines.append(f"Wrote the scores to {out}.")
        figures = evaluate(detection)
        lines += in_words(figures)
        if chosen.follow:
            lines.append(f"{detection} follows “{chosen.follow}” whenever the server is up.")
        more = {"file": out and str(out), "examples": len(examples.posts), "notes": examples.notes}
        return Reply(describe_detection(detection) | figures | more, "\n".join(lines))


def _require_writable(out: Path, positives: Path) -> None:
    """Say so now, and not after minutes of work."""
    if out.exists() and out.samefile(positives):
        raise Refusal("--out names the file of positives. Give another.")
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"Cannot write {out}: it is a folder, or its folder does not exist.")
    list(encode(Table(("id",), []), out.suffix.lower().removeprefix(".")))
