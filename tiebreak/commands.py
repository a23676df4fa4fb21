"""What all commands share: `--json`, a prepared data folder, and mistakes in one line."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import InterfaceError, OperationalError

from tiebreak.errors import Refusal
from tiebreak.hosting.upgrading import prepare
from tiebreak.jobs.sweeping import sweep_commands
from tiebreak.outages import DISK_FULL, outage_of
from tiebreak.progress import Cancelled


class Reply(NamedTuple):
    data: Any  # printed with --json
    text: str  # printed without it
    failure: str = ""  # follows on standard error, with a status of 1


class OneLineParser(CommandParser):
    def error(self, message: str) -> NoReturn:
        if self.called_from_command_line:
            self.exit(2, f"{self.prog}: {message} (see --help)\n")
        raise CommandError(message)


class TiebreakCommand(BaseCommand):
    """Subclasses define `add_arguments` and `run`. The module's docstring is the help text."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def prepare(self) -> None:
        prepare()
        with suppress(OperationalError):  # a full disk must not stop a command that only reads
            sweep_commands()  # with no server up, nobody else tidies up after a killed command

    def run(self, **options: Any) -> Reply | None:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        self.help = sys.modules[self.__module__].__doc__ or ""
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        parser.__class__ = OneLineParser  # Django offers no hook for the parser's class
        parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser

    def add_actions(self, parser: ArgumentParser, **helps: str) -> Sequence[ArgumentParser]:
        """Sub-commands such as `member add`. The chosen one is `options["action"]`."""
        actions = parser.add_subparsers(dest="action", required=True, parser_class=OneLineParser)
        parsers = [actions.add_parser(name, help=text, description=text) for name, text in helps.items()]
        for action in parsers:
            action.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON document")
        return parsers

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.prepare()
            reply = self.run(**options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
        except (OperationalError, InterfaceError) as error:
            failure = f"The database failed: {' '.join(str(error).split())}"
            raise CommandError(DISK_FULL if outage_of(error) == DISK_FULL else failure) from error
        except KeyboardInterrupt, Cancelled:
            raise CommandError("Cancelled.", returncode=130) from None
        if reply:
            self.stdout.write(json.dumps(reply.data, cls=DjangoJSONEncoder) if options["json"] else reply.text)
            if reply.failure:
                raise CommandError(reply.failure)


def positive(text: str) -> int:
    """An argument type for sizes."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"“{text}” is not a whole number above 0")
    return int(text)
