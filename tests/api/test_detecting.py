"""Detection and label review, by a script."""

import json

from tests.support.learning import posts
from tests.support.streams import RUDE, examples, stream


def test_detection(team, api):
    texts, offensive = stream(500)
    team.add_posts(texts)
    assert api.refusal("post", "detections/", examples=["clown"]).startswith("400")
    started = api("post", "detections/", examples=examples(), size=250)
    address = f"detections/{started['id']}/"
    api.result(started["job"])
    scores = [json.loads(line) for line in api("get", f"{address}scores/").splitlines()]
    flagged = [offensive[int(row["id"][1:])] for row in scores if row["flagged"]]
    assert (len(scores), api("get", address)["flagged"]) == (500, len(flagged))
    assert sum(flagged) > len(flagged) / 2

    assert api("post", f"{address}send/", count=2) == {"sent": 2}
    word = api("get", f"{address}keywords/")["keywords"][0]["word"]
    assert (word in RUDE, api("post", f"{address}keywords/", words=[word])) == (True, {"added": 1})
    api("delete", address)
    assert api.rows("detections/") == []


def test_label_review(api):
    wrong = {0: "OFF/UNT", 3: "NOT"}
    rows = [f"{n},{text},{wrong.get(n, label)}\n" for n, (text, label) in enumerate(posts(150))]
    api.result(api("post", "imports/", file=("posts.csv", "".join(["id,text,label\n", *rows]).encode()), split="train"))
    assert "not been ranked" in api.refusal("get", "review/")
    api.result(api("post", "review/"))
    assert sorted(doubt["id"] for doubt in api.rows("review/doubts/", limit=1)) == ["0", "3"]
    assert api("post", "review/doubts/", count=1) == {"sent": 1}
    assert api("get", "review/")["waiting"] == 1
