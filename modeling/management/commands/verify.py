"""Check a release, as a folder or a zip, against its checksums."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeling.release.checksums import verify
from tiebreak.commands import Reply, TiebreakCommand


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("release", type=Path)
        parser.add_argument(
            "--accept-edits", action="store_true", help="record your edits to its documents; never to its data"
        )

    def run(self, **options: Any) -> Reply:
        result = verify(options["release"], options["accept_edits"])
        return Reply(result, result["summary"])
