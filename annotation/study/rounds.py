"""Creating and steering rounds."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Assignment, Item, Round
from annotation.quality.counts import state_counts
from annotation.queue.claiming import release
from annotation.queue.leaving import excuse
from annotation.queue.people import labellers
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can
from tiebreak.projects.models import Project

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,49}")
MOST_VOTES = 99
LARGEST_QUOTA = 10_000_000
PILOT: dict[str, Any] = {"votes_per_item": None, "yields_gold": False}


def who_may_label(project: Project) -> list[User]:
    members = User.objects.filter(memberships__project=project, memberships__role__in=Can.LABEL.value)
    return list(members.order_by("username"))


@transaction.atomic
def create_round(project: Project, name: str, people: Sequence[User] = (), **settings: Any) -> Round:
    """With no people it is open to all. It follows the newest guidelines unless told otherwise."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if not NAME.fullmatch(name):
        raise Refusal(f"“{name}” cannot be a round's name: use up to 50 Latin letters, digits, - and _.")
    if project.rounds.filter(name__iexact=name).exists():
        raise Refusal(f"There is a round “{name}” already.")
    round = Round.objects.create(project=project, name=name, guideline=project.guidelines.latest("number").number)
    return update_round(round, people, **settings)


def update_round(
    round: Round,
    people: Sequence[User] | None = None,
    own_quotas: Mapping[User, int | None] | None = None,
    **settings: Any,
) -> Round:
    """Change what is given. A person's quota of None removes their exception."""
    with transaction.atomic():
        project = Project.objects.select_for_update(no_key=True).get(pk=round.project_id)  # as `enqueue` does
        round = Round.objects.select_for_update(no_key=True).get(pk=round.pk)
        before, earlier_people = _design(round), set(round.people.all())
        if strangers := {*(people or ()), *(own_quotas or ())} - set(who_may_label(project)):
            raise Refusal(f"{strangers.pop().username} is not a member of {project.slug} who may label.")
        for name, value in settings.items():
            setattr(round, name, value)
        quotas = round.own_quotas | {str(user.pk): quota for user, quota in (own_quotas or {}).items()}
        round.own_quotas = {user: quota for user, quota in quotas.items() if quota is not None}
        if people is not None:
            round.open_to_all = not people
            round.people.set(people)
        if round.votes_per_item is None:
            _fix_the_company(round)
        _check(round)
        changed = [what for what, value in _design(round).items() if value != before[what]]
        begun = round.items.exclude(arm="import", state=Item.State.SETTLED).exists()
        if changed and begun:
            raise Refusal(f"“{round.name}” has posts, so {changed[0]} can no longer change. Start a new round.")
        if "whether it yields gold" in changed and round.items.exists():
            raise Refusal(f"“{round.name}” holds imported labels, so it goes on yielding gold.")
        round.save()
        if round.votes_per_item is None:
            _regroup(round, earlier_people, begun)
    if not round.open_to_all:
        release(Assignment.objects.filter(item__round=round).exclude(annotator__user__in=round.people.all()))
    return round


def _fix_the_company(round: Round) -> None:
    """Each post gets a seat for each person, so a newcomer must not take one."""
    if round.open_to_all:
        round.people.set(list(labellers(round)))
    round.open_to_all = round.tie_break = False


def _regroup(round: Round, earlier: set[User], begun: bool) -> None:
    people = set(round.people.all())
    if begun and people - earlier:
        raise Refusal(f"“{round.name}” has posts, so people can leave it but not join it. Start a new round.")
    if len(people) < 2 and not begun:
        raise Refusal("A round in which everyone labels each post needs at least two people. Add members first.")
    for user in earlier - people:
        excuse(round, user)


def _design(round: Round) -> dict[str, Any]:
    """What the outcomes of its items rest on."""
    return {
        "whether it yields gold": round.yields_gold,
        "whether everyone labels each post": round.votes_per_item is None,
        "whether ties are broken": round.tie_break,
    }


def _check(round: Round) -> None:
    quotas = [quota for quota in (round.quota, *round.own_quotas.values()) if quota is not None]
    if not all(0 <= quota <= LARGEST_QUOTA for quota in quotas):
        raise Refusal(f"A quota is a number from 0 to {LARGEST_QUOTA:,}.")
    if round.votes_per_item is None:
        if quotas:
            raise Refusal("Everyone labels each post of this round, so it cannot have quotas.")
    elif not 1 <= round.votes_per_item <= MOST_VOTES:
        raise Refusal(f"A post gets from 1 to {MOST_VOTES} votes.")
    if round.guideline not in round.project.guidelines.values_list("number", flat=True):
        raise Refusal(f"There is no version {round.guideline} of the guidelines.")


def describe_round(round: Round) -> dict[str, Any]:
    settings = ("name", "votes_per_item", "tie_break", "yields_gold", "guideline", "paused", "finish_only", "quota")
    states = dict(state_counts(round))
    excepted = User.objects.filter(pk__in=round.own_quotas)
    return {name: getattr(round, name) for name in settings} | {
        "people": None if round.open_to_all else sorted(round.people.values_list("username", flat=True)),
        "own_quotas": {user.username: round.own_quotas[str(user.pk)] for user in excepted},
        "items": sum(states.values()),
        "finished": states.get(Item.State.SETTLED, 0) + states.get(Item.State.UNUSABLE, 0),
        "states": states,
    }
