"""A worker is killed at commit after commit of each kind of job. The job must end as if nothing had happened."""

from contextlib import closing
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.gold.snapshots import gold_records
from annotation.models import Annotator, Item, Vote
from annotation.schemes.loading import current_version, scheme_of
from annotation.schemes.versions import change_scheme
from annotation.study.withdrawal import withdrawal_of
from collection.models import Post, Source
from collection.search import SEGMENT
from collection.sources.control import start_source
from tests.faults.killing import COVERED, covers
from tests.support.files import gold
from tests.support.rules import IND, OTH
from tests.support.schemes import without_other
from tests.support.services import base, youtube
from tests.support.tallies import add_votes
from tests.support.team import command
from tiebreak.jobs import kinds
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job


def test_every_kind_of_job_is_killed_by_some_test():
    for file in Path(__file__).parent.glob("test_killing_*.py"):
        import_module(f"tests.faults.{file.stem}")
    kinds.chores()  # loads them all
    ours = {name for name, kind in kinds._kinds.items() if not kind.run.__module__.startswith("test")}
    assert ours == COVERED


def result_of(kind):
    return Job.objects.get(kind=kind).result


@covers("import")
def test_an_upload_is_imported_once_and_reported_in_full(team, work_with_kills):
    votes = '[{"annotator": "a", "label": "NOT"}, {"annotator": "b", "label": "OFF/UNT"}]'
    rows = f'{{"id": "1", "text": "one", "label": "NOT"}}\n{{"id": "2", "text": "two", "votes": {votes}}}\n'
    client = team.client(team.manager)
    url = client.post("/p/study/import/", {"file": SimpleUploadedFile("posts.jsonl", rows.encode())}).url
    preview = client.get(url).context["preview"]
    guessed = {name: value for name, value in preview.columns.data.items() if value}
    client.post(url, guessed | {"shape": preview.shape, "start": ""})
    work_with_kills()
    assert (Post.objects.count(), gold(team.project), Vote.objects.count()) == (2, {"1": "NOT"}, 2)
    assert Item.objects.get(post__key="2").state == "tie-break"
    assert (result_of("import")["added"], result_of("import")["known"]) == (2, 0)
    assert client.get(url).url == "/p/study/import/"  # the upload is gone


@covers("sample")
def test_a_sample_is_drawn_once(team, work_with_kills):
    team.add_posts(20)
    start_job("sample", team.project, {"random": 5})
    work_with_kills()
    assert team.project.samples.get().picks.count() == Item.objects.count() == result_of("sample")["queued"] == 5


@covers("snapshot")
def test_a_snapshot_is_frozen_once(team, work_with_kills):
    add_votes(team, [{"a": "NOT", "b": "NOT"}] * 3)
    start_job("snapshot", team.project, {})
    work_with_kills()
    assert len(list(gold_records(team.project.snapshots.get()))) == 3


@covers("convert-labels")
def test_labels_are_converted_once(team, work_with_kills):
    add_votes(team, [{"a": OTH, "b": IND}] * 60)  # two batches
    change_scheme(team.project, without_other(scheme_of(team.project)), {OTH: IND})
    start_job("convert-labels", team.project, {})
    work_with_kills()
    assert current_version(team.project).applied
    assert list(gold(team.project).values()) == [IND] * 60
    assert Vote.objects.filter(standing=True).count() == 120
    assert not Vote.objects.filter(revision__gt=2).exists()


@covers("send-to-round", "withdraw-votes")
def test_posts_are_sent_and_votes_withdrawn_once(team, work_with_kills):
    add_votes(team, [{"a": "NOT", "b": "NOT"}] * 60)
    again = team.project.rounds.create(name="again")
    start_job("send-to-round", team.project, {"round": "again", "filter": {}})
    start_job("withdraw-votes", team.project, asdict(withdrawal_of(Annotator.objects.get(name="a"))))
    work_with_kills()
    assert again.items.count() == result_of("send-to-round")["queued"] == 60
    assert Vote.objects.filter(standing=False).count() == result_of("withdraw-votes")["withdrawn"] == 60


@covers("index")
def test_the_pool_is_indexed_once(team, work_with_kills):
    team.add_posts(SEGMENT)
    start_job("index", team.project, {})
    work_with_kills()
    assert team.project.search_segments.count() == 1


class HurtLex(base.Service):
    def answer(self, request):
        return base.Reply(b"id\tcategory\tlemma\tlevel\nEN1\tcds\tfool\tconservative\n")


@covers("hurtlex", "audit")
def test_a_lexicon_is_fetched_once_and_audited(team, work_with_kills, monkeypatch):
    team.add_posts(["a fool", "fine"])
    with closing(HurtLex()) as host:
        monkeypatch.setenv("TIEBREAK_HURTLEX_URL", host.url)
        monkeypatch.setenv("no_proxy", "*")
        start_job("hurtlex", team.project, {"name": "hl", "source": "hurtlex:EN"})
        start_job("audit", team.project, {"name": "hl"})
        work_with_kills()
    assert team.project.lexicons.count() == 1
    assert result_of("hurtlex")["matched"]["posts"] == result_of("audit")["matched"]["posts"] == 1


@covers("collect", "recheck")
def test_each_comment_is_collected_once_and_checked_again(team, work_with_kills, monkeypatch):
    with closing(youtube.YouTube()) as tube:
        for name, value in {"TIEBREAK_YOUTUBE_URL": tube.url, "TIEBREAK_YOUTUBE_KEY": youtube.KEY}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "*")
        gone, *standing = [tube.comment("a" * 11, f"comment {n}") for n in range(110)]  # two pages
        command("source", "add", "study", "s", "--kind", "youtube", "--videos", "a" * 11)
        start_source(Source.objects.get())
        work_with_kills()
        assert (Source.objects.get().state, Source.objects.get().kept, Post.objects.count()) == ("done", 110, 110)

        del tube.comments[gone]
        start_job("recheck", team.project, {"source": Source.objects.get().pk})
        work_with_kills()
    assert set(Post.objects.filter(taken_down_at=None).values_list("key", flat=True)) == set(standing)
    assert (result_of("recheck")["checked"], result_of("recheck")["taken_down"]) == (110, 1)
