"""Show each annotator's volume, pace, control accuracy and Dawid-Skene reliability, and any warnings."""

from argparse import ArgumentParser
from typing import Any

from annotation.quality.annotators import annotators_report
from annotation.quality.wording import UNDEFINED, number
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--round", default="", help="default: all rounds")
        parser.add_argument("--level", default="A", help="where reliability is estimated: A, B and so on, or whole")

    def run(self, **options: Any) -> Reply:
        report = annotators_report(
            project_named(options["slug"], even_archived=True), options["round"], options["level"], named=True
        )
        if not report["annotators"]:
            return Reply(report, "Nobody has voted yet.")
        rows = [("Annotator", "Votes", "Median seconds", "Same as outcome", "Controls right", "Reliability")]
        rows += [
            (
                person["annotator"],
                f"{person['votes']:,}",
                number(person["median_seconds"], digits=1),
                number(person["matched"] / person["settled"] if person["settled"] else None, percent=True),
                "{right} of {answered}".format(**person["control"]) if person["control"] else UNDEFINED,
                number(person["dawid_skene"] and person["dawid_skene"]["reliability"], digits=2),
            )
            for person in report["annotators"]
        ]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]) for name, *cells in rows]
        lines += [f"{one['annotator']}. {warning}" for one in report["annotators"] for warning in one["warnings"]]
        return Reply(report, "\n".join(lines))
