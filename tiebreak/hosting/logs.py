"""Logs say where and what kind, never with which data.

An exception's message may quote a post or a row, and a path may hold a one-time link or a search. So a line has the
exception's class and its frames, and a request's route. Of a library's message it keeps the wording and the numbers.
"""

import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from typing import Any

OURS = ("tiebreak", "collection", "annotation", "modeling")
ABOUT_CODE = (AttributeError, ImportError, MemoryError, NameError)  # their messages name only parts of the program
HIDDEN = "…"
URL = re.compile(r"(\w+://)(?:\S*@)?([\w.:\[\]-]*)\S*")
QUOTED = re.compile(r"""(?<!\w)(['"]).*\1|“.*”""")
FRAME = re.compile(r'^  File "[^"\n]+\.py", line \d+, in [\w<>]+$', re.MULTILINE)
SECRET_NAME = re.compile("KEY|PASSWORD|SECRET|TOKEN")


def describe_request(request: Any) -> str:
    match = getattr(request, "resolver_match", None)
    return f"{request.method[:7]} " + (f"/{match.route}" if match else "(no route)")


def describe_error(error: BaseException) -> str:
    details = [
        str(error) if isinstance(error, ABOUT_CODE) else "",
        os.strerror(error.errno) if isinstance(error, OSError) and isinstance(error.errno, int) else "",
        getattr(error, "sqlite_errorname", ""),
        getattr(getattr(error, "diag", None), "constraint_name", ""),
    ]
    return " ".join([type(error).__name__, *(f"({detail})" for detail in details if detail)])


def describe_traceback(error: BaseException | None) -> str:
    parts, seen = [], set()
    while error and id(error) not in seen:
        seen.add(id(error))
        parts.append("".join(traceback.format_tb(error.__traceback__)) + describe_error(error))
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return "\nwhich led to:\n".join(reversed(parts))


def _message(record: logging.LogRecord) -> str:
    ours = record.name.startswith(OURS)

    def shown(value: Any) -> Any:
        if isinstance(value, BaseException):
            return describe_error(value)
        return value if ours or isinstance(value, int | float) else HIDDEN

    if record.name == "django.security.DisallowedHost":
        return "A request named an unknown host. Set TIEBREAK_URL to the address that people use."
    if request := getattr(record, "request", None):
        csrf = record.name == "django.security.csrf" and isinstance(record.args, tuple)
        return f"{describe_request(request)} gave {getattr(record, 'status_code', 'an error')}" + (
            f": {record.args[0]}" if csrf else ""  # type: ignore[index]
        )
    text = record.msg if isinstance(record.msg, str) else str(shown(record.msg))
    if isinstance(record.args, Mapping):
        text %= {name: shown(value) for name, value in record.args.items()}
    elif record.args:
        text %= tuple(map(shown, record.args))
    if ours:
        return text
    return "\n".join([QUOTED.sub(HIDDEN, text.strip().partition("\n")[0]), *FRAME.findall(text)])


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        try:
            message = URL.sub(r"\1\2", _message(record))
        except KeyError, TypeError, ValueError:  # logging would print the arguments
            message = f"A message from {record.pathname}, line {record.lineno}"
        if record.exc_info:
            message += "\n" + describe_traceback(record.exc_info[1])
        for name, value in os.environ.items():
            if len(value) >= 8 and SECRET_NAME.search(name):
                message = message.replace(value, HIDDEN)
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"


def log_everything() -> None:
    """In a server, warnings and uncaught errors would otherwise be printed with their messages."""
    log = logging.getLogger(__name__)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process failed", exc_info=error)
    threading.excepthook = lambda failure: log.error("A thread failed", exc_info=failure.exc_value)
