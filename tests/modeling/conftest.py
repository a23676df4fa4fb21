import csv

import pytest

from modeling.runs.starting import train
from tests.support.learning import posts
from tests.support.team import command


@pytest.fixture
def write_csv(tmp_path):
    def write(name, *rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def labelled(transactional_db, team, write_csv):
    """A team whose project has 70 training posts and 35 test posts, which `team.test_rows` lists."""
    for split, count in (("train", 70), ("test", 35)):
        team.test_rows = [(f"{split}{n}", *pair) for n, pair in enumerate(posts(count, seed=count))]
        command(
            "import", team.slug, write_csv(f"{split}.csv", ("id", "text", "label"), *team.test_rows), "--split", split
        )
    return team


@pytest.fixture
def run(labelled):
    return train(labelled.project)
