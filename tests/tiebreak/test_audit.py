from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.importing.uploads import save_upload
from annotation.schemes.loading import preset
from annotation.schemes.versions import change_scheme
from collection.lexicons.terms import Entry, create_lexicon
from tests.support.furnished import dispute, import_rows
from tests.support.team import Team, command
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.models import Event
from tiebreak.projects.tokens import issue_token


def last():
    return Event.objects.values_list("who", "through", "action").latest("pk")


def test_it_knows_who_acted_and_through_what(team, work, tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.Process.username", lambda _: "operator")
    manager, project = team.client(team.manager), team.project

    import_rows(team, tmp_path / "first.csv", [("id", "text", "label"), ("1", "A private remark", "NOT")])
    assert last() == ("operator", "command", "import")

    upload = save_upload(project, SimpleUploadedFile("second.csv", b"id,text\n2,Another private remark\n"), [])
    start_job("import", project, {"upload": upload, "name": "second.csv", "options": {}}, team.manager)
    work()
    assert last() == ("manager", "job", "import")

    item, token = dispute(team, "A third private remark", "A private note"), issue_token(team.adjudicator)
    path, ruling = f"/api/v1/projects/study/disputes/{item.pk}/ruling/", {"label": "NOT", "reason": "A private reason"}
    for _ in range(2):
        Client().put(path, ruling, "application/json", headers={"Authorization": f"Token {token}"})
    assert last() == ("adjudicator", "API", "adjudicate")
    assert project.events.filter(action="adjudicate").count() == 1

    b"".join(team.client(team.researcher).get("/p/study/export/file/?what=gold&format=jsonl").streaming_content)
    assert last() == ("researcher", "page", "export")
    b"".join(manager.get("/p/study/annotators/hours.csv").streaming_content)
    assert last() == ("manager", "page", "export")

    manager.post(f"/p/study/members/{project.members.get(user=team.researcher).pk}/", {"role": "annotator"})
    assert last() == ("manager", "page", "role")

    manager.post("/p/study/members/", {"role": "annotator"})
    manager.post(f"/p/study/invitations/{project.links.get().pk}/revoke/")
    assert Event.objects.latest("pk").detail == "Revoked an invitation for the role annotator."

    lexicon = create_lexicon(project, "words", [Entry("rude")], "file")
    manager.post(f"/p/study/lexicons/{lexicon.pk}/change/", {"remove": 1})
    assert last() == ("manager", "page", "delete")

    admin, run = team.client(User.objects.create_superuser("owner")), project.runs.create(name="quick")
    admin.post(f"/admin/modeling/run/{run.pk}/delete/", {"post": "yes"})
    assert last() == ("owner", "admin", "delete")

    other = Team("other")
    change_scheme(other.project, preset("binary")[0], {})
    assert last() == ("operator", "command", "scheme")

    page = manager.get("/p/study/audit/").text
    assert "Changed researcher from researcher to annotator." in page
    assert "of the scheme" not in page
    assert "private" not in str(command("audit"))
    assert [event["who"] for event in command("audit", "study", "--action", "import")["events"]] == [
        "operator",
        "manager",
    ]


def test_a_refused_change_is_not_recorded(team):
    member = team.project.members.get(user=team.manager)
    team.client(team.manager).post(f"/p/study/members/{member.pk}/", {"remove": 1})
    assert not Event.objects.exists()
