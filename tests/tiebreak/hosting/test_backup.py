import io
import json
import shutil
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from annotation.models import Snapshot
from collection.takedown import take_down
from tests.support.machines import machine, refusal
from tests.support.team import Team, command
from tiebreak.hosting import backup as backups
from tiebreak.hosting.rows import READ, WRITTEN
from tiebreak.jobs.models import Process
from tiebreak.progress import Progress

FILL = r"""
from django.utils import timezone
from collection.models import *; from collection.sources.credentials import seal
from tests.support.team import Team, command
command("status")
team = Team()
team.label("NOT", "NOT", text="سلام 🙂 tab\there\nback\\slash \\N")
team.label("NOT", "OFF/UNT", "OFF/UNT")
Post.objects.update(metadata={"موضوع": ["é", 1.5, None, 2**70]}, posted_at=timezone.now())
Post.objects.update(author=team.project.keyed_hash("someone"))
team.project.search_segments.create(last_post=0, edges=[], bits=bytes(range(256)))
team.project.sources.create(origin=Origin.objects.first(), name="x", kind="x-search", sealed_key=seal("hush"))
command("snapshot", "study")
team.queue(1)
command("token", "annotator0")
"""
DESCRIBE = """
import json; from django.apps import apps
from annotation.gold.snapshots import gold_records; from annotation.models import Snapshot
from collection.models import Source; from collection.sources.credentials import key_of
plain = lambda value: bytes(value).hex() if isinstance(value, bytes | memoryview) else repr(value)
passing = ("Event", "Installation", "Process", "Session")
models = [model for model in apps.get_models() if model.__name__ not in passing]
rows = {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}
rows["Source"][0]["sealed_key"] = key_of(Source.objects.get())
rows["gold"] = list(gold_records(Snapshot.objects.get()))
print(json.dumps(rows, default=plain, sort_keys=True))
"""
GO_ON = """
from django.contrib.auth.models import User
from annotation.queue.claiming import claim; from annotation.queue.voting import cast_vote
from tiebreak.projects.models import Project
project = Project.objects.get()
[lease] = claim(project, User.objects.get(username="annotator0"), 1)
cast_vote(lease, "NOT")
assert lease.pk > 1000 and project.posts.first().author == project.keyed_hash("someone")
"""


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """It lacks one migration, as if its program were older."""
    laptop = machine(tmp_path_factory.mktemp("backup") / "laptop")
    laptop.described = json.loads(laptop.python(FILL + DESCRIBE))
    with closing(sqlite3.connect(laptop.home / "tiebreak.sqlite3")) as database, database:
        database.execute("DELETE FROM django_migrations WHERE name LIKE '0003_logentry%'")  # it alters no table
    laptop.held, laptop.backup = laptop.run("backup", "all.zip"), laptop.folder / "all.zip"
    return laptop


def dump(instance, name="tiebreak.sqlite3"):
    with closing(sqlite3.connect(instance.home / name)) as database:
        return list(database.iterdump())


def copy_of(laptop, folder):
    copy = machine(folder)
    shutil.copytree(laptop.home, copy.home)
    return copy


def test_a_project_moves_from_sqlite_to_postgresql_and_back(laptop, tmp_path, own_postgres, bucket_url):
    assert {name: laptop.held[name] for name in ("posts", "votes", "files")} == {"posts": 3, "votes": 5, "files": 1}
    assert laptop.backup.stat().st_mode & 0o077 == 0
    settings = {"TIEBREAK_SECRET_KEY": "the server's own" * 4, "TIEBREAK_STORAGE": bucket_url}
    server = machine(tmp_path / "server", own_postgres.new_database(), **settings)
    server.run("restore", laptop.backup)
    arrived, later = map(json.loads, server.python(DESCRIBE + GO_ON + DESCRIBE).splitlines())
    assert arrived == laptop.described
    assert len(later["Vote"]) == 6
    assert "--replace" in refusal(server, "restore", laptop.backup)

    # A new key is refused until it is adopted, for which the credentials need the old one.
    server.environment["TIEBREAK_SECRET_KEY"] = "a newer one" * 5
    assert "tiebreak adopt" in refusal(server, "backup", "all.zip")
    assert "TIEBREAK_OLD_SECRET_KEY" in refusal(server, "adopt")
    server.environment["TIEBREAK_OLD_SECRET_KEY"] = settings["TIEBREAK_SECRET_KEY"]
    server.run("adopt")

    def piped(instance, *words, **options):
        return subprocess.run(
            [*instance.program, *words], env=instance.environment, check=True, capture_output=True, **options
        )

    back = copy_of(laptop, tmp_path / "back")
    (leftover := back.home / "files/snapshots/superseded").touch()
    piped(back, "restore", "-", "--replace", input=piped(server, "backup", "-").stdout)
    assert json.loads(back.python(DESCRIBE)) == later
    assert not leftover.exists()


def rewritten(backup, out, name, change):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(out, "w") as new:
        for member in old.namelist():
            if (content := change(old.read(member)) if member.startswith(name) else old.read(member)) is not None:
                new.writestr(member, content)
    return out


def test_a_restore_that_fails_half_way_changes_nothing(laptop, tmp_path):
    other = copy_of(laptop, tmp_path / "other")
    orphans = rewritten(
        laptop.backup,
        tmp_path / "bad.zip",
        "tables/projects_member",
        lambda rows: rows.replace(b'"manager",1', b'"manager",99'),
    )
    assert "Nothing was restored" in refusal(other, "restore", orphans, "--replace")
    assert dump(other) == dump(laptop)


def test_a_damaged_backup_is_refused(laptop, tmp_path):
    whole, file = laptop.backup.read_bytes(), tmp_path / "backup.zip"
    assert command("restore", laptop.backup, "--check")["posts"] == 3
    with zipfile.ZipFile(laptop.backup) as archive:
        at = archive.getinfo("tables/collection_post.jsonl").header_offset + 100
    for content in (b"", b"id,text\n", whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        file.write_bytes(content)
        with pytest.raises(CommandError, match="not a whole Tiebreak backup"):
            command("restore", file, "--check")
    with pytest.raises(CommandError, match="not a whole Tiebreak backup"):
        command("restore", rewritten(laptop.backup, file, "files/", lambda _: None), "--check")
    newer = rewritten(
        laptop.backup,
        file,
        "backup.json",
        lambda text: text.replace(b'"migrations":[', b'"migrations":[["jobs","0999_later"],'),
    )
    with pytest.raises(CommandError, match="newer Tiebreak"):
        command("restore", newer, "--check")


def test_an_upgrade_copies_sqlite_first_and_an_older_program_refuses_a_newer_database(laptop, tmp_path):
    assert list(laptop.home.glob("before-upgrade-*")) == []  # its backup did not upgrade it
    upgraded = copy_of(laptop, tmp_path / "upgraded")
    assert "before-upgrade-" in upgraded.attempt("status").stderr
    [copy] = upgraded.home.glob("before-upgrade-*")
    assert dump(upgraded, copy.name) == dump(laptop) != dump(upgraded)
    with closing(sqlite3.connect(upgraded.home / "tiebreak.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'jobs', '0999_later', '2030-01-01')")
    assert "newer Tiebreak" in refusal(upgraded, "serve", "--port", upgraded.port)


def test_the_copy_from_before_an_upgrade_goes_with_a_takedown(team, transactional_db, settings):
    (copy := settings.HOME / "before-upgrade-20.sqlite3").touch()
    take_down([post.pk for post in team.add_posts(1)])
    assert not copy.exists()


class Meanwhile(Progress):
    """Does something on another connection, once the backup has begun."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def step(self, title, total=None):
        action, self.action = self.action, lambda: None
        thread = threading.Thread(target=lambda: (action(), connection.close()))
        thread.start()
        thread.join()


def test_a_backup_holds_one_moment_and_does_not_hold_up_a_vote(transactional_db):
    team = Team()
    team.label("NOT")
    held = backups.write_backup(file := io.BytesIO(), Meanwhile(lambda: team.vote(team.annotators[1], "NOT")))
    assert (held["votes"], apps.get_model("annotation.Vote").objects.count()) == (1, 2)
    with zipfile.ZipFile(file) as archive:
        assert len(json.loads(archive.read("tables/annotation_assignment.jsonl"))) == 1


def test_a_file_deleted_during_a_backup_restarts_it_and_a_lost_one_is_named(transactional_db):
    team = Team()
    team.label("NOT", "NOT")
    command("snapshot", "study")
    name = Snapshot.objects.get().file.name
    default_storage.delete(name)
    assert backups.write_backup(io.BytesIO(), Progress())["missing_files"] == [name]
    default_storage.save(name, ContentFile(b"again"))
    deleting = Meanwhile(lambda: (Snapshot.objects.all().delete(), default_storage.delete(name)))
    held = backups.write_backup(file := io.BytesIO(), deleting)
    assert held["missing_files"] == []
    with zipfile.ZipFile(file) as archive:
        assert archive.read("tables/annotation_snapshot.jsonl") == b""


def test_a_lost_release_is_named_by_a_backup_and_by_a_change_of_storage(transactional_db):
    team = Team()
    team.label("NOT", "NOT")
    snapshot = command("snapshot", "study")["id"]
    states = ("ready", "ready", "building", "removed")
    lost, kept, *_ = (team.project.releases.create(snapshot_id=snapshot, state=state) for state in states)
    default_storage.save(kept.file_name, ContentFile(b"PK"))
    assert backups.write_backup(io.BytesIO(), Progress())["missing_files"] == [lost.file_name]
    with pytest.raises(CommandError, match=f"lacks 1 of the files, such as {lost.file_name}"):
        command("adopt")


def test_nothing_is_overwritten_and_nothing_is_restored_under_a_running_server(laptop, transactional_db):
    with pytest.raises(CommandError, match="exists already"):
        command("backup", laptop.backup)
    now = timezone.now()
    Process.objects.create(role="web", machine="elsewhere", host="host", pid=1, started_at=now, heard_at=now)
    with pytest.raises(CommandError, match="Stop Tiebreak first"):
        command("restore", laptop.backup, "--replace")


def test_every_kind_of_column_is_known_to_pass_between_the_databases():
    as_they_are = ("Auto", "Integer", "Boolean", "Char", "Text", "Slug", "File", "ForeignKey", "OneToOne", "IPAddress")
    kinds = {field.get_internal_type() for model in apps.get_models() for field in model._meta.concrete_fields}
    assert {kind for kind in kinds - {*READ, *WRITTEN} if not any(word in kind for word in as_they_are)} == set()
