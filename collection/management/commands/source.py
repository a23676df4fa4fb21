"""Collect posts from Bluesky, Mastodon, YouTube or X."""

import getpass
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django import forms
from django.core.files import File

from collection.models import Source
from collection.sources.changing import form_with
from collection.sources.control import pause_source, remove_source, source_named, start_source
from collection.sources.fields import OWN, all_fields
from collection.sources.forms import SourceForm
from collection.sources.status import describe_source, estimate_recheck
from collection.sources.trial import try_source
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.jobs.running import finish_here, run_here
from tiebreak.projects.access import project_named
from tiebreak.projects.models import Project

SETTINGS = {name: field for name, field in all_fields().items() if name not in ("name", "key")}


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        listing, recheck, add, change, *others = self.add_actions(
            parser,
            list="Show each source's state and totals.",
            recheck="Take down the stored posts that are gone: all that came from X, or one source's.",
            add="Set up a source. It does not start yet.",
            change="Change a source's settings.",
            test="Try it, and store nothing.",
            run="Collect now, in this terminal. Ctrl-C pauses it.",
            start="Start or resume it in the background, under `tiebreak serve`.",
            pause="Stop it, keeping its place.",
            remove="Remove it. Its posts stay.",
        )
        for action in (listing, recheck, add, change, *others):
            action.add_argument("slug")
        for action in (add, change, *others):
            action.add_argument("name")
        recheck.add_argument("name", nargs="?")
        recheck.add_argument("--estimate", action="store_true", help="only say what it would cost")
        add.add_argument("--kind", choices=Source.Kind.values, default=Source.Kind.BLUESKY.value)
        for action in (add, change):
            action.add_argument("--ask-key", action="store_true", help="read its key from a prompt or standard input")
            for name, field in SETTINGS.items():
                _add_setting(action, name, field)

    def run(self, **options: Any) -> Reply:
        project, action = project_named(options["slug"], even_archived=options["action"] == "list"), options["action"]
        if action == "list":
            replies = [_report(source) for source in project.sources.order_by("name")]
            text = "\n".join(reply.text for reply in replies) or "No sources yet."
            return Reply({"sources": [reply.data for reply in replies]}, text)
        if action == "add":
            return _report(_save(Source(project=project, kind=options["kind"]), options))
        if action == "recheck":
            return _recheck(project, options["name"], options["estimate"])
        source = source_named(project, options["name"])
        if action == "test":
            trial = try_source(source)
            examples = [{"id": post.id, "text": post.text} for post in trial.examples]
            lines = [f"  {_printable(post.text)[:110]}" for post in trial.examples]
            return Reply({"summary": trial.summary, "examples": examples}, "\n".join([trial.summary, *lines]))
        if action == "remove":
            remove_source(source)
            return Reply({"removed": source.name}, f"Removed “{source}”. Its posts stay in the pool.")
        if action == "change":
            _save(source, options)
        elif action == "pause":
            pause_source(source)
        elif (job := start_source(source, foreground=action == "run")) and job.foreground:
            finish_here(job)
        return _report(Source.objects.get(pk=source.pk))


def _flag(name: str) -> str:
    return "--ask-key" if name == "key" else "--" + name.replace("_", "-")


def _add_setting(parser: ArgumentParser, name: str, field: forms.Field) -> None:
    kinds = ", ".join(kind for kind, names in OWN.items() if name in names)
    text = " ".join(
        filter(None, [kinds and f"({kinds})", f"{field.label}." if field.label else "", str(field.help_text)])
    )
    if isinstance(field, forms.BooleanField):
        parser.add_argument(_flag(name), action=BooleanOptionalAction, help=text)
    else:
        choices = [value for value, _ in getattr(field, "choices", ())]
        parser.add_argument(_flag(name), choices=choices or None, metavar=None if choices else "…", help=text)


def _save(source: Source, options: dict[str, Any]) -> Source:
    given = {name: options[name] for name in ("name", *SETTINGS) if options[name] is not None}
    if options["ask_key"]:  # never an argument, which other users and the shell's history would see
        given["key"] = ""
        form_with(source, given, spelt=_flag)  # refuses before it asks
        given["key"] = getpass.getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline()
    if path := given.get("ids_file"):
        with Path(path).open("rb") as file:
            return _saved(form_with(source, given, {"ids_file": File(file)}, spelt=_flag))
    return _saved(form_with(source, given, spelt=_flag))


def _saved(form: SourceForm) -> Source:
    for name, errors in form.errors.items():
        raise Refusal(errors[0] if name in ("__all__", "name", "key") else f"{_flag(name)}: {errors[0]}")
    return form.save()


def _recheck(project: Project, name: str | None, estimate: bool) -> Reply:
    source = source_named(project, name) if name else None
    if estimate:
        found = estimate_recheck(project, source)
        return Reply(found, f"Checking {found['posts']:,} posts would cost up to ${found['cost']:,.2f}.")
    result = run_here("recheck", project, {"source": source and source.pk})
    return Reply(result, result["summary"])


def _report(source: Source) -> Reply:
    about = describe_source(source)
    text = (
        f"{source.name} ({source.kind}, {source.mode}): {about['state']}. Kept {source.kept:,} of {source.read:,} "
        f"posts, {about['posts_per_hour']:,} in the last hour; took down {source.taken_down:,}."
    )
    if source.billed:
        text += f" Cost so far ${about['cost']:,.2f}, and ${about['cost_at_cap']:,.2f} at its cap."
    if about["state"] == "starting":
        text += " It runs while `tiebreak serve` does."
    return Reply(about, f"{text}\n  {source.error}" if source.error else text)


def _printable(text: str) -> str:
    """A stranger's post must not send commands to the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\u200c" else " " for letter in text)
