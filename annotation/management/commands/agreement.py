"""Show how far the first votes of a round agree, level by level, with 95% intervals."""

from argparse import ArgumentParser
from typing import Any

from annotation.models import Round
from annotation.quality.agreement import MOST_PEOPLE, Figures, agreement_report
from annotation.quality.wording import interval, number
from annotation.queue.enqueue import round_named
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.projects.access import project_named

NAMES = {"percent": "Raw agreement", "alpha": "Krippendorff's alpha", "fleiss": "Fleiss' kappa", "ac1": "Gwet's AC1"}


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--round", default=Round.MAIN, help="default: %(default)s")
        parser.add_argument("--arm", default="", help="only the posts of this sampling arm")
        parser.add_argument("--pairs", action="store_true", help="list Cohen's kappa pair by pair")
        parser.add_argument(
            "--people",
            type=positive,
            default=MOST_PEOPLE,
            metavar="N",
            help="pair the N most active annotators (default: %(default)s)",
        )

    def run(self, **options: Any) -> Reply:
        round = round_named(project_named(options["slug"], even_archived=True), options["round"])
        report = agreement_report(round, options["arm"], named=True, people=options["people"])
        levels = [*report["levels"], *report["other_levels"]]
        if len(report["levels"]) > 1:
            levels.append(report["whole_path"])
        if not levels[0]["items"]:
            return Reply(report, f"No post in the round “{round}” has two first votes yet.")
        blocks = [_describe(level, options["pairs"]) for level in levels]
        if options["pairs"] and report["annotators_in_pairs"] < report["annotators"]:
            blocks.append(f"Pairs are among the {options['people']} most active of {report['annotators']} annotators.")
        return Reply(report, "\n\n".join(blocks))


def _describe(level: Figures, with_pairs: bool) -> str:
    rows = [(name, level, key) for key, name in NAMES.items()]
    if with_pairs or len(level["pairs"]) == 1:
        rows += [
            (f"Cohen's kappa, {' and '.join(pair['annotators'])} (n = {pair['items']:,})", pair, "cohen")
            for pair in level["pairs"]
        ]
    width = max(len(name) for name, _, _ in rows)
    ordinal = "; alpha is ordinal" if level["metric"] == "ordinal" else ""
    title = ": ".join(dict.fromkeys([level["heading"], level["title"]]))
    lines = [f"{title} (n = {level['items']:,}{ordinal})"]
    for name, figures, key in rows:
        ends = interval(figures[f"{key}_interval"], key == "percent")
        value = f"{number(figures[key], key == 'percent'):>6}  95% interval {ends}" if ends else "undefined"
        lines.append(f"  {name:{width}}  {value}")
    return "\n".join(lines)
