import os
import re

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from annotation.importing.uploads import discard_old_uploads
from collection.models import Post
from tests.support.files import gold, write
from tests.support.team import Team
from tiebreak.jobs.models import Job

FOREIGN = "Tweet_ID;Comment;class;thread\n007;Lovely weather;0;On rain\n8;<b>What a fool</b>;1;On cats\n9;;0;On dogs\n"


def upload(client, content, name="posts.csv", labels=()):
    files = {"file": SimpleUploadedFile(name, content), "labels": [SimpleUploadedFile(*file) for file in labels]}
    return client.post("/p/study/import/", files).url


def start(client, url, **changes):
    preview = client.get(url).context["preview"]
    guessed = {name: value for name, value in preview.columns.data.items() if value}
    return client.post(url, guessed | {"shape": preview.shape, "start": ""} | changes)


def test_from_upload_through_mapping_to_the_report(team, visit, work, tmp_path):
    page = visit(team.manager, "/p/study/import/")
    page.get_by_label("File of posts").set_input_files(write(tmp_path, "posts.csv", FOREIGN))
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("<b>What a fool</b>")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("alert")).to_have_text("Say what each value means first.")

    page.get_by_label("0", exact=True).select_option("NOT")
    expect(page.locator("td .badge")).to_have_text(["NOT", "?"])
    page.get_by_label("1", exact=True).select_option("OFF/TIN/IND")
    expect(page.locator("td .badge")).to_have_text(["NOT", "OFF/TIN/IND"])
    page.get_by_label("Context").select_option(label="thread")
    expect(page.get_by_text("On cats")).to_be_visible()
    assert not Post.objects.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    work()

    expect(page.get_by_role("row", name="posts.csv, line 4")).to_contain_text("Its text is empty.")
    assert gold(team.project) == {"007": "NOT", "8": "OFF/TIN/IND"}
    team.project.refresh_from_db()
    assert team.project.context_column == "thread"
    assert Post.objects.get(key="8").metadata == {"thread": "On cats"}


def test_levels_are_guessed_and_label_files_joined(team, work):
    client = team.client(team.manager)
    start(client, upload(client, b"id\ttweet\tsubtask_a\tsubtask_b\n1\ta\tOFF\tUNT\n2\tb\tNOT\tNULL\n", "olid.tsv"))
    url = upload(client, b"id,text\n3,c\n4,\n", labels=[("b.csv", b"3,TIN\n"), ("a.csv", b"3,OFF\n")])
    report = start(client, url).url
    assert client.get(url).url == report  # a second click starts no second job
    work()
    assert gold(team.project) == {"1": "OFF/UNT", "2": "NOT", "3": "OFF/TIN"}
    assert b"posts.csv,3,Its text is empty." in client.get(f"{report}rejected.csv").getvalue()
    assert "imported or discarded" in client.get(url, follow=True).text


def test_a_missing_header_is_noticed(team):
    client = team.client(team.manager)
    preview = client.get(upload(client, b"good day\tfine\nnice one\tfine\n")).context["preview"]
    assert [row["text"] for row in preview.rows] == ["good day", "nice one"]


def test_a_failed_import_leads_back_to_its_options(team, work):
    team.add_posts(["another text"])
    client = team.client(team.manager)
    report = start(client, upload(client, b"id,text\np0,hello\n"), split="test").url
    work()
    page = client.get(report).text
    assert "“Id prefix”" in page
    back = re.search(r'href="([^"]+)">change the options', page)[1].replace("&amp;", "&")
    assert client.get(back).context["preview"].options.split == "test"
    start(client, back.partition("?")[0], id_prefix="b-")
    work()
    assert Post.objects.get(key="b-p0").text == "hello"


def test_unreadable_files_are_explained_in_the_preview(team):
    client = team.client(team.manager)
    for content, words in [
        (b"", "holds no posts"),
        (b"PK\x03\x04 and no more", "not a readable workbook"),
        (b'id,text\n1,"open\n2,more\n', "Line 2 opens a quotation mark"),
        ("id,text,caf\udce9\0\n1,ééé,b\n2,éé\udce9,c\n".encode(errors="surrogateescape"), "broken character"),
    ]:
        assert words in client.get(upload(client, content, "../" + "ب" * 200 + "..csv")).text
    assert not Job.objects.exists()


def test_only_managers_of_the_project_reach_an_upload(team):
    url = upload(team.client(team.manager), b"text\nhello\n")
    assert team.client(team.researcher).get(url).status_code == 403
    other = Team("other")
    assert other.client(other.manager).get(url).status_code == 404
    assert "hello" not in other.client(other.manager).get(url.replace("study", "other"), follow=True).text


def test_abandoned_uploads_go_after_a_day(team):
    client = team.client(team.manager)
    old, new = upload(client, b"text\nold\n"), upload(client, b"text\nnew\n")
    os.utime(default_storage.path(f"uploads/{team.project.pk}-{old.split('/')[-2]}/0/posts.csv"), (0, 0))
    discard_old_uploads()
    assert [client.get(url).status_code for url in (old, new)] == [302, 200]
