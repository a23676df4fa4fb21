from annotation.importing.people import check_identity
from annotation.models import Alias, Vote
from annotation.queue.people import annotator_for
from tests.faults.killing import covers
from tests.support.files import write
from tests.support.team import command
from tiebreak.jobs.lifecycle import start_job


@covers("identify")
def test_imported_votes_pass_to_a_member_once(team, work_with_kills, tmp_path):
    rows = [{"id": n, "text": f"Post {n}", "annotator": "kim", "label": "NOT"} for n in range(60)]  # two batches
    command("import", "study", write(tmp_path, "votes.jsonl", rows))
    member = annotator_for(team.project, team.annotators[0])
    start_job("identify", team.project, check_identity(team.project, "kim", member.name))
    work_with_kills()
    assert list(Vote.objects.values_list("annotator", "standing", "revision")) == [(member.pk, True, 1)] * 60
    assert Alias.objects.count() == 1
