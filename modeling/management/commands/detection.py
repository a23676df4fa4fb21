"""Look after the detections that `tiebreak detect` has started."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.formats import write_export
from modeling.detection.annotators import send_flags
from modeling.detection.control import detection_numbered, pause, remove, resume
from modeling.detection.keywords import adopt_keywords, offered_keywords
from modeling.detection.report import describe_detection, evaluate, in_words, score_table
from modeling.models import Detection
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.jobs.running import finish_here
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = self.add_actions(
            parser,
            list="List a project's detections.",
            show="Show a detection's figures, and perhaps write its scores.",
            send="Queue the highest flags for the annotators.",
            keywords="List the emerging keywords, or add some to the lexicon.",
            pause="Stop following the source.",
            resume="Follow the source again, or finish a pool that was interrupted.",
            remove="Remove a detection. The posts that it queued stay.",
        )
        for action in actions:
            action.add_argument("slug")
        for action in actions[1:]:
            action.add_argument("id", type=positive, nargs=None if action is actions[-1] else "?", help="its number")
        _, show, send, keywords, *_ = actions
        show.add_argument("--out", type=Path, metavar="FILE", help="its extension gives the format")
        send.add_argument("--size", type=positive, required=True, metavar="N")
        keywords.add_argument("--add", nargs="+", metavar="WORD")

    def run(self, **options: Any) -> Reply:
        action = options["action"]
        reads = action in ("list", "show") or (action == "keywords" and not options["add"])
        project = project_named(options["slug"], even_archived=reads)
        if action == "list":
            rows = [describe_detection(each) for each in project.detections.defer("memory").order_by("pk")]
            lines = ["{id}  {state}  {method}  {summary}".format_map(row) for row in rows]
            return Reply({"detections": rows}, "\n".join(lines) or "There is no detection yet.")
        detection = detection_numbered(project, options["id"])
        if action == "keywords":
            return _keywords(detection, options["add"])
        if action == "send":
            sent = send_flags(detection, options["size"])
            return Reply({"sent": sent}, f"Sent {sent:,} to the annotators.")
        if action == "remove":
            remove(detection)
            return Reply({"removed": options["id"]}, f"Removed detection {options['id']}.")
        if action == "pause":
            pause(detection)
        elif action == "resume" and (job := resume(detection, foreground=True).job) and job != detection.job:
            finish_here(job)
        elif options.get("out"):
            with on_terminal() as progress:
                write_export(score_table(detection), options["out"], progress)
        detection = detection_numbered(project, detection.pk)
        data = describe_detection(detection) | evaluate(detection)
        lines = [f"{detection}: {data['state']}. {data['error']}".strip(), data["summary"], *in_words(data)]
        return Reply(data, "\n".join(lines))


def _keywords(detection: Detection, words: list[str] | None) -> Reply:
    if words:
        added = adopt_keywords(detection, words)
        return Reply({"added": added}, f"Added {added:,} to “{detection.lexicon}”.")
    offered = offered_keywords(detection)
    lines = [
        "{word}  in {positives:,} positives, {lift:.0f} times as often as in the stream".format_map(each)
        for each in offered
    ]
    return Reply({"keywords": offered}, "\n".join(lines) or "No word stands out yet.")
