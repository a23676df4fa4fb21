"""Make the database take this process's secret key and storage, after you have changed one on purpose.

Stored credentials are encrypted anew, for which the old key goes in TIEBREAK_OLD_SECRET_KEY unless it is the one that
the data folder generated. Copy the files to a new storage first.
"""

import os
from argparse import ArgumentParser
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.home import secret_key
from tiebreak.hosting.identity import named_files, record_identity, reseal_credentials
from tiebreak.hosting.upgrading import upgrade
from tiebreak.jobs.presence import require_stopped


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--accept-loss", action="store_true", help="go on without the old key, or some files")

    def prepare(self) -> None:
        upgrade()

    @transaction.atomic
    def run(self, **options: Any) -> Reply:
        require_stopped()
        missing = [name for name in named_files(apps) if not default_storage.exists(name)]
        sealed = reseal_credentials(os.environ.get("TIEBREAK_OLD_SECRET_KEY") or secret_key(settings.HOME))
        losses = [f"this storage lacks {len(missing):,} of the files, such as {name}" for name in missing[:1]]
        losses += [f"{sealed:,} of the sources' credentials need TIEBREAK_OLD_SECRET_KEY"] * bool(sealed)
        if losses and not options["accept_loss"]:
            raise Refusal(f"Nothing was changed: {', and '.join(losses)}. To go on all the same, add --accept-loss.")
        record_identity()
        text = "The database now goes with this secret key and storage."
        return Reply({"missing_files": missing, "unreadable_credentials": sealed}, text)
