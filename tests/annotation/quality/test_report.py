"""The agreement report, through the API and the command."""

import pytest

from tests.support.team import command

IND, GRP, UNT = "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/UNT"


def fetch(team, user=None, **query):
    return team.client(user or team.researcher).get(f"/api/v1/projects/{team.slug}/agreement/", query)


def test_an_empty_round_has_every_level_and_no_figure(team):
    levels = fetch(team).json()["levels"]
    assert [(level["level"], level["items"]) for level in levels] == [("A", 0), ("B", 0), ("C", 0)]
    assert {level[name] for level in levels for name in ("percent", "alpha", "fleiss", "ac1")} == {None}


def test_a_level_counts_the_items_whose_first_votes_reach_it_together(team):
    for votes in [("NOT", "NOT"), ("NOT", IND, IND), (UNT, IND, IND), (GRP, IND, IND), (IND, IND), (IND,)]:
        team.label(*votes)
    report = command("agreement", team.slug)
    assert [level["items"] for level in report["levels"]] == [5, 3, 2]
    assert [level["percent"] for level in report["levels"]] == pytest.approx([4 / 5, 2 / 3, 1 / 2])
    assert report["whole_path"]["percent"] == pytest.approx(2 / 5)
    assert fetch(team, team.manager).json() == report
