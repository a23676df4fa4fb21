"""Copy the database, the stored files and the keys into one file, while people go on working."""

import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.files import replacing
from tiebreak.hosting.backup import write_backup
from tiebreak.hosting.upgrading import applied_migrations, known_migrations
from tiebreak.progress import on_terminal
from tiebreak.projects.audit import record


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new .zip file, or - for standard output")

    def prepare(self) -> None:
        """A backup before an upgrade must not be what upgrades."""

    def run(self, **options: Any) -> Reply | None:
        out: Path = options["file"]
        if piped := str(out) == "-":
            if options["json"] or sys.stdout.isatty():
                raise Refusal("With -, send standard output to a file, and leave out --json.")
        elif out.exists():
            raise Refusal(f"{out} exists already. Give the backup a new name.")
        elif out.resolve().is_relative_to(settings.MEDIA_ROOT):
            raise Refusal(f"{out} lies among the files to be backed up. Choose another folder.")
        with TemporaryFile(dir=settings.HOME) if piped else replacing(out, private=True) as file, on_terminal() as bar:
            held = write_backup(file, bar)
            if piped:
                file.seek(0)
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.flush()
        if applied_migrations() == known_migrations():
            record(None, "backup", f"Backed up {held['summary']}")
        text = f"Backed up {held['summary']} The file holds every text and the secret key: keep it private."
        if piped:
            print(text, file=sys.stderr)
            return None
        return Reply(held | {"file": str(out)}, text)
