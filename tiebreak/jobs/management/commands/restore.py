"""Check a backup, and load it into this database and storage, whichever kind it came from."""

import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.hosting.restore import Backup, restore
from tiebreak.progress import on_terminal


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="from `tiebreak backup`, or - for standard input")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--check", action="store_true", help="only check that the backup is whole")
        choice.add_argument("--replace", action="store_true", help="erase the projects and accounts that are here")

    def prepare(self) -> None:
        """The backup says what shape the database takes."""

    def run(self, **options: Any) -> Reply:
        piped = str(options["file"]) == "-"
        with TemporaryFile(dir=settings.HOME) if piped else options["file"].open("rb") as file, on_terminal() as bar:
            if piped:
                shutil.copyfileobj(sys.stdin.buffer, file)
            backup = Backup(file, bar)
            if options["check"]:
                return Reply(backup.description, f"The backup is whole: {backup.description['summary']}")
            restore(backup, options["replace"])
        return Reply(backup.description, f"Restored {backup.description['summary']}")
