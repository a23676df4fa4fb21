"""Gold data, models and the end of a project, by a script."""

from django.contrib.auth.models import User

from modeling.models import Resource
from tests.support.learning import posts
from tiebreak.files import stored_names


def test_gold_data(team, api):
    team.label("NOT", "NOT", text="=1+1")
    old = api.result(api("post", "snapshots/"))["id"]
    team.label("OFF/UNT", "OFF/UNT")
    new = api.result(api("post", "snapshots/"))["id"]
    assert [snapshot["gold"] for snapshot in api.rows("snapshots/")] == [1, 2]
    assert api("get", f"snapshots/{new}/changes/", old=old)["added"] == 1

    assert b"'=1+1" in api("get", "export/", format="csv", snapshot=old)
    assert len(api("get", "export/", what="votes", label=["OFF"]).splitlines()) == 2
    assert [(export["rows"], export["escaped"]) for export in api.rows("exports/")] == [(2, 0), (1, 1)]

    release = api.result(api("post", "releases/", snapshot=new))["release"]
    assert api("get", f"releases/{release}/").startswith(b"PK")
    assert api("post", "takedowns/preview/", ids=["p0"])["posts"] == 1
    takedown = api("post", "takedowns/", ids=["p0", "p9"], reason="Its author asked.")
    api.result(takedown["job"])
    assert (takedown["unknown"], api.rows("takedowns/")[0]["finished"]) == (["p9"], True)
    assert ([post["id"] for post in api.rows("posts/")], api("get", f"snapshots/{old}/")["lost"]) == (
        ["p1"],
        {"NOT": 1},
    )
    assert api.refusal("get", f"releases/{release}/").startswith("409")
    assert ("takedown", "manager", "API") in {(e["action"], e["who"], e["through"]) for e in api.rows("audit-log/")}


def test_archiving_and_deleting(api):
    assert api("put", "archived/", archived=True)["archived_at"]
    assert "archived" in api.refusal("post", "rounds/", name="late")
    assert api("put", "archived/", archived=False)["archived_at"] is None
    assert "Nothing was deleted" in api.refusal("delete", "", confirm="other")
    api("delete", "", confirm="study")
    assert api.rows("/api/v1/projects/") == []


def test_runs(api):
    rows = [f"{n},{text},{label},{'train' if n % 3 else 'test'}\n" for n, (text, label) in enumerate(posts(105))]
    api.result(api("post", "imports/", file=("posts.csv", "".join(["id,text,label,split\n", *rows]).encode())))
    started = api("post", "runs/", recipe="quick", activate=True)
    address = f"runs/{started['run']}/"
    assert (api("get", address)["state"], api.refusal("post", f"{address}activate/")[:3]) == ("queued", "404")
    api.result(started["job"])
    run = api("get", address)
    assert (run["active"], run["models"][0]["levels"][0]["macro_f1"] > 0.9) == (True, True)
    assert api("post", "predict/", texts=["darn rubbish"])["predictions"][0]["label"] == "OFF/UNT"
    for body in ({}, {"texts": [""]}, {"texts": ["a"] * 1001}):
        assert api.refusal("post", "predict/", **body).startswith("400 texts")
    assert len(api("get", f"{address}predictions/").splitlines()) > 35
    assert api("get", "audit-log/")["results"][0]["detail"] == f"Exported the predictions of run {run['run']}."

    guesses = "id,label\n" + "".join(f"{n},NOT\n" for n in range(0, 105, 3))
    api.result(api("post", "runs/outside/", file=("mine.csv", guesses.encode()), snapshot=run["snapshot"]))
    level = api("get", f"{address}compare/", other=api.rows("runs/")[-1]["run"])["levels"][0]
    assert level["first"] > level["second"]
    cases = ("cases.csv", b"functionality,test_case,target_ident\nslur_h,silly clown,mimes\n")
    api.result(api("post", f"{address}hatecheck/", file=cases))
    assert api("get", f"{address}hatecheck/")["hatecheck"]["cases"] == 1
    assert [run["seed"] for run in api("post", f"{address}seeds/", count=2)["runs"]] == [1, 2]
    api("post", f"{address}deactivate/")
    assert "no active model" in api.refusal("post", "predict/", texts=["hello"])


def test_an_admin_registers_word_vectors_that_every_project_can_name(team, api, api_of):
    admin, file = api_of(User.objects.create_superuser("root")), ("tiny.vec", b"lovely 1 0\nsilly 0 1\n")
    assert api.refusal("post", "resources/", name="tiny", file=file).startswith("403")
    assert "cannot be fetched by name" in admin.refusal("post", "resources/", name="tiny")
    admin.result(admin("post", "resources/", name="tiny", file=file))
    assert [(row["name"], row["kind"], row["words"]) for row in api.rows("resources/")] == [("tiny", "vectors", 2)]
    run = team.project.runs.create(name="quick", vectors=Resource.objects.get())
    assert "A run uses" in admin.refusal("delete", "resources/tiny/")
    run.delete()
    admin("delete", "resources/tiny/")
    assert (api.rows("resources/"), stored_names("resources")) == ([], [])


def test_prelabels_and_topping_up(team, api):
    team.add_posts(30)
    api.result(api("post", "samples/", random=30, seed=1, top_up_below=5))
    assert api("get", "top-up/")["top_up"]["below"] == 5
    api("delete", "top-up/")
    assert (api("get", "top-up/")["top_up"], api("get", "prevalence/")["share"]) == (None, None)

    rows = "id,label,confidence\n" + "".join(f"p{n},NOT,0.7\n" for n in range(30))
    api.result(api("post", "prelabels/", file=("mine.csv", rows.encode())))
    ready = api("get", "prelabels/")["ready"]
    assert api("patch", "prelabels/", least_confidence=0.8)["withheld"] == ready > 0
    sway = api("get", "sway/")
    assert (sway["shown"], sway["test_agreement"][0]["level"]) == (0, "A")
