from django.core.files.storage import default_storage

from annotation.gold.releases import ReleaseOptions, start_release
from tests.faults.killing import covers
from tests.support.files import write
from tests.support.team import command


@covers("release")
def test_a_release_is_stored_once(team, work_with_kills, tmp_path):
    command("import", "study", write(tmp_path, "gold.jsonl", [{"id": "1", "text": "hello", "label": "NOT"}]))
    start_release(team.project, team.manager, None, ReleaseOptions())
    work_with_kills()
    release = team.project.releases.get(state="ready")
    assert default_storage.listdir(f"releases/{team.project.pk}")[1] == [f"{release.pk}.zip"]
    with default_storage.open(release.file_name) as file:
        assert command("verify", write(tmp_path, "got.zip", file.read()))["files"] > 5
    assert team.project.events.filter(action="export").count() == 1
