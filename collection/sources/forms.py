"""Checking and saving a source's settings."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import regex
from django import forms
from django.contrib.auth.models import User
from django.core.validators import URLValidator
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from collection.models import Origin, Source, Target
from collection.sources import config
from collection.sources.control import check_sole_stream
from collection.sources.credentials import (
    VARIABLES,
    admins_key,
    check_may_spend,
    may_use_admins_key,
    seal,
    server_address,
)
from collection.sources.fields import FILTERS, IN_OPTIONS, OWN, SELECTION, TIMING, TOP_UP, all_fields
from collection.sources.targets import post_ids, post_ids_in, video_ids
from collection.sources.x_queries import LENGTHS, queries_of
from collection.text.languages import detectable, primary
from tiebreak.database import batches, insert_rows
from tiebreak.errors import Refusal

KEY_NAMES = {"x": "Bearer token", "youtube": "API key", "mastodon": "Access token"}
COLUMNS = ("name", *FILTERS, *TIMING)


class SourceForm(forms.Form):
    def __init__(self, source: Source, data: Any = None, files: Any = None, user: User | None = None) -> None:
        super().__init__(data, files)
        self.source, self.user, self.targets = source, user, list[str]()
        self.settled = bool(source.pk and (source.kept or source.running))
        left_out = {"listen"} if source.kind not in Source.STREAMS else set()
        if source.kind == Source.Kind.X_LOOKUP:
            left_out |= {*FILTERS, "mode", "every"}
        names = ("name", *OWN[source.kind], *FILTERS, *TIMING, *TOP_UP)
        fields = all_fields()
        self.fields = {name: fields[name] for name in names if name not in left_out}
        self.initial = self._saved() if source.pk else self._defaults()
        self._adapt_fields()

    def _defaults(self) -> dict[str, Any]:
        source = self.source
        endless = source.kind in (*Source.STREAMS, Source.Kind.MASTODON)
        # YouTube has no tags, and comments are often code-mixed: the detector alone would decide.
        language = "" if source.kind == Source.Kind.YOUTUBE else primary(source.project.language)
        return {"name": source.get_kind_display(), "language": language, "mode": "continuous" if endless else "once"}

    def _saved(self) -> dict[str, Any]:
        source, rule = self.source, self.source.top_up or {}
        values: dict[str, Any] = {name: getattr(source, name) for name in COLUMNS} | source.options
        values |= {"top_up" if name == "arm" else f"top_up_{name}": value for name, value in rule.items()}
        if source.kind == Source.Kind.YOUTUBE:
            values["videos"] = "\n".join(source.targets.order_by("pk").values_list("key", flat=True))
        return values | {"hashtags": " ".join(source.options.get("hashtags", ()))}

    def _adapt_fields(self) -> None:
        source, fields = self.source, self.fields
        lexicons = {*source.project.lexicons.values_list("name", flat=True), source.lexicon} - {""}
        for name, field in fields.items():
            if isinstance(field, forms.ChoiceField) and name.endswith("lexicon"):
                field.choices = [("", "None"), *((lexicon, lexicon) for lexicon in sorted(lexicons))]
            field.disabled = self.settled and name in SELECTION
        if key := fields.get("key"):
            key.label = KEY_NAMES[source.platform]
            key.help_text = "It is stored encrypted, and never shown again."
            if source.sealed_key:
                key.help_text = "Leave it empty to keep the stored one."
            elif source.platform == "mastodon":
                key.help_text += " Most servers need none."
            elif admins_key(source.platform) and may_use_admins_key(source, self.user):
                key.help_text += " Leave it empty to use the admin's."
        if source.billed:
            fields["cap"].required = True
            fields["cap"].error_messages["required"] = "X bills for each post, so this source needs a cap."
            fields["cap"].help_text = f"The most posts to pay for, kept or not, at ${config.x_price():g} each."

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        own = ("name", *OWN[self.source.kind])
        for title, names in (("", own), ("What to keep", FILTERS), ("When", TIMING), ("Top up the queue", TOP_UP)):
            if fields := [self[name] for name in names if name in self.fields]:
                yield title, fields

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.source.project.sources.filter(name=name).exclude(pk=self.source.pk).exists():
            raise forms.ValidationError(f"There is a source “{name}” already.")
        return name

    def clean_language(self) -> str:
        typed: str = self.cleaned_data["language"]
        if typed and not primary(typed):
            raise forms.ValidationError(f"“{typed}” is not a language code, such as en or fa.")
        return primary(typed)

    def clean_server(self) -> str:
        address = server_address(self.cleaned_data["server"])
        URLValidator(["http", "https"])(address)
        parts = urlsplit(address)
        if parts.username or parts.password:
            raise forms.ValidationError("Enter the server alone, such as mastodon.social.")
        if parts.scheme == "http" and not config.flag("ALLOW_PRIVATE_SERVERS"):
            raise forms.ValidationError("The address must begin with https.")
        return f"{parts.scheme}://{parts.netloc}"

    def clean_hashtags(self) -> list[str]:
        tags = regex.findall(r"[^\s,،#]+", self.cleaned_data["hashtags"])
        if odd := [tag for tag in tags if not regex.fullmatch(r"[\w·]+", tag)]:
            raise forms.ValidationError(f"“{odd[0]}” cannot be a hashtag.")
        return list(dict.fromkeys(tags))

    def clean(self) -> None:
        if self.errors:
            return
        data, source = self.cleaned_data, self.source
        self.before = (source.options, source.language)
        server = source.options.get("server")
        for name in COLUMNS:
            setattr(source, name, data.get(name, getattr(source, name)))
        source.options = {name: _plain(data[name]) for name in IN_OPTIONS if name in data}
        if source.kind == Source.Kind.X_LOOKUP:
            source.mode = Source.Mode.ONCE
        if data.get("key") or server != source.options.get("server"):  # a token must not follow to another server
            source.sealed_key = seal(data["key"]) if data["key"] else ""
        rule = {name.removeprefix("top_up_"): data[name] for name in TOP_UP[1:]}
        source.top_up = {"arm": data["top_up"], **rule} if data["top_up"] else None
        try:
            self._check(data)
            self._read_targets(data)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def _check(self, data: dict[str, Any]) -> None:
        source, strategy = self.source, data.get("strategy")
        if source.platform in ("x", "youtube") and not source.sealed_key and not admins_key(source.platform):
            name, variable = KEY_NAMES[source.platform], VARIABLES[source.platform]
            raise Refusal(f"{name} missing: enter one, or have an admin set TIEBREAK_{variable}.")
        check_may_spend(source, self.user)
        if source.language and source.detect and source.language not in detectable():
            raise Refusal(f"The detector does not know “{source.language}”. Switch it off to go by the tags alone.")
        if data["top_up"] == "lexicon" and not data["top_up_lexicon"]:
            raise Refusal("Choose the lexicon that the top-up draws by.")
        if strategy == "random" and (not source.language or source.lexicon):
            raise Refusal("The random strategy needs a language, and no lexicon.")
        if strategy == "lexicon" and not source.lexicon:
            raise Refusal("The lexicon strategy needs a lexicon.")
        if strategy and (strategy == "query") != bool(data["query"]):
            raise Refusal("A query and the strategy “query” go together: give both or neither.")
        if "since" in data and data["since"] > min(data["until"] or timezone.now().date(), timezone.now().date()):
            raise Refusal("The first day must not be after the last day, or in the future.")
        if source.kind in LENGTHS:
            smallest = 1 if source.kind in Source.STREAMS else 10
            if data["cap"] < (smallest := smallest * (1 if "-is:retweet" in queries_of(source)[0] else 3)):
                raise Refusal(f"The cap must be at least {smallest}, the most that X's smallest reply can cost.")
        if source.state == Source.State.ACTIVE:
            check_sole_stream(source)

    def _read_targets(self, data: dict[str, Any]) -> None:
        if "videos" in data:
            self.targets = video_ids(data["videos"])
            if not self.targets:
                raise Refusal("Enter at least one video.")
        elif "ids" in data:
            in_file = post_ids_in(data["ids_file"]) if data["ids_file"] else []
            self.targets = list(dict.fromkeys(post_ids(data["ids"]) + in_file))
            if not self.targets and not self.source.pk:
                raise Refusal("Enter the ids to look up, or choose a file of them.")

    def save(self) -> Source:
        source = self.source
        with transaction.atomic():
            origin = {"name": source.name, "platform": source.platform, "strategy": _strategy(source)}
            if source.pk:
                Origin.objects.filter(pk=source.origin_id).update(**origin)
                values = {name: getattr(source, name) for name in (*COLUMNS, "options", "sealed_key", "top_up")}
                if not self.settled and self.before != (source.options, source.language):
                    values["cursor"] = {}
                if source.state == Source.State.ACTIVE:
                    values |= {"revision": F("revision") + 1, "due_at": None}
                Source.objects.filter(pk=source.pk).update(**values)
            else:
                source.origin = Origin.objects.create(project=source.project, **origin)
                source.save()
            if source.kind == Source.Kind.YOUTUBE:
                source.targets.all().delete()  # the list is replaced, so its new rows come in this transaction
                insert_rows(Target, ["key"], zip(self.targets), source_id=source.pk)
        known = set(source.targets.values_list("key", flat=True)) if self.targets else set()
        for keys in batches((key,) for key in self.targets if key not in known):
            with transaction.atomic():
                insert_rows(Target, ["key"], keys, source_id=source.pk)
        return Source.objects.get(pk=source.pk)


def _plain(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else value


def _strategy(source: Source) -> str:
    options = source.options
    if source.lexicon or options.get("hashtags") or options.get("strategy") == "query":
        return Origin.Strategy.KEYWORD
    chosen_by_hand = source.kind in (Source.Kind.YOUTUBE, Source.Kind.X_LOOKUP)
    return Origin.Strategy.UNKNOWN if chosen_by_hand else Origin.Strategy.RANDOM
