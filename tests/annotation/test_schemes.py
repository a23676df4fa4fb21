import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Item, KnownAnswer, Prelabel, Vote
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote
from annotation.schemes.loading import PRESETS, current_version, preset, scheme_as_yaml, scheme_from_yaml, scheme_of
from annotation.schemes.mapping import complete_mapping
from annotation.schemes.versions import change_scheme, convert_labels, stamp_of
from annotation.study.checks import add_checks, check_round
from tests.support.rules import GRP, IND, OTH, UNT, assert_rules_hold, outcome, prelabel
from tests.support.schemes import edited, with_a_level_below_untargeted, without_other
from tests.support.team import Team, command
from tiebreak.errors import Refusal, TooLate
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress

OLID = preset("olid")[0]
TWO = "question: Q\nanswers:\n- code: NO\n- code: OFF\n"


@pytest.mark.parametrize("name", PRESETS)
def test_a_downloaded_scheme_loads_again(name):
    scheme = preset(name)[0]
    assert scheme_from_yaml(scheme_as_yaml(scheme)) == scheme


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_codes_are_text_as_people_type_them(encoding):
    scheme = scheme_from_yaml(
        f"{TWO}  offensive: Yes\n- code: 01\n  title: توهین\n".replace("\n", "\r\n").encode(encoding)
    )
    assert scheme.leaves == ["NO", "OFF", "01"]
    assert (scheme.is_offensive("OFF"), scheme.answers["01"].title) == (True, "توهین")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a `question`"),
        ("question: [", "not valid YAML"),
        (TWO + "  ofensive: true", "unknown key `ofensive`"),
        (TWO + "  offensive: maybe", "true or false"),
        (TWO + "  code: X", "Line 5 .* repeats a key"),
        (TWO + "- code: off", "same code"),
        (TWO + "  examples: one", "list of texts"),
        (TWO + '  title: "\\0"', "plain text"),
        (TWO + "  question: And?", "at least two"),
        (TWO + "derived: {name: s, grades: [a, b], mapping: {NO: a}}", "no grade to OFF"),
        (TWO + "derived: {name: label, grades: [a, b], mapping: {NO: a, OFF: b}}", "cannot name"),
        (TWO + "scored: falt", "can only be `flat`"),
        ("&a [*a]", "contains itself"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "too large"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_scheme_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        scheme_from_yaml(text)


def test_severity_follows_from_the_topic():
    scheme = preset("severity")[0]
    assert [scheme.grade_of(label) for label in ("NOT", "HAR/INT", "HAR/SEX", "HAR")] == ["none", "low", "high", None]
    assert OLID.grade_of("NOT") is None


def test_answers_follow_their_parent_or_fold_into_it():
    renamed = edited(OLID, "OFF/TIN", lambda node: node.update(code="AT"))
    assert complete_mapping(OLID, renamed, {"OFF/TIN": "OFF/AT"})[IND] == "OFF/AT/IND"
    by_leaves = {label: label.replace("TIN", "AT") for label in (IND, GRP, OTH)}
    assert complete_mapping(OLID, renamed, by_leaves) == by_leaves | {"OFF/TIN": "OFF/AT"}
    assert complete_mapping(OLID, preset("binary")[0], {}) == dict.fromkeys(["OFF/TIN", IND, GRP, OTH, UNT], "OFF")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, f"has no {OTH}"),
        ({OTH: "X"}, "not in the new"),
        ({"X": GRP}, "not in the present"),
        ({OTH: GRP, GRP: IND}, "stay in use"),
    ],
)
def test_a_mapping_that_orphans_or_confuses_is_refused(given, cause):
    with pytest.raises(Refusal, match=cause):
        complete_mapping(OLID, without_other(OLID), given)


def test_merging_two_answers_converts_every_stored_label(team):
    ruled = team.label(IND, "NOT", UNT)
    adjudicate(ruled, annotator_for(team.project, team.adjudicator), OTH)
    tied = team.label(GRP, OTH)
    prelabel(team.queue(), OTH)
    add_checks(check_round(team.project, "control"), [team.add_posts(1)[0].key], OTH)
    change_scheme(team.project, without_other(OLID), {OTH: GRP})
    for _ in range(2):
        team.project.scheme_versions.filter(number=2).update(applied=False)
        convert_labels(team.project, Progress())
    assert outcome(tied) == ("settled", GRP, "agreement", True)
    assert outcome(ruled) == ("settled", GRP, "adjudication", True)
    assert Prelabel.objects.get().label == KnownAnswer.objects.get().label == GRP
    old, new = tied.votes.filter(annotator__user=team.annotators[1]).order_by("revision")
    assert [(vote.label, vote.scheme, vote.standing) for vote in (old, new)] == [(OTH, 1, False), (GRP, 2, True)]
    assert new.created_at == old.created_at
    assert_rules_hold()


def test_a_vote_from_an_old_page_meets_an_unconverted_one(team):
    item = team.label(OTH)
    change_scheme(team.project, without_other(OLID), {OTH: GRP})
    with pytest.raises(Refusal, match="still being converted"):
        change_scheme(team.project, preset("binary")[0], {})
    team.vote(team.annotators[1], OTH)
    assert outcome(item) == ("settled", GRP, "agreement", True)


@pytest.mark.parametrize(("given", "label"), [({}, UNT), ({UNT: f"{UNT}/MILD"}, f"{UNT}/MILD")])
def test_adding_a_level_leaves_labels_partial_or_deepens_them(team, given, label):
    item = team.label(UNT, UNT)
    prelabel(team.queue(), UNT)
    change_scheme(team.project, with_a_level_below_untargeted(OLID), given)
    convert_labels(team.project, Progress())
    assert outcome(item) == ("settled", label, "agreement", True)
    assert [row.label for row in Prelabel.objects.all()] == list(given.values())
    with pytest.raises(Refusal, match="not a whole label"):
        cast_vote(claim(team.project, team.annotators[0], 1)[0], UNT)


def test_only_a_change_of_structure_after_the_first_label_makes_a_version(team):
    team.queue()
    assert change_scheme(team.project, without_other(OLID), {}).number == 1
    team.vote(team.annotators[0], "NOT")
    reworded = edited(without_other(OLID), "NOT", lambda node: node.update(title="Fine"))
    assert change_scheme(team.project, reworded, {}).number == 1
    assert scheme_of(team.project).answers["NOT"].title == "Fine"
    stamp = stamp_of(current_version(team.project))
    assert change_scheme(team.project, OLID, {}, stamp).number == 2
    with pytest.raises(TooLate):
        change_scheme(team.project, reworded, {}, stamp)


def test_the_second_of_two_editors_is_told_and_keeps_their_draft(team):
    client = team.client(team.manager)

    def save(title, based_on):
        tree = json.dumps(edited(OLID, "NOT", lambda node: node.update(title=title)).data)
        return client.post("/p/study/scheme/", {"tree": tree, "draft": title, "based_on": based_on})

    opened = client.get("/p/study/scheme/").context["based_on"]
    save("Theirs", opened)
    told = save("Mine", opened)
    assert "changed the scheme meanwhile" in told.text
    assert (told.context["draft"], scheme_of(team.project).answers["NOT"].title) == ("Mine", "Theirs")
    save("Mine", told.context["based_on"])
    assert scheme_of(team.project).answers["NOT"].title == "Mine"


def test_the_command_loads_a_scheme(transactional_db, tmp_path):
    team, file = Team(), tmp_path / "scheme.yaml"
    item = team.label(OTH, OTH)
    file.write_text(scheme_as_yaml(without_other(OLID)))
    with pytest.raises(CommandError, match=f"has no {OTH}"):
        command("scheme", "load", "study", file)
    load = ("scheme", "load", "study", file, "--map", f"{OTH}={GRP}")
    assert command(*load, "--dry-run")["mapping"] == {OTH: GRP}
    assert outcome(item)[1] == OTH
    assert command(*load)["version"] == command(*load)["version"] == 2
    assert outcome(item)[1] == GRP
    assert command("scheme", "show", "study", "--number", 1)["labels"] == OLID.leaves


def test_the_page_downloads_and_loads_yaml(team):
    client = team.client(team.manager)
    text = client.get("/p/study/scheme/1.yaml").content.replace(b"code: NOT", b"code: OK")
    stamp = stamp_of(current_version(team.project))
    client.post("/p/study/scheme/", {"file": SimpleUploadedFile("s.yaml", text), "based_on": stamp})
    assert scheme_of(team.project).leaves[0] == "OK"
    assert b"incomplete" in client.post("/p/study/scheme/", {"tree": "{", "based_on": 1}).content
    assert team.client(team.researcher).post("/p/study/scheme/", {}).status_code == 403


def test_renaming_merging_and_regrading_in_the_browser(work, visit):
    team = Team(scheme="severity")
    team.label("HAR/APP", "HAR/APP"), team.label("HAR/INT", "HAR/INT")
    page = visit(team.manager, "/p/study/scheme/")
    topics = page.locator(".answer .answer")
    topics.nth(4).get_by_label("Grade").select_option("medium")
    topics.nth(1).get_by_role("button", name="Remove").click()
    page.get_by_label("Code").nth(1).fill("ABUSE")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Back").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_label("What HAR/APP becomes").select_option("ABUSE/SEX")
    with page.expect_navigation():
        page.get_by_role("button", name="Make the new version").click()
    work()
    version = current_version(team.project)
    assert (version.number, version.applied, version.scheme.grade_of("ABUSE/INT")) == (2, True, "medium")
    assert sorted(Item.objects.values_list("label", flat=True)) == ["ABUSE/INT", "ABUSE/SEX"]
    assert Vote.objects.filter(standing=True, scheme=2).count() == 4


def test_the_structure_waits_for_a_running_import(team):
    start_job("import", team.project, {}, foreground=True)
    Job.objects.update(state=Job.State.RUNNING)
    with pytest.raises(Refusal, match="import"):
        change_scheme(team.project, without_other(OLID), {})
