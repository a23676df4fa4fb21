"""Feeding posts to a detector, and storing what it says together with its state."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone
from threadpoolctl import threadpool_limits

from collection.lexicons.terms import active_terms
from collection.models import Post, Source
from collection.scanning import scan
from modeling.detection.annotators import feedback
from modeling.detection.examples import LONGEST, require_enough
from modeling.detection.methods.base import FLAGGED, Detector, Posts
from modeling.detection.methods.catalogue import DETECTORS
from modeling.detection.methods.sessions import cut
from modeling.learning.ngrams import Array
from modeling.models import Detection, Flag, StreamSession
from tiebreak.database import among, batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.progress import Progress

TURN = 20_000  # posts that are held, judged and stored at a time
LONGEST_HOLD = timedelta(hours=1)  # of a slow source's unfinished session


def judge_pool(detection: Detection, progress: Progress) -> None:
    """In the order of time, and then those without one as they arrived. After a kill it goes on where it was."""
    pool = Post.objects.pool(detection.project).filter(pk__lte=detection.last_post)
    progress.step("Cutting sessions", pool.count())
    ids, times = _timeline(scan(pool, "posted_at", progress=progress))
    judged = np.frombuffer(b"".join(detection.sessions.values_list("scored", flat=True)), StreamSession.SCORED)
    left = np.flatnonzero(~np.isin(ids, judged["post"]))
    order = left[np.argsort(times[left], kind="stable")]
    ids, times = ids[order], times[order]
    progress.step("Judging sessions", len(ids))
    detector = _detector(detection)
    turn: list[slice] = []
    for session in cut(times, 60 * detection.minutes, detection.size, whole=True):
        turn.append(session)
        if session.stop - turn[0].start >= TURN or session.stop == len(ids):
            _judge(detection, detector, ids, times, turn)
            progress.advance(session.stop - turn[0].start)
            turn = []
    Detection.objects.filter(pk=detection.pk).update(memory=b"")


def take_turn(detection: Detection, progress: Progress) -> bool:
    """Judge the source's finished sessions, in the order of arrival. Returns whether more are waiting."""
    if not (source := detection.source):
        return False
    new = Post.objects.filter(origin=source.origin_id, pk__gt=detection.last_post, taken_down_at=None)
    ids, times = _timeline(iter([list(new.order_by("pk").values_list("pk", "posted_at")[:TURN])]))
    more = len(ids) == TURN
    quiet = source.state != Source.State.ACTIVE or timezone.now() - detection.judged_at > LONGEST_HOLD
    if sessions := list(cut(times, 60 * detection.minutes, detection.size, whole=quiet and not more)):
        progress.step("Judging sessions")
        detection.last_post = int(ids[sessions[-1].stop - 1])
        _judge(detection, _detector(detection), ids, times, sessions)
    return more


def _timeline(pages: Iterator[list[tuple[Any, ...]]]) -> tuple[Array, Array]:
    """Ids, and times in seconds or NaN."""
    kinds = [("id", np.int64), ("time", float)]
    parts = [np.array([(pk, at.timestamp() if at else np.nan) for pk, at in rows], kinds) for rows in pages]
    whole = np.concatenate([np.zeros(0, kinds), *parts])
    return whole["id"], whole["time"]


def texts_of(ids: Array) -> list[str]:
    found: dict[int, str] = {}
    for batch in batches(ids.tolist(), 5000):
        posts: QuerySet[Post] = Post.objects.filter(pk__in=among(batch))
        found.update(posts.values_list("pk", Left("text", LONGEST)))
    return [found.get(pk, "") for pk in ids.tolist()]


def _detector(detection: Detection) -> Detector:
    """As it was after the last stored session. Later flags are from a job that died."""
    for pks in batches(list(detection.flags.filter(session__gt=detection.session_count).values_list("pk", flat=True))):
        Flag.objects.filter(pk__in=among(pks)).delete()
    examples = list(detection.examples.order_by("pk").values_list("text", flat=True))
    require_enough(len(examples))
    keywords = active_terms(detection.lexicon) if detection.lexicon else {}
    detector = DETECTORS[detection.method](examples, keywords, detection.project.language)
    if detection.memory:
        detector.restore(dict(np.load(io.BytesIO(detection.memory), allow_pickle=False)), texts_of)
    return detector


def _judge(detection: Detection, detector: Detector, ids: Array, times: Array, sessions: list[slice]) -> None:
    """Sessions and state are stored in one transaction, so each post is judged once however often the job dies."""
    whole = slice(sessions[0].start, sessions[-1].stop)
    ids, times, texts = ids[whole], times[whole], texts_of(ids[whole])
    parts = [slice(*ends) for ends in pairwise(accumulate((each.stop - each.start for each in sessions), initial=0))]
    detector.learn(*feedback(detection.project))
    scored = np.zeros(len(ids), StreamSession.SCORED)
    with threadpool_limits(1):  # more threads only spin, on a core that votes need
        scored["post"], scored["score"] = ids, detector.judge([Posts(ids[part], texts[part]) for part in parts])
    scored["score"][[not text for text in texts]] = 0  # taken down meanwhile

    rows, flags = [], []
    for number, part in enumerate(parts, detection.session_count + 1):
        began = None if np.isnan(times[part.start]) else datetime.fromtimestamp(times[part.start], UTC)
        rows.append(StreamSession(detection=detection, number=number, began_at=began, scored=scored[part].tobytes()))
        flags += [(post, number, score) for post, score in scored[part][scored[part]["score"] >= FLAGGED].tolist()]
    np.savez_compressed(memory := io.BytesIO(), **detector.state(), allow_pickle=False)
    changes = {
        "session_count": detection.session_count + len(rows),
        "post_count": detection.post_count + len(ids),
        "flag_count": detection.flag_count + len(flags),
        "last_post": detection.last_post,
        "memory": memory.getvalue(),
        "judged_at": timezone.now(),
    }
    for batch in batches(flags):  # apart, since there may be enough of them to hold up a vote
        with transaction.atomic():
            insert_rows(Flag, ("post_id", "session", "score"), batch, detection_id=detection.pk)
    with transaction.atomic():
        if not Detection.objects.filter(pk=detection.pk, session_count=detection.session_count).update(**changes):
            raise Refusal(f"{detection} was removed, or another worker has taken it over.")
        StreamSession.objects.bulk_create(rows)
    vars(detection).update(changes)
