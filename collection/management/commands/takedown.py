"""Remove posts' texts for good, by id or by author. With neither, list the takedowns so far."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from collection.takedown_requests import Request, describe_takedown, find_posts, request_takedown
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import finish_here, run_here
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        several: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("slug")
        parser.add_argument("--id", **several, help="of a post")
        parser.add_argument("--ids-from", type=Path, metavar="FILE", help="a UTF-8 file with one id a line")
        parser.add_argument("--author", **several, help="as the file or the service named them")
        parser.add_argument("--with-authors", action="store_true", help="and all else by the authors of those ids")
        parser.add_argument("--keep-copies", action="store_true", help="leave other posts that have the same text")
        parser.add_argument("--reason", default="", help="for the record")
        parser.add_argument("--dry-run", action="store_true", help="only count what would go")
        parser.add_argument("--finish", action="store_true", help="clear the database file now; votes wait meanwhile")

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"], even_archived=True)
        if not (options["id"] or options["ids_from"] or options["author"]):
            if options["finish"]:
                result = run_here("scrub", project, {"now": True})
                return Reply({"finished": result["finished"]}, result["summary"])
            rows = [describe_takedown(row) for row in project.takedowns.order_by("pk")]
            return Reply({"takedowns": rows}, "\n".join(map(_line, rows)) or "No takedowns yet.")

        ids = [*options["id"], *_ids_in(options["ids_from"])]
        request = Request(ids, options["author"], options["with_authors"], options["keep_copies"])
        found = find_posts(project, request).describe()
        text = "{posts:,} ({named:,} by id, {by_authors:,} by author, {copies:,} as copies).".format(**found)
        text += f" Taken down already: {found['already']:,}." * bool(found["already"])
        if unknown := found["unknown"]:
            text += f" Not in the project ({len(unknown):,}): {', '.join(unknown[:10])}."
        if options["dry_run"]:
            return Reply(found, f"Would take down {text}")
        takedown = request_takedown(project, request, options["reason"], foreground=True)
        assert takedown.job
        result = finish_here(takedown.job)
        if options["finish"] and not result["finished"]:
            result = run_here("scrub", project, {"now": True})
        hint = "" if result["finished"] else f" `tiebreak takedown {project.slug} --finish` does it now."
        data = found | {"takedown": takedown.pk, "finished": result["finished"]}
        return Reply(data, f"Took down {text}\n{result['summary']}{hint}")


def _ids_in(file: Path | None) -> list[str]:
    try:
        return file.read_text("utf-8-sig").splitlines() if file else []
    except UnicodeDecodeError:
        raise Refusal(f"{file} is not UTF-8 text with one id a line.") from None


def _line(row: dict[str, Any]) -> str:
    state = "" if row["finished"] else " (still clearing)"
    if row["still_up"]:
        state = f" (stopped with {row['still_up']:,} still up: ask again)"
    return f"{row['id']:>4}  {row['at']:%Y-%m-%d}  {row['posts']:>7,} posts{state}  {row['reason']}".rstrip()
