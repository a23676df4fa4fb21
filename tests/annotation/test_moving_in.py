"""The files in other_tools/ were exported from Label Studio 1.23.2, doccano 1.8.4 and Potato 2.12.1, and not edited.

Their eight posts are model-written, and a script cast the votes of three accounts, as in VOTES.
"""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.importing.entries import posts_layout
from annotation.importing.labels import LabelReader
from annotation.importing.options import ImportOptions
from annotation.models import Item, Vote
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote
from annotation.schemes.loading import preset
from tests.support.files import write
from tests.support.team import command
from tiebreak.errors import TooLate

FOLDER = Path(__file__).with_name("other_tools")
NOT, UNT, IND, GRP, OTH = "NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH"
VOTES = {
    "What": {1: NOT, 2: NOT},
    "You": {1: IND, 2: IND},
    "This": {1: UNT, 2: NOT},
    "Fans": {1: GRP, 2: IND, 3: GRP},
    "Nobody": {1: IND},
    "That": {1: OTH, 2: NOT},
}
STUDIO_VOTES = VOTES | {"That": {1: UNT, 2: NOT}}  # there the first annotator answered again
STATES = {"What": "settled", "You": "settled", "This": "tie-break", "Fans": "settled", "Nobody": "open"}
STATES |= {"That": "tie-break"}
PEOPLE = {f"ann{n}": n for n in (1, 2, 3)} | {f"label-studio-{n + 1}": n for n in (1, 2, 3)}


def bring(file, *options):
    return command("import", "study", FOLDER / file, *options)


def votes():
    found = {}
    for text, name, label in Vote.objects.filter(standing=True).values_list(
        "item__post__text", "annotator__name", "label"
    ):
        found.setdefault(text.split()[0], {})[PEOPLE.get(name, name)] = label
    return found


def states():
    return {text.split()[0]: state for text, state in Item.objects.values_list("post__text", "state")}


def handed_to(team, user):
    return {each.item.post.text.split()[0]: each for each in claim(team.project, user, 10)}


def task(*results, by=2, id=1):
    chosen = [{"from_name": name, "type": "choices", "value": {"choices": [value]}} for name, value in results]
    return {"id": id, "data": {"review": f"Text {id}"}, "annotations": [{"completed_by": by, "result": chosen}]}


@pytest.mark.parametrize("form", [".json", "-min.json", ".csv", ".tsv"])
def test_label_studio(team, form):
    report = bring(f"label-studio{form}")
    assert (votes(), states()) == (STUDIO_VOTES, STATES)
    assert "export from Label Studio" in report["notes"][0]
    assert [row["reason"][:37] for row in report["rejected_rows"]] == ["Its annotator gave this post another "]
    # Only the full export has the task that everyone skipped.
    assert team.project.posts.count() == (8 if form == ".json" else 7)
    assert list(team.project.posts.values_list("metadata", "posted_at").filter(key="2")) == [
        ({"source": "forum"}, None)
    ]
    if form == ".json":
        assert "Left out, as they are no votes: skips (2), drafts (1), predictions (1)." in report["notes"]


def test_label_studios_table_after_pandas(team, tmp_path):
    header, rest = (FOLDER / "label-studio.csv").read_text(encoding="utf-8").split("\n", 1)
    bring(write(tmp_path, "saved.csv", header.title().replace("_", " ") + "\n" + re.sub(r'"(\d)"', r"\1.0", rest)))
    assert votes() == STUDIO_VOTES


@pytest.mark.parametrize("form", [".json", "-min.json", ".csv"])
def test_a_taxonomy_among_other_fields(team, form):
    report = bring(f"label-studio-taxonomy{form}")
    assert votes() == {post: VOTES[post] for post in ("What", "This", "Fans")}
    assert any("“tone”" in note for note in report["notes"])


@pytest.mark.parametrize("form", ["jsonl", "json", "csv", "levels-jsonl", "levels-csv"])
def test_doccano(team, form):
    report = bring(f"doccano-{form}.zip")
    assert (votes(), states()) == (VOTES, STATES)
    assert (report["added"], report["known"], report["rejected"]) == (8, 0, 0)
    assert team.project.posts.get(text="The bus was late,\nbut I made it").metadata == {"source": "forum"}


def test_doccanos_files_one_by_one(team, tmp_path):
    shutil.unpack_archive(FOLDER / "doccano-jsonl.zip", tmp_path)
    for file in sorted(tmp_path.iterdir()):
        bring(file)
    assert (votes(), states()) == (VOTES, STATES)


def test_labels_that_doccanos_members_shared_are_nobodys_votes(team):
    report = bring("doccano-shared-jsonl.zip")
    assert (report["labels"], report["votes"], set(states().values())) == (6, 0, {"settled"})


@pytest.mark.parametrize("form", ["jsonl", "csv", "tsv", "zip"])
@pytest.mark.parametrize("together", [True, False])
def test_potato(team, tmp_path, form, together):
    file = FOLDER / f"potato-annotations.{form}"
    if form == "zip":
        file = shutil.make_archive(tmp_path / "output", "zip", FOLDER, "annotation_output")
    bring("potato-posts.jsonl", *["--labels", file] * together)
    if not together:
        bring(file)
    assert (votes(), states(), team.project.posts.count()) == (VOTES, STATES, 8)


def test_potato_without_its_posts(team):
    with pytest.raises(CommandError, match="Potato's export holds no texts"):
        bring("potato-annotations.csv")


def test_the_same_export_again_adds_nothing(team):
    bring("label-studio.json")
    assert (bring("label-studio.csv")["votes"], votes()) == (0, STUDIO_VOTES)


def test_options(team):
    bring("label-studio.json", "--no-labels")
    assert (team.project.posts.count(), votes()) == (8, {})
    bring("label-studio.json", "--label-column", "a")
    assert votes()["Fans"] == {1: "OFF", 2: "OFF", 3: "OFF"}


@pytest.mark.parametrize(
    ("results", "options", "outcome"),
    [
        ([("tone", "Angry"), ("kind", "Not offensive")], [], NOT),
        ([("aim", "Aimed"), ("kind", "OFF")], [], "“Aimed”, which is not a label"),
        ([("aim", "Aimed"), ("kind", "OFF")], ["--map", "Aimed=TIN"], "OFF/TIN"),
        ([("aim", "Yes"), ("rude", "Yes")], ["--map", "rude:Yes=OFF", "--map", "aim:Yes=TIN"], "OFF/TIN"),
        ([("kind", "None")], [], "“None”, which is not a label"),
        ([("kind", "None")], ["--map", "None=NOT"], NOT),
        ([("aim", "TIN"), ("kind", "NOT")], [], "cannot follow NOT"),
    ],
)
def test_a_choice_is_never_lost_in_silence(team, tmp_path, results, options, outcome):
    file = write(tmp_path, "tasks.json", json.dumps([task(*results)]))
    if " " in outcome:
        with pytest.raises(CommandError, match=outcome):
            bring(file, *options)
    else:
        bring(file, *options)
        assert votes() == {"Text": {1: outcome}}


def test_fields_that_appear_only_late_in_the_file(team, tmp_path):
    tasks = [task(id=n) | {"annotations": []} for n in range(1100)] + [task(("b", "UNT"), ("a", "OFF"), id=1100)]
    bring(write(tmp_path, "tasks.json", json.dumps(tasks)))
    assert votes() == {"Text": {1: UNT}}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.sampled_from([NOT, UNT, IND, GRP, "OFF", "OFF/TIN"]), st.data())
def test_the_order_and_names_of_fields_do_not_matter(tmp_path, label, data):
    names = data.draw(st.lists(st.text("abé .", min_size=1, max_size=3), min_size=3, max_size=3))
    results = data.draw(st.permutations(list(zip(names, label.split("/"), strict=False))))
    file = write(tmp_path, "tasks.json", json.dumps([task(*results)]))
    layout = posts_layout(file, ImportOptions(), LabelReader(preset("olid")[0], {}))
    assert [vote.label for row in layout.table.rows for vote in layout.entry(*row).votes] == [label]


def test_other_archives_and_broken_tasks(team, tmp_path):
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        archive.writestr("posts.csv", "id,text\n1,Hello\n")
    for file in ("doccano-fasttext.zip", tmp_path / "posts.zip"):
        with pytest.raises(CommandError, match="Unpack the zip archive first"):
            bring(file)
    tasks = [task(("a", NOT)), task(id=2) | {"annotations": [{"result": [7]}]}]
    [rejected] = bring(write(tmp_path, "tasks.json", json.dumps(tasks)))["rejected_rows"]
    assert (rejected["line"], rejected["reason"]) == (2, "It is not laid out as Label Studio writes it.")


@pytest.mark.parametrize("file", ["label-studio.json", "doccano-levels-csv.zip"])
def test_the_page_needs_no_choice(team, work, file):
    client = team.client(team.manager)
    upload = SimpleUploadedFile(file, (FOLDER / file).read_bytes())
    preview = client.post("/p/study/import/", {"file": upload}).url
    shown = client.get(preview).context["preview"]
    assert "This is an export from" in shown.notes[0]
    chosen = {field.name: field.value() for field in shown.columns if field.value() is not None}
    client.post(preview, chosen | {"shape": shown.shape, "start": ""})
    work()
    assert states() == STATES

    first, *_ = client.get("/p/study/import/").context["page"]
    client.post("/p/study/import/identify/", {"name": first.pseudonym, "username": "annotator0"})
    work()
    assert "This" not in handed_to(team, team.annotators[0])
    assert "This" in handed_to(team, team.annotators[1])


@pytest.mark.parametrize("joins_first", [True, False])
def test_a_member_of_the_same_name_carries_on(team, joins_first):
    member = team.join("Ann2") if joins_first else None
    bring("doccano-jsonl.zip")
    member = member or team.join("Ann2")
    assert set(handed_to(team, member)) == {"Nobody"}
    assert team.client(member).get("/p/study/my-work/").status_code == 200
    assert [row["name"] for row in command("identify", "study")["annotators"]] == ["ann1", "ann3"]


def test_a_newcomer_does_not_inherit_a_name_that_was_found_to_be_anothers(team):
    bring("doccano-jsonl.zip")
    annotator_for(team.project, team.annotators[0])
    imported = team.project.annotators.get(name="ann2")
    command("identify", "study", "ann2", "annotator0")
    assert annotator_for(team.project, team.join("ann2")).pseudonym != imported.pseudonym


def test_identifying_late_takes_back_a_tie_broken_by_one_of_its_voters(team):
    bring("label-studio.json")
    member, other, _ = team.annotators
    held = handed_to(team, member)
    cast_vote(held["This"], UNT)
    assert states()["This"] == "settled"

    command("identify", "study", "label-studio-2", member.username)
    assert states() == STATES
    assert votes()["This"] == {member.username: UNT, 2: NOT}
    for post in ("This", "That"):
        with pytest.raises(TooLate):
            cast_vote(held[post], NOT)
    assert (set(handed_to(team, member)), set(handed_to(team, other))) == (set(), {"This", "That", "Nobody"})
    assert bring("label-studio.json")["votes"] == 0


def test_two_names_of_one_member_give_one_vote(team):
    bring("label-studio.json")
    for name in ("label-studio-2", "label-studio-3"):
        command("identify", "study", name, "annotator0")
    bring("label-studio.json", "--id-prefix", "again-")
    assert [
        item.votes.filter(standing=True).count() for item in Item.objects.filter(post__text__startswith="What")
    ] == [1, 1]
    with pytest.raises(CommandError, match="nobody is not a member"):
        command("identify", "study", "label-studio-4", "nobody")
