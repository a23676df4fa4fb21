"""All that a manager does on the pages, done by a script."""

import pytest
from django.contrib.auth.models import User

from annotation.queue.voting import cast_vote, flag
from tests.support.team import command
from tiebreak.errors import TooLate

POSTS = "id,text,verdict\n1,A lovely morning,fine\n2,You silly clown,rude\n3,,\n4,What a darn mess,\n5,Tea is ready,\n"
FILE = ("posts.csv", POSTS.encode())


def test_projects(team, api, api_of):
    made = api("post", "/api/v1/projects/", slug="second", scheme="binary", language="fa")
    assert (made["name"], made["language"], made["test_percent"]) == ("second", "fa", 20)
    assert api("get", "/api/v1/projects/second/")["role"] == "manager"
    assert api("get", "/api/v1/projects/second/scheme/")["labels"] == ["NOT", "OFF"]
    assert api.refusal("post", "/api/v1/projects/", slug="Second") == "400 There is a project “Second” already."
    assert [row["slug"] for row in api_of(team.researcher).rows("/api/v1/projects/")] == ["study"]


def test_members(api, api_of, client):
    admin = api_of(User.objects.create_superuser("root"))
    link = admin("post", "members/", username="newcomer", role="annotator")["link"]
    assert api("post", "members/", username="Newcomer", role="researcher")["link"] is None
    assert client.get(link).context["known"].username == "newcomer"
    assert {"username": "newcomer", "role": "researcher"} in api.rows("members/", limit=2)
    api("delete", "members/newcomer/")
    assert len(api.rows("members/")) == 6
    assert "only manager" in api.refusal("delete", "members/manager/")

    link = api("post", "invitations/", role="annotator")["link"]
    assert client.get(link).status_code == 200
    api("delete", f"invitations/{api.rows('invitations/')[0]['id']}/")
    assert client.get(link).status_code == 404


def test_a_manager_can_neither_make_an_account_nor_learn_of_one(api):
    User.objects.create_user("outsider")
    [refusal] = {api.refusal("post", "members/", username=name, role="annotator") for name in ("outsider", "nobody")}
    assert "Make an invitation" in refusal
    assert not User.objects.filter(username="nobody").exists()
    assert len(api.rows("members/")) == 6


def test_imports_and_the_pool(team, api, api_of):
    job = api("post", "imports/", file=FILE, label_columns=["verdict"], map=["fine=NOT", "rude=IND"], split="test")
    report = api.result(job)
    assert (report["added"], report["labels"], report["rejected"]) == (4, 2, 1)
    assert b"Its text is empty" in api("get", f"imports/{job['id']}/rejected/")
    assert api_of(team.researcher)("get", job["url"])["result"] == {"summary": report["summary"]}

    assert [post["id"] for post in api.rows("posts/", limit=3)] == ["5", "4", "2", "1"]
    [post] = api.rows("posts/", q="clown")
    assert (post["label"], post["split"], post["states"]) == ("OFF/TIN/IND", "test", {"main": "settled"})
    [origin] = api.rows("origins/")
    assert [post["id"] for post in api.rows("posts/", state="gold:NOT", source=origin["id"])] == ["1"]
    assert api.refusal("get", "posts/", state="odd").startswith("400 state: Select a valid choice.")

    failed = api("post", "imports/", file=FILE, label_columns=["verdict"])
    api.work()
    assert "“fine”, which is not a label" in api("get", failed["url"])["error"]
    assert [job["id"] for job in api.rows("jobs/", state="failed")] == [failed["id"]]


def test_lexicons_and_samples(api):
    api.result(api("post", "imports/", file=FILE))
    lexicon = api("post", "lexicons/", file=("rude.txt", b"clown\ndarn\n"))
    address = f"lexicons/{lexicon['id']}/"
    assert (lexicon["name"], api("patch", address, off=["darn"])["active"]) == ("rude", 1)
    assert "has no category" in api.refusal("patch", address, categories=["x"])
    api.result(api("post", f"{address}audit/"))
    terms = {term["text"]: (term["enabled"], term["audit"]["posts"]) for term in api.rows(f"{address}terms/")}
    assert (terms["clown"], terms["darn"][0]) == ((True, 1), False)

    assert "needs both" in api.refusal("post", "samples/", lexicon="rude")
    assert api.result(api("post", "samples/", lexicon="rude", size=5, seed=0))["queued"] == 1
    assert [(sample["seed"], sample["queued"]) for sample in api.rows("samples/")] == [(0, 1)]
    assert [post["id"] for post in api.rows("posts/", state="open")] == ["2"]
    api("delete", address)
    assert api.rows("lexicons/") == []


def test_a_job_can_be_cancelled(team, api):
    team.add_posts(2)
    job = api("post", "samples/", all=True)
    assert api("post", f"jobs/{job['id']}/cancel/")["state"] == "cancelled"
    api.work()
    assert api.rows("samples/") == []


def test_sources(team, api, api_of):
    assert "does not apply" in api.refusal("post", "sources/", kind="bluesky", name="sky", server="a.example")
    assert "needs a cap" in api.refusal("post", "sources/", kind="x-search", name="x", key="secret-key")
    source = api("post", "sources/", kind="x-search", name="x", key="secret-key", cap=50, query="tea -is:retweet")
    address = f"sources/{source['id']}/"
    assert api("patch", address, cap=80)["cap"] == 80
    shown = api("get", address)
    assert (shown["settings"]["strategy"], "secret-key" in str(shown)) == ("query", False)
    assert "settings" not in api_of(team.researcher)("get", address)
    assert api("post", f"{address}start/")["state"] == "starting"
    assert "Pause" in api.refusal("delete", address)
    assert api("post", f"{address}pause/")["state"] == "paused"
    assert api("get", "recheck/", source=source["id"]) == {"posts": 0, "cost": 0}
    assert api("post", "recheck/")["id"] == api("post", "recheck/")["id"]
    api("delete", address)

    lookup = api(
        "post", "sources/", kind="x-lookup", name="ids", key="k", cap=9, ids_file=("ids.txt", b"123456789012\n")
    )
    assert team.project.sources.get(pk=lookup["id"]).targets.count() == 1


def test_the_scheme_and_guidelines(team, api):
    team.label("NOT", "NOT")
    read = api("get", "scheme/")
    read["scheme"]["answers"][0]["code"] = "FINE"
    assert "NOT" in api.refusal("put", "scheme/", scheme=read["scheme"])
    change = {"scheme": read["scheme"], "map": {"NOT": "FINE"}, "based_on": read["stamp"]}
    assert api("put", "scheme/", **change, dry_run=True)["version"] == 2
    assert api("get", "scheme/")["version"] == 1
    api.result(api("put", "scheme/", **change)["job"])
    assert [post["label"] for post in api.rows("posts/")] == ["FINE"]
    assert api("get", "scheme/", version=1)["labels"][0] == "NOT"

    assert api("post", "guidelines/", text="Be kind.", change="Shorter")["number"] == 2
    assert api.refusal("post", "guidelines/", text="Be fair.", change="Late", based_on=1).startswith("409")
    assert (api.rows("guidelines/")[0]["text"], api("get", "rounds/main/")["guideline"]) == ("Be kind.", 2)

    api("patch", "protection/", support_url="help@example.org")
    saved = api("patch", "protection/", daily_limit=5)
    assert (saved["support_url"], saved["daily_limit"]) == ("mailto:help@example.org", 5)


def test_rounds_and_checks(team, api):
    team.label("NOT", "NOT")
    pilot = api("post", "rounds/", name="pilot", pilot=True, people=["annotator0", "annotator1"])
    assert (pilot["yields_gold"], pilot["people"]) == (False, ["annotator0", "annotator1"])
    assert "not a member" in api.refusal("patch", "rounds/main/", people=["researcher"])
    assert api("patch", "rounds/main/", own_quotas={"annotator0": 3})["own_quotas"] == {"annotator0": 3}

    assert api("post", "checks/practice/posts/", draw=1) == {"added": 1}
    assert api("put", "checks/practice/", on=True, percent=50)["on"]
    api("put", "practice/", username="annotator2", passed=True)
    assert [each["annotator"] for each in api("get", "checks/practice/")["people"] if each["practice"]] == [
        "annotator2"
    ]
    [check] = api.rows("checks/practice/posts/")
    api("delete", "checks/practice/posts/", id=check["id"])
    assert not api("get", "checks/practice/")["on"]

    team.label("OFF/UNT", "OFF/UNT")
    assert api("get", "rounds/pilot/send/", label="OFF") == {"matching": 1}
    assert api.result(api("post", "rounds/pilot/send/", label="OFF"))["queued"] == 1
    assert [round["items"] for round in api.rows("rounds/")] == [2, 1]


def test_discussing_a_pilot_locks_the_votes_that_were_shown(team, api):
    api("post", "rounds/", name="pilot", pilot=True, people=["annotator0", "annotator1"])
    leases = []
    for second in ("OFF/UNT", "NOT", "OFF/TIN/IND"):
        team.queue(1, round=team.project.rounds.get(name="pilot"))
        leases.append(team.vote(team.annotators[0], "NOT"))
        team.vote(team.annotators[1], second)
    [topic] = api("post", "rounds/pilot/discussion/", limit=1)["topics"]
    said = {vote["annotator"]: vote["label"] for vote in topic["votes"]}
    assert (topic["post"]["id"], said) == ("p0", {"annotator0": "NOT", "annotator1": "OFF/UNT"})
    with pytest.raises(TooLate):
        cast_vote(leases[0], "OFF/UNT")
    cast_vote(leases[2], "OFF/UNT")
    assert [each["post"]["id"] for each in api("post", "rounds/pilot/discussion/", after=topic["id"])["topics"]] == [
        "p2"
    ]


def test_votes(team, api):
    team.label("NOT", "NOT")
    team.label("NOT", "OFF/UNT", "OFF/UNT")
    votes = api.rows("votes/", limit=2)
    assert [(vote["post"], vote["kind"]) for vote in votes][1:] == [
        ("p0", "first"),
        *[("p1", "first")] * 2,
        ("p1", "tie-break"),
    ]
    assert "annotator0" not in str(votes)
    assert api.rows("votes/", post="p1", round="main") == votes[2:]
    assert api("get", "agreement/")["levels"] == command("agreement", "study")["levels"]
    assert len(api("get", "hours/")["days"]) == 3

    assert api("get", "withdrawals/", annotator="annotator2")["gold_at_stake"] == 1
    api.result(api("post", "withdrawals/", annotator="annotator2"))
    assert api.rows("votes/") == votes[:-1]

    flag(team.vote(team.adjudicator, "NOT"), "Is this sarcasm?")
    assert [(each["post"], each["note"]) for each in api.rows("flags/")] == [("p1", "Is this sarcasm?")]
    api("post", "decisions/", post="p1", decision="adjudicate")
    assert (api.rows("flags/"), api("post", "disputes/")["dispute"]["post"]["id"]) == ([], "p1")


def test_moving_in(api):
    api.result(api("post", "imports/", file=("votes.csv", b"id,text,annotator,label\n1,Hello,kim,NOT\n")))
    assert [(row["name"], row["votes"]) for row in api.rows("imported-annotators/")] == [("kim", 1)]
    api.result(api("post", "imported-annotators/", name="kim", username="manager"))
    assert (api.rows("imported-annotators/"), api("post", "assignments/")["assignments"]) == ([], [])


@pytest.mark.parametrize(
    ("method", "address", "field", "more"),
    [
        ("post", "imports/", "file", {}),
        ("post", "imports/", "files", {"file": FILE}),
        ("post", "imports/", "labels", {"file": FILE}),
        ("post", "lexicons/", "file", {}),
        ("post", "sources/", "ids_file", {"kind": "x-lookup", "name": "x", "key": "k", "cap": 9}),
        ("post", "/api/v1/projects/", "scheme", {"slug": "other"}),
        ("put", "scheme/", "scheme", {}),
        ("post", "runs/", "recipe", {}),
        ("post", "runs/", "vectors", {"recipe": "stacking-classical"}),
        ("post", "runs/outside/", "file", {"snapshot": "1"}),
    ],
)
def test_nothing_makes_the_server_read_its_own_files(team, api, tmp_path, method, address, field, more):
    (own := tmp_path / "own.yaml").write_text("extends: quick\n")
    refusal = api.refusal(method, address, **more, **{field: str(own)})
    assert (refusal[:3], field in refusal, team.project.jobs.count()) == ("400", True, 0)
