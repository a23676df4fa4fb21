"""The cast that most tests share."""

import io
import json
import random

from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from annotation.models import Item
from annotation.projects import create_project
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue, round_named
from annotation.queue.voting import cast_vote
from annotation.schemes.loading import preset
from collection.models import Origin, Post
from collection.posts import post_rows, store_posts
from collection.records import PostRecord
from tiebreak.projects.models import Member


def command(*words):
    """Run a command in this process, and return its JSON reply. A mistake raises CommandError."""
    out = io.StringIO()
    call_command(*map(str, words), "--json", stdout=out)
    return json.loads(out.getvalue())


class Team:
    def __init__(self, slug="study", scheme="olid", **options):
        self.project = create_project(slug, *preset(scheme), **options)
        self.slug = slug
        self.round = round_named(self.project)
        self.manager = self.join("manager", "manager")
        self.researcher = self.join("researcher", "researcher")
        self.adjudicator = self.join("adjudicator", "adjudicator")
        self.annotators = [self.join(f"annotator{n}") for n in range(3)]
        self._ids = iter(range(10**9))  # unlike `count`, it can be pickled

    def join(self, name, role="annotator"):
        user = User.objects.create(username=name if self.slug == "study" else f"{self.slug}-{name}")
        Member.objects.create(project=self.project, user=user, role=role)
        return user

    def client(self, user):
        client = Client()
        client.force_login(user)
        return client

    def add_posts(self, texts):
        """Add these texts, or that many, to the pool."""
        keys = [f"p{next(self._ids)}" for _ in (range(texts) if isinstance(texts, int) else texts)]
        texts = [f"post number {key}" for key in keys] if isinstance(texts, int) else texts
        origin = Origin.objects.create(project=self.project, name="posts")
        store_posts(origin, post_rows(self.project, map(PostRecord, keys, texts, strict=False)))
        return list(Post.objects.filter(origin=origin).order_by("pk"))

    def queue(self, texts=1, arm="random", round=None):
        """Add posts and queue them. Returns their items."""
        posts = self.add_posts(texts)
        enqueue(round or self.round, [(post.pk, arm) for post in posts], random.Random(posts[0].key))
        return list(Item.objects.filter(post__in=posts).order_by("pk"))

    def vote(self, user, label):
        """Vote on whatever the queue hands this person. Returns the assignment."""
        [assignment] = claim(self.project, user, 1)
        cast_vote(assignment, label)
        return assignment

    def label(self, *labels, text=None, arm="random"):
        """Queue one post, and have the annotators in turn give it these votes. The queue must be empty."""
        [item] = self.queue([text] if text else 1, arm)
        for user, label in zip(self.annotators, labels, strict=False):
            assert self.vote(user, label).item_id == item.pk
        item.refresh_from_db()
        return item
