"""A sample in figures and in words."""

from typing import Any

from collection.models import Sample
from tiebreak.wording import counted

ARMS = {"all": "", "random": "at random", "lexicon": "by the lexicon", "model": "by the model"}


def arms_of(sample: Sample) -> dict[str, dict[str, Any]]:
    arms = sample.design.get("arms", {})
    return {name: arms[name] for name in ARMS if name in arms}  # PostgreSQL does not keep the order of keys


def notes_on(sample: Sample) -> list[str]:
    if sample.state == Sample.State.STOPPED:
        return ["The draw was stopped. Only the posts that annotators had already been handed were kept."]
    notes = []
    for name, arm in arms_of(sample).items():
        if arm["drawn"] < arm.get("wanted", 0):
            cause = "the caps allow" if arm["drawn"] < arm["groups"] else "the pool had"
            kind = "matching " * (name == "lexicon") + "post" + "s" * (arm["drawn"] != 1)
            notes.append(
                f"You asked for {arm['wanted']:,} {ARMS[name]}, but {cause} only {arm['drawn']:,} {kind}, "
                "counting copies once and leaving out those that are queued or labelled."
            )
        if arm.get("blind"):
            notes.append(
                "The model had nothing to go by, so its picks are random. Add a lexicon, give examples, or label on."
            )
        elif arm.get("of_aim") == 0:
            notes.append(f"No training post is labelled {arm['aim']} yet, so the model looked for any offensive ones.")
        if left_out := arm.get("keyword_posts_left_out"):
            notes.append(f"The random arm left out {left_out:,} posts that were collected by keyword.")
    if again := sample.design.get("queued_again"):
        notes.append(f"{again:,} of them had been drawn for another round.")
    return notes


def describe_sample(sample: Sample) -> dict[str, Any]:
    arms, round, notes = arms_of(sample), sample.design["plan"]["round"], notes_on(sample)
    queued = sum(arm["drawn"] for arm in arms.values()) + sample.design.get("queued_again", 0)
    if not sample.design["pool"]:
        summary, notes = "The pool is empty. Import some posts first.", []
    elif not queued:
        summary = "Queued nothing: no post is left that fits, and is neither queued nor labelled."
    else:
        parts = " and ".join(f"{arm['drawn']:,} {ARMS[name]}" for name, arm in arms.items() if name != "all")
        summary = f"Queued {counted(queued, 'post')} in “{round}”"
        summary += f": {parts}, with seed {sample.seed}." if parts else "."
    record = {"id": sample.pk, "seed": sample.seed, "round": round, "queued": queued, "arms": arms, "notes": notes}
    return record | {"summary": " ".join([summary, *notes] if queued else [summary])}
