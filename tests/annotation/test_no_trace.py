"""After a takedown, a search of the whole data folder finds nothing of the text."""

import gzip
import io
import random
import subprocess
import zipfile
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import connection, transaction
from django.utils import timezone

from annotation.gold.releases import ReleaseOptions, start_release
from annotation.gold.snapshots import frozen_records
from annotation.guidelines import publish
from annotation.jobs import takedown as finishing
from annotation.models import Vote
from annotation.sampling.top_up import keep_topped_up
from collection.models import Pick, Removal
from collection.sampling.plan import Plan
from collection.takedown import take_down
from modeling.reports.scores import describe_run
from tests.support.furnished import dispute, import_rows, rule, train_tiny
from tests.support.learning import posts
from tests.support.team import command
from tiebreak.jobs.lifecycle import cancel_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.sqlite import erasing

WORD = "zebrafinchery"
TEXT = f"Forget this {WORD} remark, «please», for good"
SHORT = f"you {WORD}"


def unpacked(name, content):
    yield name, content
    if content[:2] == b"\x1f\x8b":
        yield from unpacked(name, gzip.decompress(content))
    elif content[:4] == b"PK\x03\x04":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from unpacked(name, archive.read(member))


def traces(word=WORD):
    """The files of the data folder that hold the word, and the tables."""
    files = [file for file in settings.HOME.rglob("*") if file.is_file() and not file.name.endswith("-shm")]
    # Closing a file would drop this process's locks on it, so another one reads.
    read = [(str(file.relative_to(settings.HOME)), subprocess.check_output(["cat", file])) for file in files]
    spellings = [word.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-32-le")]
    found = {name for file in read for name, content in unpacked(*file) if any(each in content for each in spellings)}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if word in str(cursor.fetchall()):
                found.add(table)
    return found


def test_the_text_leaves_every_place_that_held_it(team, work, tmp_path):
    project, manager = team.project, team.client(team.manager)
    others = [(f"p-{n}", text, label, "train" if n % 2 else "test", "") for n, (text, label) in enumerate(posts(60))]
    ours = [("long", TEXT, "NOT", "train", ""), ("short", SHORT, "NOT", "test", ""), ("reply", "Indeed", "", "", TEXT)]
    import_rows(team, tmp_path / "first.csv", [("id", "text", "label", "split", "parent"), *others, *ours])
    mistaken = [("id", "text", "label"), ("n", "NOT", SHORT), ("m", "Fine", "NOT")]
    with pytest.raises(CommandError, match=WORD):
        import_rows(team, tmp_path / "wrong.csv", mistaken, "--label-column", "label")
    import_rows(team, tmp_path / "partly.csv", mistaken, "--reject-doubtful")
    copy = dispute(team, f"RT @someone: {TEXT.upper().replace(WORD.upper(), WORD)}", note=f"What is {WORD}?")
    rule(team, copy, f"“{WORD}” is an insult")
    Pick.objects.create(post=copy.post, sample=project.samples.create(seed=1), arm="lexicon", terms=[WORD])
    publish(project, f"An example:\n\n> {TEXT}", f"Added: {TEXT}", [team.round], 1)
    cancel_job(start_job("sample", project, {"model": 1, "examples": [TEXT, "Another"]}))
    keep_topped_up(project, Plan(model=1, examples=[TEXT, "Another"]), 5)
    run = train_tiny(team)
    labels = [(record["id"], record["label"]) for record in frozen_records(run.snapshot)]
    manager.post("/p/study/import/", {"file": SimpleUploadedFile("waiting.csv", f'id,text\n9,"{TEXT}"\n'.encode())})
    start_release(project, team.manager, None, ReleaseOptions())
    work()

    before = traces()
    assert {"annotation_assignment", "annotation_adjudication", "annotation_snapshot", "jobs_job"} <= before
    assert {"uploads", "releases", "imports"} <= {name.split("/")[1] for name in before if "/" in name}

    asked = {"ids": "long\r\nshort", "reason": f"Its author asked: {TEXT}"}
    assert "Take down 3 posts" in manager.post("/p/study/takedowns/", asked).text
    assert project.posts.get(key="long").text == TEXT
    manager.post("/p/study/takedowns/", asked | {"confirm": 1})
    work()

    assert traces() == set()
    run.refresh_from_db()
    run.snapshot.refresh_from_db()
    assert [(record["id"], record["label"]) for record in frozen_records(run.snapshot)] == labels
    assert run.taken_down == describe_run(run)["taken_down"] == 1 + (copy.split != "test")
    assert "since been taken down" in manager.get(run.get_absolute_url()).text
    assert train_tiny(team).taken_down == 0
    assert command("takedown", team.slug)["takedowns"][0]["finished"]

    again = [("id", "text"), ("long", TEXT), ("other-id", TEXT), ("third-id", f"RT @a: {TEXT}"), ("new", "Hello")]
    reply = import_rows(team, tmp_path / "again.csv", again)
    assert (reply["added"], reply["rejected"]) == (1, 3)
    assert traces() == set()


def test_a_deletion_at_the_source_is_finished_unaided(team, work, monkeypatch):
    item = dispute(team, TEXT, note="")
    rule(team, item, f"{WORD}!")
    team.label("NOT", "NOT")
    take_down([item.post_id])
    assert traces() or connection.vendor != "sqlite"  # the write-ahead log has it still

    finishing.finish_takedowns()
    finishing.finish_takedowns()
    work()
    assert traces() == set()

    monkeypatch.setattr(finishing, "PAUSE", timedelta(0))
    Removal.objects.update(at=timezone.now() - finishing.REWRITE_FOR_SOURCES)
    for _ in range(2):
        finishing.finish_takedowns()
        work()
    assert (traces(), Removal.objects.get().state) == (set(), Removal.State.GONE)
    assert list(Job.objects.values_list("kind", "state")) == [("scrub", "done")]


def test_a_large_database_file_is_rewritten_only_while_nobody_votes(team, work, monkeypatch):
    monkeypatch.setattr(finishing, "SMALL_DATABASE", 0)
    monkeypatch.setattr(finishing, "PAUSE", timedelta(0))
    first, second = team.label("NOT", "NOT"), team.label("NOT", "NOT")
    at_once = connection.vendor != "sqlite"

    assert command("takedown", team.slug, "--id", first.post.key)["finished"] == at_once
    finishing.finish_takedowns()
    assert not Job.objects.filter(state="queued").exists()
    assert command("takedown", team.slug, "--finish")["finished"]

    assert command("takedown", team.slug, "--id", second.post.key)["finished"] == at_once
    Vote.objects.update(created_at=timezone.now() - finishing.QUIET)
    finishing.finish_takedowns()
    work()
    assert set(Removal.objects.values_list("state", flat=True)) == {Removal.State.GONE}


def test_no_copy_stays_in_a_page_that_its_row_has_left(team, transactional_db):
    """Rows that grow move between SQLite's pages, and `secure_delete` misses a few of the places where they were."""
    chance = random.Random(1)
    keys = [post.pk for post in team.add_posts([f"{WORD} {n} {'x' * chance.randint(10, 250)}" for n in range(6000)])]
    with transaction.atomic(), connection.cursor() as cursor:
        for change in ("split = 'train'", "text = substr(replace(text, 'z', 's'), 1, 900)"):
            chance.shuffle(keys)
            cursor.executemany(f"UPDATE collection_post SET {change} WHERE id = %s", [[pk] for pk in keys])
    assert erasing.rewrite()
    assert traces() == set()
