"""Show what pre-labels do, set how they are kept fresh, or import them from a file."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from annotation.management.commands.sample import percent
from annotation.prelabels import describe_prelabels, set_prelabelling
from annotation.quality.sway import blind_agreement, describe_sway
from annotation.quality.wording import interval, number
from annotation.queue.enqueue import round_named
from modeling.loop.outside import import_prelabels
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named
from tiebreak.projects.audit import record

READING = ("id_column", "label_columns", "confidence_column", "no_header")


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        helps = {
            "show": "Print the settings, the acceptance, the time saved and the sway.",
            "set": "Change the settings.",
            "import": "Replace the pre-labels with a file of outside predictions.",
        }
        show, change, load = self.add_actions(parser, **helps)
        for action in (show, change, load):
            action.add_argument("slug")
        show.add_argument("--round", default="main", help="whose test split gives the agreement (default: main)")
        change.add_argument("--retrain", action=BooleanOptionalAction, help="as gold grows, while the server runs")
        change.add_argument("--least-percent", type=percent, metavar="P", help="withhold suggestions under P%% sure")
        load.add_argument("file", type=Path)
        load.add_argument("--id-column", default="", metavar="C")
        load.add_argument(
            "--label-column", dest="label_columns", action="append", default=[], metavar="C", help="several give levels"
        )
        load.add_argument("--confidence-column", default="", metavar="C")
        load.add_argument("--no-header", action="store_true")

    def run(self, **options: Any) -> Reply:
        action = options["action"]
        project = project_named(options["slug"], even_archived=action == "show")
        if action == "import":
            with on_terminal() as progress:
                result = import_prelabels(project, options["file"], progress, **{key: options[key] for key in READING})
            record(project, "pre-labels", result["summary"])
            return Reply(result, result["summary"])
        if action == "set":
            set_prelabelling(project, retrain=options["retrain"], least_confidence=options["least_percent"])
        state = describe_prelabels(project)
        lines = [
            f"Source: {state['source'] or 'none'}. Retraining is {'on' if state['retrain'] else 'off'}.",
            f"Of {state['waiting']:,} open posts outside the test split, {state['ready']:,} have a suggestion, and "
            f"{state['withheld']:,} have one withheld for being under {state['least_confidence']:.0%} sure.",
        ]
        if action == "show":
            sway, levels = describe_sway(project), blind_agreement(round_named(project, options["round"]))
            state |= {"effect": sway, "test_agreement": levels}
            lines += [
                _line("Accepted", sway, "accepted", "shown"),
                _line("Sway", sway, "sway", "items"),
                _line("Seconds saved", sway, "seconds_saved", "timed", percent=False),
                *(_line(f"Alpha on the test split, {one['heading']}", one, "alpha", "items", False) for one in levels),
            ]
        return Reply(state, "\n".join(lines))


def _line(title: str, figures: dict[str, Any], name: str, size: str, percent: bool = True) -> str:
    ends = interval(figures[f"{name}_interval"], percent)
    value = f"{number(figures[name], percent)}, 95% interval {ends}" if ends else "undefined"
    return f"{title} (n = {figures[size]:,}): {value}"
