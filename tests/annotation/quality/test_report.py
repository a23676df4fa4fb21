"""The agreement report, through the API and the command."""

import io
import json
import re
from datetime import date, timedelta

import krippendorff
import numpy as np
import pytest
from django.core.management import call_command
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from annotation.agreement.levels import distinct_levels, scheme_levels
from annotation.models import Round
from annotation.quality.agreement import Agreement
from annotation.schemes.tree import Scheme
from annotation.tallies import MOST_PAIRED, Facts, recount
from tests.support.tallies import add_votes
from tests.support.team import Team, command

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


def test_the_worked_check(team):
    ann, bob = team.annotators[:2]
    pairs = [(UNT, UNT)] + 4 * [(UNT, "NOT")] + 4 * [("NOT", UNT)] + 91 * [("NOT", "NOT")]
    add_votes(team, [{ann: one, bob: other} for one, other in pairs])
    level, below, _ = fetch(team).json()["levels"]
    [pair] = level["pairs"]
    found = [level["percent"], level["fleiss"], pair["cohen"], level["ac1"]]
    assert [round(figure, 3) for figure in found] == [0.92, 0.158, 0.158, 0.912]
    assert level["confusion"] == {"classes": ["NOT", "OFF"], "items": [[91, 8], [8, 1]]}
    assert [(one["class"], one["items"], round(one["specific"], 3)) for one in level["classes"]] == [
        ("NOT", 99, 0.958),
        ("OFF", 9, 0.2),
    ]
    assert (below["items"], below["percent"], below["alpha"], below["alpha_interval"]) == (1, 1, None, None)

    out = io.StringIO()
    call_command("agreement", team.slug, stdout=out)
    assert re.search(r"Cohen's kappa, annotator0 and annotator1 \(n = 100\) +0.158  95% interval", out.getvalue())
    assert re.search(r"Fleiss' kappa +undefined", out.getvalue())


def test_hs_brexit_pair_by_pair(db, corpora):
    team = Team(scheme="binary")
    posts = [
        post
        for file in sorted((corpora / "hs-brexit").glob("*.json"))
        for post in json.loads(file.read_text()).values()
    ]
    names = posts[0]["annotators"].split(",")
    answers = np.array([post["annotations"].split(",") for post in posts], int)
    add_votes(team, [dict(zip(names, (("NOT", "OFF")[n] for n in row), strict=True)) for row in answers])
    [level] = command("agreement", team.slug)["levels"]
    assert (level["items"], level["votes"], len(level["pairs"])) == (1120, 6720, 15)
    assert level["alpha"] == pytest.approx(krippendorff.alpha(answers.T, level_of_measurement="nominal"))
    assert level["fleiss"] == pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(answers)[0]))
    for pair in level["pairs"]:
        one, other = (answers[:, names.index(name)] for name in pair["annotators"])
        assert pair["items"] == 1120
        assert pair["percent"] == pytest.approx(np.mean(one == other))
        assert pair["cohen"] == pytest.approx(cohen_kappa_score(one, other))


def test_with_many_votes_a_level_compares_those_that_reach_it(team):
    add_votes(team, [{"a": "NOT", "b": UNT, "c": IND, "d": GRP}, {"a": "NOT", "b": "NOT", "c": "NOT", "d": IND}])
    levels = command("agreement", team.slug)["levels"]
    assert [(level["items"], level["votes"]) for level in levels] == [(2, 8), (1, 3), (1, 2)]
    assert [level["percent"] for level in levels] == pytest.approx([1 / 2, 1 / 3, 0])
    assert [pair["annotators"] for pair in levels[2]["pairs"]] == [["c", "d"]]


def test_a_vote_that_stops_short_is_compared_as_far_as_it_goes(team):
    add_votes(team, [{"a": "OFF", "b": IND}, {"a": "OFF/TIN", "b": UNT}, {"a": "NOT", "b": "OFF"}], guideline=0)
    report = command("agreement", team.slug)
    assert [level["items"] for level in report["levels"]] == [3, 1, 0]
    whole = report["whole_path"]
    assert (whole["items"], whole["percent"], whole["pairs"][0]["percent"]) == pytest.approx((3, 1 / 3, 1 / 3))
    assert whole["guidelines"][0]["guideline"] is None


def test_a_derived_grade_has_an_ordinal_alpha(db):
    team = Team(scheme="severity")
    ranks = {"NOT": 0, "HAR/INT": 1, "HAR/POL": 2, "HAR/RAC": 2, "HAR/SEX": 3}
    pairs = [("NOT", "NOT"), ("NOT", "HAR/INT"), ("HAR/POL", "HAR/RAC"), ("HAR/SEX", "HAR/RAC"), ("HAR/SEX", "HAR/SEX")]
    add_votes(team, [{"a": one, "b": other} for one, other in pairs])
    [grade] = command("agreement", team.slug)["other_levels"]
    expected = krippendorff.alpha([[ranks[pair[n]] for pair in pairs] for n in (0, 1)], level_of_measurement="ordinal")
    assert (grade["metric"], grade["alpha"], grade["percent"]) == ("ordinal", pytest.approx(expected), 0.6)


def test_questions_that_share_a_level_are_also_reported_apart():
    def question(*codes, **more):
        return {"question": "Which?", "answers": [{"code": code} for code in codes], **more}

    tree = {
        "question": "First?",
        "answers": [{"code": "X"} | question("1", "2", "3", ordered=True), {"code": "Y"} | question("1", "2")],
    }
    levels = {level.name: level for level in distinct_levels(Scheme.parse(tree))}
    assert {name: level.ordered for name, level in levels.items() if "B" in name} == {
        "B": False,
        "B after X": True,
        "B after Y": False,
    }
    assert levels["B"].compare("X/1", "Y/1") is None
    assert levels["B"].groups(((1, "X/1"), (2, "X/2"), (1, "Y/1"))) == [((1, "X/1"), (2, "X/2"))]


def test_rounds_and_arms_are_reported_apart(team):
    pilot = Round.objects.create(project=team.project, name="pilot", yields_gold=False)
    add_votes(team, 3 * [{"a": "NOT", "b": UNT}], round=pilot)
    add_votes(team, 2 * [{"a": "NOT", "b": "NOT"}])
    add_votes(team, [{"a": "NOT", "b": UNT}], arm="lexicon")

    def first_level(**query):
        level = fetch(team, **query).json()["levels"][0]
        assert level["pairs"][0]["items"] == level["items"]
        return level["items"], round(level["percent"], 2)

    assert [first_level(), first_level(arm="random"), first_level(round="pilot")] == [(3, 0.67), (2, 1), (3, 0)]
    assert fetch(team, arm="randm").json()["detail"].endswith("There are: lexicon, random.")
    assert fetch(team, round="pilto").json()["detail"].endswith("There are: main, pilot.")
    assert [fetch(team, **query).status_code for query in ({"round": "\0"}, {"people": "x"})] == [400, 400]


@pytest.mark.parametrize(("days", "periods", "width"), [(5, 5, 1), (60, 9, 7), (400, 20, 21)])
def test_the_trend_cuts_a_long_study_into_weeks(team, days, periods, width):
    monday = date(2025, 1, 6)
    recount(
        {
            Facts(team.round.pk, "random", "train", first_votes="1:NOT 2:NOT", guideline=1 + day % 2, voted_on=on): 2
            for day in range(days)
            for on in [monday + timedelta(day)]
        }
    )
    agreement = Agreement(team.round)
    level = scheme_levels(agreement.scheme)[0]
    trend = agreement.trend(level)
    assert (len(trend), sum(period["items"] for period in trend)) == (periods, 2 * days)
    assert (trend[1]["from"], trend[1]["to"]) == (monday + timedelta(width), monday + timedelta(2 * width - 1))
    assert [(one["guideline"], one["items"]) for one in agreement.guidelines(level)][1] == (2, days // 2 * 2)


def test_a_crowd_too_large_to_tally_by_pairs_gives_the_same_pairs(team):
    crowd = {f"person{n:02}": UNT if n % 2 else "NOT" for n in range(MOST_PAIRED + 1)}
    add_votes(team, [crowd, {"person00": UNT, "person01": UNT}])
    report = command("agreement", team.slug, "--people", 3)
    assert (report["annotators"], report["annotators_in_pairs"]) == (MOST_PAIRED + 1, 3)
    assert [(pair["items"], pair["percent"]) for pair in report["levels"][0]["pairs"]] == [(2, 0.5), (1, 1), (1, 0)]


def test_only_readers_get_figures_and_only_managers_names(team):
    team.label("NOT", "NOT")
    assert [fetch(team, user).status_code for user in (team.annotators[0], team.adjudicator)] == [403, 403]
    assert fetch(team, Team("other").manager).status_code == 404
    assert b"annotator0" in fetch(team, team.manager).content
    assert b"annotator0" not in fetch(team).content
