"""Stream detection and label review."""

from annotation.models import Item
from modeling.detection.control import Options, start_detection
from modeling.detection.examples import typed_examples
from modeling.models import Doubt, LabelReview
from tests.faults.killing import covers
from tests.support.streams import arrive, examples, live_source, stream
from tiebreak.jobs.lifecycle import start_job


@covers("detect", "detection-turn")
def test_each_post_is_judged_and_sent_once(transactional_db, team, work_with_kills):
    arrive(live_source(team.project), stream(200)[0])
    for follow, queued in (("", 2), ("feed", 3)):
        options = Options(follow=follow, size=100, send=queued)
        detection = start_detection(team.project, typed_examples(examples()), options)
        work_with_kills()
        detection.refresh_from_db()
        assert (detection.post_count, detection.sessions.count(), detection.flags.count()) == (200, 2, 8)
        assert Item.objects.count() == queued


@covers("review-labels")
def test_one_whole_ranking_is_left(transactional_db, team, work_with_kills):
    team.label("NOT", "NOT")
    start_job("review-labels", team.project, {})
    work_with_kills()
    assert Doubt.objects.get().review == LabelReview.objects.exclude(finished_at=None).get()
