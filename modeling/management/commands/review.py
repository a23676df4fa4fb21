"""Rank the gold labels that are most likely wrong, and send some to the adjudicators. No label is changed."""

from argparse import ArgumentParser
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.gold.formats import write_export
from modeling.review.sending import (
    MOST_TO_SEND,
    describe_review,
    doubt_rows,
    latest_review,
    open_doubts,
    ranking_table,
    send_doubts,
)
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.jobs.running import run_here
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named

LISTED = 10


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--out", type=Path, metavar="FILE", help="the whole ranking; its extension gives the format")
        add("--send", type=positive, metavar="N", help="send the N most doubtful labels to the adjudicators")
        add("--send-copies", action="store_true", help="send the labels that their copies contradict")
        add("--test", action="store_true", help="let --send take test posts too, which may raise test scores")
        add("--reuse", action="store_true", help="use the latest ranking, and make no new one")

    def run(self, **options: Any) -> Reply:
        project, out = project_named(options["slug"]), options["out"]
        if not options["reuse"]:
            run_here("review-labels", project, {})
        review = latest_review(project)
        data, disputed = describe_review(review), open_doubts(review, test=options["test"])
        top = list(islice(doubt_rows(disputed), LISTED))
        lines = [data["summary"], *("  {doubt:.3f}  {id}  {label}, likelier {likelier}".format_map(row) for row in top)]
        if out:
            with on_terminal() as progress:
                write_export(ranking_table(review), out, progress)
            lines.append(f"Wrote the ranking to {out}.")
        sent = send_doubts(disputed, options["send"]) if options["send"] else 0
        while options["send_copies"] and (more := send_doubts(open_doubts(review, copies=True), MOST_TO_SEND)):
            sent += more
        if options["send"] or options["send_copies"]:
            lines.append(f"Sent {sent:,} to the adjudicators.")
        return Reply(data | {"top": top, "sent": sent, "file": out and str(out)}, "\n".join(lines))
