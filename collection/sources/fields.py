"""The settings that a source can have. The page's form and the command's options are both built from these."""

from django import forms

from collection.models import Source

LINES = {"rows": 4, "spellcheck": "false"}
BIGGEST = 10**9


def _day(label: str, required: bool) -> forms.Field:
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(
        label=label, required=required, widget=widget, input_formats=["%Y-%m-%d"], help_text="In UTC."
    )


def all_fields() -> dict[str, forms.Field]:
    strategies = [
        ("random", "Random: the language's commonest words"),
        ("lexicon", "Lexicon: the terms of the lexicon below"),
        ("query", "A query of my own"),
    ]
    arms = [("random", "At random"), ("lexicon", "By a lexicon"), ("model", "Most likely offensive, by a model")]
    return {
        "name": forms.CharField(max_length=80),
        "key": forms.RegexField(
            r"^[!-~]+$",
            strip=True,
            required=False,
            max_length=2000,
            widget=forms.PasswordInput({"autocomplete": "new-password"}),
            error_messages={"invalid": "A key has no spaces or accents. Paste the key alone."},
        ),
        "server": forms.CharField(max_length=200, help_text="Such as mastodon.social."),
        "hashtags": forms.CharField(
            required=False, max_length=2000, help_text="With none, the public timeline is read."
        ),
        "local": forms.BooleanField(required=False, label="Only the server's own members"),
        "history": forms.IntegerField(
            label="Earlier posts", min_value=0, max_value=BIGGEST, initial=1000, help_text="How far back to begin."
        ),
        "videos": forms.CharField(widget=forms.Textarea(LINES), help_text="Addresses or ids, one on each line."),
        "ids": forms.CharField(
            label="Post ids",
            required=False,
            widget=forms.Textarea(LINES),
            help_text="Ids or addresses, one on each line.",
        ),
        "ids_file": forms.FileField(
            label="Or a file of them",
            required=False,
            help_text="Any table with a column tweet_id or id, or a plain list.",
        ),
        "strategy": forms.ChoiceField(choices=strategies, initial="random", widget=forms.RadioSelect),
        "words": forms.CharField(
            label="Common words",
            required=False,
            max_length=1000,
            help_text="For Random, in place of the built-in list.",
        ),
        "query": forms.CharField(
            required=False,
            max_length=4096,
            widget=forms.TextInput({"placeholder": "(tea OR coffee) lang:en -is:retweet"}),
            help_text="In X's syntax. Add -is:retweet, or each post may cost three.",
        ),
        "sample": forms.IntegerField(
            label="Percent that X sends",
            min_value=1,
            max_value=100,
            initial=100,
            help_text="Thins the ready strategies before you pay, so that the cap spreads over more days.",
        ),
        "since": _day("First day", required=True),
        "until": _day("Last day", required=False),
        "language": forms.CharField(
            required=False, max_length=12, help_text="A code such as fa. With none, all are kept."
        ),
        "detect": forms.BooleanField(
            label="Confirm the language with a detector",
            required=False,
            initial=True,
            help_text="It tells Persian from Urdu and Arabic. Switch it off for code-mixed text.",
        ),
        "lexicon": forms.ChoiceField(required=False, help_text="Keep only posts that hold one of its terms."),
        "percent": forms.FloatField(
            label="Random share to keep, in percent", min_value=0.001, max_value=100, initial=100
        ),
        "cap": forms.IntegerField(required=False, min_value=1, max_value=BIGGEST, help_text="Stop at this many posts."),
        "mode": forms.ChoiceField(label="Run", choices=Source.Mode.choices, widget=forms.RadioSelect),
        "every": forms.IntegerField(label="Minutes between runs", min_value=1, max_value=10**6, initial=60),
        "listen": forms.FloatField(label="Minutes to listen in a run", min_value=0.01, max_value=10**6, initial=10),
        "top_up": forms.ChoiceField(label="Draw new posts", required=False, choices=[("", "Never"), *arms]),
        "top_up_lexicon": forms.ChoiceField(label="Lexicon to draw by", required=False),
        "top_up_size": forms.IntegerField(label="Posts in each draw", min_value=1, max_value=100_000, initial=200),
        "top_up_below": forms.IntegerField(
            label="When fewer open items are left than", min_value=1, max_value=100_000, initial=100
        ),
    }


X_QUERY = ("key", "strategy", "words", "query")
OWN = {
    "bluesky": (),
    "mastodon": ("server", "hashtags", "local", "history", "key"),
    "youtube": ("key", "videos"),
    "x-search": X_QUERY,
    "x-archive": (*X_QUERY, "since", "until"),
    "x-stream": (*X_QUERY, "sample"),
    "x-sample": ("key",),
    "x-lookup": ("key", "ids", "ids_file"),
}
FILTERS = ("language", "detect", "lexicon", "percent")
TIMING = ("cap", "mode", "every", "listen")
TOP_UP = ("top_up", "top_up_lexicon", "top_up_size", "top_up_below")

IN_OPTIONS = ("server", "hashtags", "local", "history", "strategy", "words", "query", "sample", "since", "until")
# An origin records one way of choosing posts, so these are fixed once it has any.
SELECTION = (*(name for name in IN_OPTIONS if name != "history"), *FILTERS)
