import numpy as np
from django.utils import timezone

from modeling.models import StreamSession
from tests.support.routes import MANAGERS, READERS, Route


def routes(team):
    project, post = team.project, team.dispute.post
    counts = {"session_count": 1, "post_count": 1, "flag_count": 1}
    detection = project.detections.create(
        method="adaptive", minutes=2, size=100, round=team.round, lexicon=team.lexicon, source=team.source, **counts
    )
    detection.sessions.create(number=1, scored=np.array([(post.pk, 0.9)], StreamSession.SCORED).tobytes())
    detection.flags.create(post=post, session=1, score=0.9)
    one = "p/<slug>/detection/<int:pk>/"
    yield Route("p/<slug>/detection/", get=READERS, post=MANAGERS, body={"examples": "clown\nmuppet"})
    for page in ("", "keywords/", "scores.csv"):
        yield Route(one + page, get=READERS, pk=detection.pk)
    yield Route(f"{one}act/", post=MANAGERS, body={"action": "pause"}, pk=detection.pk)

    project.label_reviews.create(finished_at=timezone.now())
    yield Route("p/<slug>/doubts/", get=READERS)
    yield Route("p/<slug>/doubts/rank/", post=MANAGERS)
    yield Route("p/<slug>/doubts/send/", post=MANAGERS, body={"count": 1})
