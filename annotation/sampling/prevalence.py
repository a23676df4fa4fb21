"""How much of the whole pool is offensive, or why the draws so far cannot say."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Count

from annotation.kept import Kept, afresh
from annotation.models import Item
from annotation.sampling.estimate import Draw, Unit, estimate
from annotation.schemes.loading import scheme_of
from annotation.tallies import votes_in
from collection.models import Origin, Sample
from collection.sampling.plan import DETECTION
from tiebreak.projects.models import Project

FEWEST = 30  # answered posts, for a draw to count
MOST_UNSEEN = 0.01  # of the pool: earlier arms that have no answers yet


@dataclass(frozen=True)
class Prevalence:
    declined: str = ""  # the reason, if there is no estimate
    share: float | None = None
    low: float | None = None
    high: float | None = None
    pool: int = 0  # the posts that it speaks of
    labelled: int = 0  # of the random draws
    tied: int = 0
    keyword_posts: int = 0
    pool_has_grown: bool = False

    @property
    def percents(self) -> list[str]:
        return [f"{value:.1%}" for value in (self.share, self.low, self.high) if value is not None]


class Answered(NamedTuple):
    post: int
    item: int
    offensive: float | None  # None: unusable, or outside the pool that is estimated
    sample: int | None
    arm: str | None
    probability: float | None
    size: int | None


def prevalence(project: Project) -> Prevalence:
    estimate: Prevalence = find_prevalence(project, afresh).figures
    return estimate


def find_prevalence(project: Project, get: Callable[..., Kept]) -> Kept:
    """With no sound draw there is nothing to read, however large the project."""
    sound = any(not _flaw(sample) for sample in project.samples.filter(state=Sample.State.DRAWN))
    found = (get if sound else afresh)(_figures, project)
    return found._replace(figures=found.figures and Prevalence(**found.figures))


def _figures(project: Project) -> dict[str, Any]:
    return asdict(_work_out(project))


def _random_arm(sample: Sample) -> tuple[str, dict[str, Any]]:
    arms = sample.design.get("arms", {})
    return next(((name, arms[name]) for name in ("random", "all") if arms.get(name, {}).get("drawn")), ("", {}))


def _flaw(sample: Sample) -> str:
    name, arm = _random_arm(sample)
    if not name:
        return "It takes a random draw: a lexicon's or a model's picks, and imported labels, do not stand for the pool."
    if sample.design["keyword_posts"] == sample.design["pool"]:
        return "All posts were collected by keyword, so they are no random pool, whatever is drawn from them."
    if arm["filtered"]:
        return "The random draw was filtered, so part of the pool could not be drawn. Draw once without filters."
    if arm.get("capped"):
        return "The cap per author leaves each post's chance unknown. Draw once without it."
    return ""


def _work_out(project: Project) -> Prevalence:
    samples = list(project.samples.filter(state=Sample.State.DRAWN).order_by("pk"))
    sound = [sample for sample in samples if not _flaw(sample)]
    if not sound:
        tried = [sample for sample in samples if _random_arm(sample)[0]]
        return Prevalence(_flaw(tried[-1] if tried else Sample()))
    posts = _answered(project)
    answers = Counter((post.sample, post.arm) for post in posts)
    sizes = {(s.pk, name): arm["drawn"] for s in samples for name, arm in s.design.get("arms", {}).items()}

    # Small draws count together, so that a rule which draws a few posts a day leads to an estimate too.
    used, draws, labelled, census = [], [], 0, False
    for sample in sound:
        name, arm = _random_arm(sample)
        count = answers[sample.pk, name]
        if count >= FEWEST or 2 * count >= arm["drawn"]:
            used.append(sample)
            share, left = count / arm["drawn"], arm["posts"] - count
            draws.append(
                Draw(count / max(left, 1e-6), share, arm["taken_before"], arm["squared_weights"], name == "all")
            )
            labelled, census = labelled + count, count == arm.get("groups", arm["posts"])
    if labelled < FEWEST and not census:
        so_far = sum(answers[sample.pk, _random_arm(sample)[0]] for sample in sound)
        return Prevalence(f"It takes {FEWEST} labelled posts from a random draw. So far there are {so_far}.")

    latest = used[-1]
    pool = latest.design["pool"] - latest.design["keyword_posts"]
    flagged = _flagged_before(latest)
    posts = [
        post._replace(sample=0, arm=DETECTION, size=flagged[post.post]) if post.post in flagged else post
        for post in posts
    ]
    sizes[0, DETECTION], answers[0, DETECTION] = len(flagged), sum(post.post in flagged for post in posts)
    units = _units(posts, used, {arm: answers[arm] / size for arm, size in sizes.items() if size})
    unseen = sum(size for arm, size in sizes.items() if arm[0] < latest.pk and not answers[arm])
    if unseen > MOST_UNSEEN * pool:
        return Prevalence(f"{unseen:,} posts were queued before the random draw, and none of them is labelled yet.")
    if not any(unit.probability for unit in units):
        return Prevalence("None of the randomly drawn posts was usable.")
    return Prevalence(
        "",
        *estimate(draws, units),
        pool=pool,
        labelled=sum(count for unit, count in units.items() if unit.probability),
        tied=sum(count for unit, count in units.items() if unit.probability and 0 < unit.offensive < 1),
        keyword_posts=latest.design["keyword_posts"],
        pool_has_grown=project.posts.filter(pk__gt=latest.last_post).exists(),
    )


def _flagged_before(sample: Sample) -> dict[int, int]:
    """The posts that detections put out of this draw's reach, with the sizes of their groups. They count as an arm."""
    project = sample.project
    items = Item.objects.filter(round__in=project.rounds.all(), arm=DETECTION, pk__lte=sample.last_item)
    posts = project.posts.filter(pk__lte=sample.last_post).exclude(origin__strategy=Origin.Strategy.KEYWORD)
    flagged = posts.filter(pk__in=items.values("post"), pick=None)
    if not (groups := dict(flagged.values_list("pk", "group"))):
        return {}
    sizes = dict(posts.filter(group__in=flagged.values("group")).values_list("group").annotate(Count("pk")))
    return {post: sizes[group] for post, group in groups.items()}


def _units(posts: list[Answered], used: list[Sample], answered: dict[Any, float]) -> Counter[Unit]:
    ids, last_posts, last_items = zip(*((s.pk, s.last_post, s.last_item) for s in used), strict=True)
    random_arms = {(sample.pk, _random_arm(sample)[0]) for sample in used}
    units: Counter[Unit] = Counter()
    for post in posts:
        arm = post.sample, post.arm
        known = bisect_right(ids, post.sample) if post.sample else bisect_left(last_items, post.item)
        probability = post.probability if arm in random_arms else None
        if post.offensive is not None and (probability or known < len(used)):
            arrived = bisect_left(last_posts, post.post)
            units[Unit(post.offensive, post.size or 1, answered.get(arm, 1), probability, arrived, known)] += 1
    return units


def _answered(project: Project) -> list[Answered]:
    """Items whose first votes are in. Leaving out those that wait for a tie-break would bias the share."""
    scheme = scheme_of(project)
    keyword_origins = set(project.origins.filter(strategy=Origin.Strategy.KEYWORD).values_list("pk", flat=True))

    @cache
    def offensive(label: str, first_votes: str) -> float | None:
        labels = [label] if label else [vote for _, vote in votes_in(first_votes)]
        flags = [scheme.is_offensive(path) for path in labels if path in scheme.answers]
        return sum(flags) / len(flags) if flags else None

    states = [state for state in Item.State.values if state != Item.State.OPEN]
    items = Item.objects.filter(round__in=list(project.rounds.all()), state__in=states).order_by("pk")
    picked = (f"post__pick__{name}" for name in ("sample", "arm", "probability", "group_size"))
    rows = items.values_list("post", "pk", "is_gold", "label", "first_votes", "post__origin", *picked)
    posts: dict[int, Answered] = {}
    for post, item, is_gold, label, first_votes, origin, *pick in rows:
        if is_gold or post not in posts:
            share = None if origin in keyword_origins else offensive(label, first_votes)
            posts[post] = Answered(post, posts[post].item if post in posts else item, share, *pick)
    return list(posts.values())
