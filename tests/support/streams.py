"""A made-up stream in which a few words give the offensive posts away."""

import random

from collection.models import Origin, Source
from collection.posts import post_rows, store_posts
from collection.records import PostRecord

PLAIN = [first + second + third for first in "bkmnrt" for second in ("al", "or", "ix", "en", "up") for third in "aeiou"]
RUDE = ("clown", "dimwit", "muppet")


def sentence(lots, *words):
    return " ".join([*lots.sample(PLAIN, 2), *words, *lots.sample(PLAIN, 2)])


def stream(count, seed=0, rude=RUDE, every=25):
    """Texts, and whether each is offensive."""
    lots = random.Random(seed)
    truth = [number % every == every - 1 for number in range(count)]
    return [sentence(lots, *[lots.choice(rude)] * offensive) for offensive in truth], truth


def examples(count=30):
    return stream(count, seed=99, every=1)[0]


def live_source(project, name="feed"):
    origin = Origin.objects.create(project=project, name=name, platform="bluesky")
    return Source.objects.create(project=project, origin=origin, name=name, kind="bluesky", state="active")


def arrive(source, texts, times=None):
    first = source.origin.posts.count()
    records = [
        PostRecord(f"{source.name}{first + n}", text, posted_at=times and times[n]) for n, text in enumerate(texts)
    ]
    store_posts(source.origin, post_rows(source.project, records))
