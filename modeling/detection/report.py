"""What a detection found, and how right it was where there are labels."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
lazy import numpy as np

from annotation.gold.tables import Table
from annotation.models import Item
from annotation.sampling.estimate import wilson
from collection.models import Post
from collection.sampling.plan import MODEL_ARMS
from collection.text.normalise import text_hash
from modeling.detection.annotators import flagged_items, offensive_labels
from modeling.models import Detection, Flag, StreamSession
from tiebreak.database import among, batches
from tiebreak.projects.audit import record
from tiebreak.wording import counted
lazy from modeling.detection.methods.base import FLAGGED
lazy from modeling.learning.ngrams import Array, positions

MEASURES = ("precision", "recall", "f1")


def describe_detection(detection: Detection) -> dict[str, Any]:
    counts = counted(detection.post_count, "post"), counted(detection.session_count, "session")
    return {
        "id": detection.pk,
        "state": detection.state,
        "error": detection.job.error if detection.job else "",
        "method": detection.method,
        "lexicon": detection.lexicon.name if detection.lexicon else None,
        "source": detection.source.name if detection.source else None,
        "posts": detection.post_count,
        "sessions": detection.session_count,
        "flagged": detection.flag_count,
        "created_at": detection.created_at,
        "summary": f"Flagged {detection.flag_count:,} of {counts[0]} in {counts[1]}.",
    }


def measures(labelled: int, hits: int, flagged: int, offensive: int) -> dict[str, Any]:
    """All four are counts of labelled posts. A figure that is undefined is None."""
    return {
        "labelled": labelled,
        "precision": hits / flagged if flagged else None,
        "recall": hits / offensive if offensive else None,
        "f1": 2 * hits / (flagged + offensive) if flagged + offensive else None,
    }


def evaluate(detection: Detection) -> dict[str, Any]:
    """Each session, all of them together, their mean as the paper takes it, and the flags that went to annotators."""
    labelled, offensive = _fair_labels(detection)
    sessions: list[dict[str, Any]] = []
    totals = np.zeros(4, int)
    for session in _sessions(detection):
        scored = np.frombuffer(session.scored, StreamSession.SCORED)
        places, flagged = positions(labelled, scored["post"]), scored["score"] >= FLAGGED
        said, truth = flagged[places >= 0], offensive[places[places >= 0]]
        counts = [len(said), int((said & truth).sum()), int(said.sum()), int(truth.sum())]
        totals += counts
        row = {"number": session.number, "began_at": session.began_at, "posts": len(scored)}
        sessions.append(row | {"flagged": int(flagged.sum())} | measures(*counts))
    defined = {name: [row[name] for row in sessions if row[name] is not None] for name in MEASURES}
    sent = flagged_items(detection.project).filter(post__in=detection.flags.values("post"))
    gold = sent.filter(is_gold=True)
    return {
        "by_session": sessions,
        "overall": measures(*totals.tolist()) | _intervals(*totals.tolist()[1:]),
        "mean": {name: sum(values) / len(values) if values else None for name, values in defined.items()},
        "sent": {
            "posts": sent.values("post").distinct().count(),
            "labelled": gold.count(),
            "offensive": gold.filter(label__in=offensive_labels(detection.project)).count(),
        },
    }


def _intervals(hits: int, flagged: int, offensive: int) -> dict[str, list[float] | None]:
    """Wilson's, at 95%. F1 is 2J / (1 + J), where J is the share of hits among the flagged or offensive posts."""

    def interval(whole: int) -> list[float] | None:
        return list(wilson(hits / whole, 1 / whole)[1:]) if whole else None

    overlap = interval(flagged + offensive - hits)
    f1 = overlap and [2 * end / (1 + end) for end in overlap]
    return {"precision_interval": interval(flagged), "recall_interval": interval(offensive), "f1_interval": f1}


def _fair_labels(detection: Detection) -> tuple[Array, Array]:
    """Sorted post ids, and which are offensive. A model's picks and the examples would flatter a detector."""
    project, offensive = detection.project, offensive_labels(detection.project)
    examples = set(detection.examples.values_list("key", "text_hash"))
    namesakes = project.posts.filter(key__in=detection.examples.values("key")).values_list("pk", "key", "text")
    given = {pk for pk, key, text in namesakes if (key, text_hash(text)) in examples}
    gold = Item.objects.filter(round__in=list(project.rounds.all()), is_gold=True, post__taken_down_at=None)
    labels = gold.exclude(arm__in=MODEL_ARMS).values_list("post", "label").iterator()
    kinds = [("post", np.int64), ("offensive", bool)]
    rows = np.fromiter(((post, label in offensive) for post, label in labels if post not in given), kinds)
    rows = rows[np.argsort(rows["post"])]
    return rows["post"].copy(), rows["offensive"]


def _sessions(detection: Detection) -> Iterator[StreamSession]:
    for first in range(0, detection.session_count, 200):
        yield from detection.sessions.filter(number__gt=first, number__lte=first + 200).order_by("number")


def score_table(detection: Detection) -> Table:
    """Every post that was judged and is still up, in the order of the stream."""

    def rows() -> Iterator[dict[str, Any]]:
        scores = (
            (post, score, session.number)
            for session in _sessions(detection)
            for post, score in np.frombuffer(session.scored, StreamSession.SCORED).tolist()
        )
        for batch in batches(scores, 5000):
            posts = Post.objects.filter(pk__in=among(row[0] for row in batch), taken_down_at=None)
            keys = dict(posts.values_list("pk", "key"))
            for post, score, number in batch:
                if post in keys:  # rounded down, so that no score passes the threshold by rounding
                    yield {
                        "id": keys[post],
                        "score": int(score * 1e6) / 1e6,
                        "flagged": score >= FLAGGED,
                        "session": number,
                    }

    record(detection.project, "export", f"Exported the scores of {str(detection).lower()}.")
    return Table(("id", "score", "flagged", "session"), rows())


def best_flags(detection: Detection) -> QuerySet[Flag]:
    return detection.flags.filter(post__taken_down_at=None).select_related("post").order_by("-score", "pk")


def in_words(figures: dict[str, Any]) -> list[str]:
    overall, sent, lines = figures["overall"], figures["sent"], []
    if overall["labelled"]:
        values = ("undefined" if overall[name] is None else f"{overall[name]:.3f}" for name in MEASURES)
        lines.append("On {:,} labelled posts: precision {}, recall {}, F1 {}.".format(overall["labelled"], *values))
    if sent["labelled"]:
        lines.append(f"The annotators found {sent['offensive']:,} of {sent['labelled']:,} flagged posts offensive.")
    return lines
