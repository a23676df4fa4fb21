import re
import shlex
import shutil
from pathlib import Path

from django.contrib.auth.models import User

from annotation.queue.claiming import claim
from annotation.queue.voting import cast_vote
from tests.support.releases import load_dataset  # noqa: F401
from tests.support.team import command
from tiebreak.projects.models import Project

DOCS = Path(__file__).parents[1] / "docs"


def break_the_ties():
    """What the reader does in the browser."""
    project, ties = Project.objects.get(), 0
    while assignments := claim(project, User.objects.get(username="me"), 1):
        cast_vote(assignments[0], assignments[0].item.votes.first().label)
        ties += 1
    return ties


def test_the_tutorial_runs_as_written(transactional_db, tmp_path, monkeypatch, load_dataset):  # noqa: F811
    monkeypatch.chdir(shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial"))
    replies, names = {}, {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for program, name, *words in map(shlex.split, block.splitlines()):
            assert program == "tiebreak"
            replies[name] = break_the_ties() if name == "serve" else command(name, *words)

    posts = Project.objects.get().posts.count()
    assert 0 < replies["serve"] < 30
    assert sum(names["data"].num_rows.values()) == replies["snapshot"]["gold"] == posts
    assert replies["train"]["snapshot_hash"] == replies["release"]["hash"] == replies["snapshot"]["hash"]
    assert replies["release"]["masked"]["handle"] > 0
    card, best = Path("dataset/README.md").read_text(), replies["train"]["best"]
    [score] = (model["levels"][0]["macro_f1"] for model in replies["train"]["models"] if model["name"] == best)
    assert re.search(rf"\| quick \| {best} \| Level A \| test split \| \d+ \| {score:.3f} \|", card)
    assert f"The whole pool of {posts} posts was labelled" in card
