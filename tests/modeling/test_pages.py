import csv
import io
import re

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from modeling.models import Artifact, Resource, Run
from modeling.reports.tables import Table
from modeling.runs.starting import plan_run, start_run
from tests.support.team import Team, command


@pytest.fixture
def admin(transactional_db):
    return User.objects.create_superuser("admin")


def text_of(response):
    assert response.status_code == 200
    return response.getvalue().decode("utf-8-sig")


def test_an_admin_starts_watches_cancels_reads_and_activates(labelled, admin, visit, work):
    def start():
        page.goto("/admin/modeling/run/add/")
        assert page.get_by_label("Recipe", exact=True).input_value() == "strong"
        page.get_by_label("Recipe", exact=True).select_option("quick")
        page.get_by_role("button", name="Start").click()
        page.get_by_text("Waiting for a worker").wait_for()

    page = visit(admin, "/admin/")
    start()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Cancelled").wait_for()
    start()
    work()
    page.get_by_text("Level A: 35 posts of the test split").wait_for()
    page.get_by_placeholder("Type a post").fill("darn rubbish")
    page.get_by_role("button", name="Predict").click()
    page.get_by_text("The model says OFF/UNT").wait_for()
    page.get_by_role("button", name="Activate").click()
    page.get_by_text("Waiting for a worker").wait_for()
    work()
    page.get_by_role("button", name="Deactivate").wait_for()
    assert [(run.state, run.is_active) for run in Run.objects.order_by("pk")] == [("cancelled", False), ("done", True)]


def test_every_view_and_download_of_a_report(labelled, write_csv):
    odd = write_csv("odd.csv", ("id", "text", "label"), ("=1", "<b>lovely</b> morning", "OFF/UNT"))
    command("import", labelled.slug, odd, "--split", "test")
    recipe = {
        "defaults": {"features": ["word"]},
        "models": {"a": {"learner": "svm"}, "b": {"learner": "knn"}},
        "ensembles": {"both": {"rule": "blend"}},
        "inner_folds": 2,
    }
    run = start_run(plan_run(labelled.project, ("own", recipe)), here=True)
    client, url = labelled.client(labelled.researcher), run.get_absolute_url()
    page = text_of(client.get(url))
    assert "&lt;b&gt;lovely&lt;/b&gt;" in page
    links = {link.replace("&amp;", "&") for link in re.findall(r'href="([^"]+\.(?:csv|tex)[^"]*)"', page)}
    files = {link.split("/")[-1].partition("?")[0]: text_of(client.get(link)) for link in links}
    tables = ["leaderboard", "whole-path", "classes", "confusion", "arms", "calibration", "folds", "correlations"]
    tables += ["curve", "ngrams"]
    assert set(files) == {f"{table}.{kind}" for table in tables for kind in ("csv", "tex")} | {"predictions.csv"}
    items = [row for row in csv.DictReader(io.StringIO(files["predictions.csv"])) if row["level"] == "A"]
    right = [row["gold"] == row["predicted"] for row in items if row["model"] == run.best]
    [listed] = [row for row in csv.DictReader(io.StringIO(files["leaderboard.csv"])) if row["Model"] == run.best]
    assert float(listed["Accuracy"]) == sum(right) / 36
    assert "'=1" in {row["id"] for row in items}
    assert "Confusion matrix of b" in text_of(client.get(url, {"level": "C", "model": "b"}))
    assert "0.000" in text_of(client.get(f"/p/{labelled.slug}/models/compare/", {"first": run.pk, "second": run.pk}))


def test_tables_keep_text_as_text():
    table = Table("t", "50% & more", ["Name", "Range"], [["=a_b", [0.1, 0.25]], ["[x]", None]])
    assert table.as_csv().splitlines()[:2] == ['"Name","Range, low","Range, high"', '"\'=a_b",0.1,0.25']
    assert all(part in table.as_latex() for part in (r"=a\_b & 0.100 to 0.250 \\", r"{[}x] & -- \\", r"50\% \& more"))


def test_staff_start_runs_only_in_projects_that_they_manage(team):
    stranger = Team("other").manager
    User.objects.filter(pk=stranger.pk).update(is_staff=True)
    stranger.user_permissions.set(Permission.objects.filter(content_type__app_label="modeling"))
    reply = team.client(stranger).post("/admin/modeling/run/add/", {"project": team.project.pk, "recipe": "quick"})
    assert "valid choice" in text_of(reply)
    assert not Run.objects.exists()


def test_uploads(labelled, run, admin, work):
    def upload(url, content, field="file", **data):
        response = client.post(url, {field: SimpleUploadedFile("mine.csv", content.encode()), **data})
        work()
        return text_of(client.get(response.url, follow=True) if response.status_code == 302 else response)

    client, project = labelled.client(admin), labelled.project.pk
    cases = "functionality,test_case,target_ident\nslur_h,silly clown,mimes\n"
    assert "HateCheck by target group" in upload(run.get_absolute_url(), cases, action="hatecheck")
    assert "has no column “test_case”" in upload(run.get_absolute_url(), "id,text\n1,a\n", action="hatecheck")
    rows = "id,label\n" + "".join(f"{key},{label}\n" for key, _, label in labelled.test_rows)
    assert "came from a file" in upload(f"/p/{labelled.slug}/models/", rows, snapshot=run.snapshot_id)
    upload("/admin/modeling/resource/add/", "silly,daft\n", project=project, name="own", kind="thesaurus")
    assert Resource.objects.get().words == 2
    assert "needs `models`" in upload(
        "/admin/modeling/run/add/", "folds: 2", "own_recipe", project=project, recipe="quick"
    )


def test_deleting_a_run_deletes_its_files(labelled, run, admin):
    file = run.artifacts.first().file
    client = labelled.client(admin)
    assert str(run) in text_of(client.get("/admin/modeling/run/"))
    client.post(f"/admin/modeling/run/{run.pk}/delete/", {"post": "yes"})
    assert not Artifact.objects.exists()
    assert not file.storage.exists(file.name)
