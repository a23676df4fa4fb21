"""Rounds, and the practice and control posts."""

from dataclasses import asdict

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.models import Item, Round
from annotation.queue.people import annotator_for
from annotation.queue.resolution import SETTLED_BY
from annotation.study import checks, rounds
from annotation.study.pilots import disagreements, open_for_discussion
from annotation.study.rounds import PILOT, describe_round
from annotation.study.sending import Filter, matching
from tiebreak.api.fields import Switch, choice, like_options, text, texts, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Rounds")
SETTINGS: Json = {
    "people": texts("Usernames. With none, all who label.", required=False),
    "votes_per_item": whole(required=False, help_text="For posts queued from now on."),
    "tie_break": Switch(required=False),
    "guideline": whole(required=False),
    "paused": Switch(required=False),
    "finish_only": Switch(required=False, help_text="Hand out only posts that have a vote."),
    "quota": whole(required=False, allow_null=True, help_text="The most posts that one person labels."),
    "own_quotas": serializers.DictField(child=whole(allow_null=True), required=False, help_text="By username."),
}
NEW = {"name": text(), "pilot": Switch(default=False, help_text="Everyone labels each post; no gold."), **SETTINGS}
ROUND: Json = {"name": str, "votes_per_item": int | None, "tie_break": bool, "yields_gold": bool, "guideline": int}
ROUND |= {"paused": bool, "finish_only": bool, "quota": int | None, "people": list[str] | None, "items": int}
ROUND |= {"own_quotas": dict[str, int], "finished": int, "states": dict[str, int]}
FILTER = like_options(Filter) | {"settled_by": choice(SETTLED_BY, required=False)}
DISCUSS = {
    "after": whole(default=0, help_text="Pass over the topics up to this id."),
    "limit": whole(1, 200, default=50),
}
OPINION = {"annotator": str, "kind": str, "label": str | None, "note": str, "reason": str}
TOPIC = {"id": int, "post": {"id": str, "text": str}, "votes": [OPINION]}
CHECKS = {"on": bool, "percent": int, "people": [{"annotator": str, "right": int, "answered": int, "practice": str}]}
CHECK = {"id": str, "text": str, "label": str, "explanation": str}
NEW_CHECKS = {
    "ids": texts("Posts to add, or whose answer to change.", default=list),
    "label": text("Default: each post's gold label.", default=""),
    "explanation": text("Shown after a practice answer.", default="", max_length=2000),
    "draw": whole(default=0, help_text="Or draw this many gold posts at random."),
}


def _round(call: Call, name: str) -> Round:
    return get_object_or_404(call.project.rounds, name=name)


def _settings(call: Call) -> Json:
    asked, members = call.asked, {user.username: user for user in rounds.who_may_label(call.project)}
    if strangers := {*asked.get("people", ()), *asked.get("own_quotas", ())} - members.keys():
        raise Refusal(f"{min(strangers)} is not a member of {call.project.slug} who may label.")
    if "people" in asked:
        asked["people"] = [members[name] for name in asked["people"]]
    return asked | {"own_quotas": {members[name]: most for name, most in asked.get("own_quotas", {}).items()}}


@routes.get("rounds/", Can.MANAGE, PAGING, page_of(ROUND))
def list_rounds(call: Call) -> Json:
    """List the rounds, with their progress."""
    return call.page(call.project.rounds.all(), describe_round)


@routes.post("rounds/", Can.MANAGE, NEW, ROUND, 201)
def create_round(call: Call) -> Json:
    """Create a round. Fill it with a sample, or send posts to it."""
    design = PILOT if call.asked.pop("pilot") else {}
    return describe_round(rounds.create_round(call.project, **design | _settings(call)))


@routes.get("rounds/<name>/", Can.MANAGE, gives=ROUND)
def read_round(call: Call, name: str) -> Json:
    """A round's settings and progress."""
    return describe_round(_round(call, name))


@routes.patch("rounds/<name>/", Can.MANAGE, SETTINGS, ROUND)
def change_round(call: Call, name: str) -> Json:
    """Change some of a round's settings."""
    return describe_round(rounds.update_round(_round(call, name), **_settings(call)))


@routes.get("rounds/<name>/send/", Can.MANAGE, FILTER, {"matching": int})
def count_posts_to_send(call: Call, name: str) -> Json:
    """Count the finished posts that a filter would send to this round."""
    return {"matching": matching(_round(call, name), Filter(**call.asked)).count()}


@routes.post("rounds/<name>/send/", Can.MANAGE, FILTER, JOB)
def send_posts(call: Call, name: str) -> Job:
    """Send them to it, to be labelled again."""
    matching(_round(call, name), wanted := Filter(**call.asked))  # refuses a bad filter now, not in the job
    return call.start("send-to-round", {"round": name, "filter": asdict(wanted)})


@routes.post("rounds/<name>/discussion/", Can.MANAGE, DISCUSS, {"topics": [TOPIC]})
def discuss(call: Call, name: str) -> Json:
    """Open the posts on which first votes differ, with who said what.

    The votes and skips on them lock, so that talking cannot raise the agreement.
    """
    reader = annotator_for(call.project, call.user)
    items = disagreements(_round(call, name), reader).filter(pk__gt=call.asked["after"]).order_by("pk")
    topics = open_for_discussion(list(items.values_list("pk", flat=True)[: call.asked["limit"]]), reader)
    return {"topics": list(map(_topic, topics))}


def _topic(topic: Json) -> Json:
    item, opinions = topic["item"], (opinion for _, camp in topic["camps"] for opinion in camp)
    votes = [{key: opinion["name" if key == "annotator" else key] for key in OPINION} for opinion in opinions]
    return {"id": item.pk, "post": {"id": item.post.key, "text": item.post.text}, "votes": votes}


def _checks(call: Call, kind: str) -> Round:
    if kind not in checks.USUAL_PERCENT:
        raise Http404(f"The kinds are: {', '.join(checks.USUAL_PERCENT)}.")
    return checks.check_round(call.project, kind)


@routes.get("checks/<kind>/", Can.MANAGE, gives=CHECKS)
def read_checks(call: Call, kind: str) -> Json:
    """Whether `practice` or `control` posts are in use, and each person's score."""
    round = _checks(call, kind)
    people = [
        {"annotator": person.name, "practice": person.practice, **score._asdict()}
        for person, score in checks.scores_of_people(round)
    ]
    return {"on": not round.paused, "percent": round.percent, "people": people}


@routes.put("checks/<kind>/", Can.MANAGE, {"on": Switch(), "percent": whole(required=False)}, CHECKS)
def switch_checks(call: Call, kind: str) -> Json:
    """Switch them on or off. `percent` is the pass mark, or the share of control posts."""
    checks.switch(_checks(call, kind), **call.asked)
    return dict(read_checks(call, kind))


def _check(item: Item) -> Json:
    known = item.known
    return {"id": item.post.key, "text": item.post.text, "label": known.label, "explanation": known.explanation}


@routes.get("checks/<kind>/posts/", Can.MANAGE, PAGING, page_of(CHECK))
def list_checks(call: Call, kind: str) -> Json:
    """List the practice or control posts."""
    return call.page(checks.checks_in(_checks(call, kind)), _check)


@routes.post("checks/<kind>/posts/", Can.MANAGE, NEW_CHECKS, {"added": int})
def add_checks(call: Call, kind: str) -> Json:
    """Add practice or control posts."""
    round, asked = _checks(call, kind), call.asked
    if bool(asked["ids"]) == bool(asked["draw"]):
        raise Refusal("Give either `ids` or `draw`.")
    if asked["draw"]:
        return {"added": checks.draw_checks(round, asked["draw"])}
    return {"added": checks.add_checks(round, asked["ids"], asked["label"], asked["explanation"])}


@routes.delete("checks/<kind>/posts/", Can.MANAGE, {"id": text()})
def remove_check(call: Call, kind: str) -> None:
    """Remove a practice or control post."""
    checks.remove_check(_checks(call, kind), call.asked["id"])


@routes.put("practice/", Can.MANAGE, {"username": text(), "passed": Switch()})
def decide_practice(call: Call) -> None:
    """Let someone in without practice, or have them practise again."""
    member = get_object_or_404(call.project.members, user__username=call.asked["username"])
    (checks.admit if call.asked["passed"] else checks.practise_again)(annotator_for(call.project, member.user))


urlpatterns = routes.patterns()
