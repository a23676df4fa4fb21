"""The `tiebreak` program: Django's command runner, with a help page that needs no Django."""

import ast
import gc
import os
import sys
from pathlib import Path
lazy from importlib.metadata import version

lazy import django
lazy from django.core.management import execute_from_command_line, get_commands

from tiebreak.home import home_folder

COMMAND_APPS = ("tiebreak/projects", "tiebreak/jobs", "collection", "annotation", "modeling")


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["--help"], ["-h"], ["help"]):
        print(_overview())
        return
    if words == ["--version"]:
        print(version("tiebreak"))
        return
    if words[0] == "serve" and "--demo" in words:
        _set_demo_apart()
    try:
        home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"Cannot use the data folder {error.filename}: {error.strerror}. Set TIEBREAK_HOME to another.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tiebreak.settings"
    gc.set_threshold(50_000)  # imports and batches of rows make many objects, but hardly any cycles
    django.setup()
    gc.freeze()
    if words[0] not in (*get_commands(), "help"):
        sys.exit(f"There is no command “{words[0]}”. `tiebreak --help` lists them.")
    execute_from_command_line(["tiebreak", *words])


def _set_demo_apart() -> None:
    """The demo has a folder, a database and a broker of its own, so it cannot touch a real project."""
    home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ.update(TIEBREAK_HOME=str(home_folder() / "demo"), TIEBREAK_DEMO="1")
    for name in ("DATABASE_URL", "REDIS_URL", "TIEBREAK_URL"):
        os.environ.pop(name, None)


def _overview() -> str:
    root = Path(__file__).parent.parent
    files = [file for app in COMMAND_APPS for file in (root / app / "management/commands").glob("[a-z]*.py")]
    lines = ["Usage: tiebreak COMMAND [--help] [--json]", ""]
    for file in sorted(files, key=lambda file: file.stem):
        summary = ast.get_docstring(ast.parse(file.read_bytes())) or ""
        lines.append(f"  {file.stem:<12} {summary.splitlines()[0]}")
    return "\n".join([*lines, "", f"Data folder: {home_folder()} (TIEBREAK_HOME changes it)"])
