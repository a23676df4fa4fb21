"""Votes, and what a manager does about single posts and people."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef

from annotation.forms import WithdrawalForm
from annotation.importing.people import check_identity, describe_stranger, strangers
from annotation.models import Assignment, Item, Vote
from annotation.quality.agreement import names_in
from annotation.queue.enqueue import round_named
from annotation.study import review
from annotation.study.withdrawal import Withdrawal, annotator_named, preview, withdrawal_of
from tiebreak.api.fields import choice, like_form, text
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Votes")
FILTERS = {"round": text(required=False), "post": text("A post's id.", required=False)}
VOTE: Json = {"id": int, "post": str, "round": str, "annotator": str, "label": str, "kind": str}
VOTE |= {"guideline": int | None, "suggestion": str | None, "seconds": float | None, "created_at": datetime}
WHOSE = {
    "annotator": text("A username, an imported annotator's name, or a pseudonym."),
    "round": text(default=""),
    **like_form(WithdrawalForm.base_fields, "since", "until"),
}
AT_STAKE = {"votes": int, "gold_at_stake": int, "rulings_kept": int}
FLAG = {"post": str, "text": str, "annotator": str, "note": str}
DECISION = {"post": text("Its id."), "decision": choice(["adjudicate", "close", "keep"])}


@routes.get("votes/", Can.READ, FILTERS | PAGING, page_of(VOTE))
def list_votes(call: Call) -> Json:
    """List the standing votes, oldest first, under the annotators' pseudonyms.

    A changed vote comes again, under a new id.
    """
    project, asked = call.project, call.asked
    rounds = [round_named(project, asked["round"])] if "round" in asked else list(project.rounds.all())
    items = Item.objects.filter(round__in=rounds).exclude(post__origin__pending=True)
    if "post" in asked:
        votes = Vote.objects.filter(item__in=items.filter(post__in=project.posts.filter(key=asked["post"])))
    else:  # a join would let the database start from the items, and sort all their votes for each page
        votes = Vote.objects.filter(Exists(items.filter(pk=OuterRef("item"))))
    people, names = names_in(project, named=False), {round.pk: round.name for round in rounds}

    def describe(row: tuple[Any, ...]) -> Json:
        vote = dict(zip(VOTE, row, strict=True))
        unset = {name: vote[name] or None for name in ("guideline", "suggestion")}
        return vote | unset | {"round": names[vote["round"]], "annotator": people[vote["annotator"]]}

    columns = ("pk", "item__post__key", "item__round", *list(VOTE)[3:])
    return call.page(votes.filter(standing=True).values_list(*columns, named=True), describe)


def _withdrawal(call: Call) -> Withdrawal:
    return withdrawal_of(annotator_named(call.project, call.asked.pop("annotator")), **call.asked)


@routes.get("withdrawals/", Can.MANAGE, WHOSE, AT_STAKE)
def preview_withdrawal(call: Call) -> Json:
    """What withdrawing one person's votes would change."""
    return preview(call.project, _withdrawal(call))


@routes.post("withdrawals/", Can.MANAGE, WHOSE, JOB)
def withdraw_votes(call: Call) -> Job:
    """Withdraw them, and queue their posts again. This cannot be undone."""
    withdrawal = _withdrawal(call)
    withdrawal.votes(call.project)  # refuses a bad round or period now, not in the job
    return call.start("withdraw-votes", asdict(withdrawal))


@routes.get("imported-annotators/", Can.MANAGE, PAGING, page_of({"name": str, "pseudonym": str, "votes": int}))
def list_imported_annotators(call: Call) -> Json:
    """List the annotators who are known only from an import."""
    return call.page(strangers(call.project), describe_stranger)


@routes.post("imported-annotators/", Can.MANAGE, {"name": text(), "username": text()}, JOB)
def identify_annotator(call: Call) -> Job:
    """Say which member an imported annotator is, so that they never break their own tie."""
    return call.start("identify", check_identity(call.project, **call.asked))


def _flag(flag: Assignment) -> Json:
    post = flag.item.post
    return {"post": post.key, "text": post.text, "annotator": flag.annotator.name, "note": flag.note}


@routes.get("flags/", Can.MANAGE, PAGING, page_of(FLAG))
def list_flags(call: Call) -> Json:
    """List the annotators' flags that no manager has dealt with."""
    return call.page(review.unread_flags(call.project).select_related("item__post", "annotator"), _flag)


@routes.post("decisions/", Can.MANAGE, DECISION)
def decide_on_post(call: Call) -> None:
    """Send a post to an adjudicator, close it as unusable, or keep it as it is. Its flags then count as read."""
    flags = review.unread_flags(call.project).filter(item__post__key=call.asked["post"])
    if (decision := call.asked["decision"]) != "keep":
        act = review.send_for_review if decision == "adjudicate" else review.close_as_unusable
        act(review.deciding_item(call.project, call.asked["post"]))
    flags.update(note_read=True)


urlpatterns = routes.patterns()
