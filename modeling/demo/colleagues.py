"""Simulated annotators. They know each post's label, and now and then give another."""

import random

from django.contrib.auth.models import User

from annotation.queue import lanes
from annotation.queue.claiming import claim
from annotation.queue.enqueue import round_named
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote, skip
from annotation.schemes.loading import scheme_of
from modeling.demo.posts import demo_posts
from tiebreak.projects.models import Project

SLUG = "demo"
COLLEAGUES = ("simulated-1", "simulated-2", "simulated-3")
SLIP_RATE = 0.04
TARGET_GUESS_RATE = 0.35  # people differ most on the deepest question


def answer_one(project: Project, colleague: User) -> bool:
    """Label the next item in the colleague's queue. Returns whether there was one."""
    for assignment in claim(project, colleague, 1):
        post, scheme = demo_posts().get(assignment.item.post.key), scheme_of(project)
        if post is None or post.label not in scheme.leaves:
            skip(assignment, "A simulated colleague knows only the demo's own posts and scheme.")
            return True
        chance = random.Random(f"{colleague.username} {post.id}")
        label = post.label
        if chance.random() < SLIP_RATE:
            label = chance.choice(scheme.leaves)
        elif label in (deepest := scheme.paths_at(len(scheme.levels) - 1)) and chance.random() < TARGET_GUESS_RATE:
            label = chance.choice(deepest)
        cast_vote(assignment, label, seconds=chance.uniform(3, 9))
        return True
    return False


def work_through(project: Project) -> None:
    """The colleagues take turns, in no fixed order, until the queue is empty."""
    colleagues, chance = list(User.objects.filter(username__in=COLLEAGUES).order_by("username")), random.Random(0)
    while any(answer_one(project, colleague) for colleague in chance.sample(colleagues, len(colleagues))):
        pass


def follow_the_visitor(project: Project) -> None:
    """Give second votes and tie-breaks, but start no post: the fresh ones are the visitor's."""
    round = round_named(project)
    for colleague in User.objects.filter(username__in=COLLEAGUES, memberships__project=project).order_by("?"):
        waiting = lanes.open_lanes(round.pk, annotator_for(project, colleague).pk)
        if any(lane[0] in (lanes.TIE_BREAK, lanes.HAS_VOTE) for lane in waiting):
            answer_one(project, colleague)
