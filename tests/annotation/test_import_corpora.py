"""The public corpora import with the counts that their README gives."""

from collections import Counter

import pytest

from annotation.models import Vote
from tests.support.files import gold
from tests.support.team import Team, command

pytestmark = pytest.mark.django_db(transaction=True)

DRAVIDIAN = "--map Not_offensive=NOT --map Offensive_Untargetede=UNT " + " ".join(
    [
        *(f"--map Offensive_Targeted_Insult_{pair}" for pair in ("Individual=IND", "Group=GRP", "Other=OTH")),
        *(f"--map not-{language}=LANG" for language in ("Tamil", "Kannada", "Malayalam")),
    ]
)
HEADERLESS = f"--no-header --text-column 1 --label-column 2 {DRAVIDIAN}"
HATECHECK = "--label-column label_gold --map hateful=OFF --map non-hateful=NOT"
# The file, its options, the rejected rows, and the labels by their last answer.
CORPORA = [
    ("dravidian-codemix/kannada_offensive_dev.csv", HEADERLESS, 0, "NOT 426 UNT 33 IND 66 GRP 45 OTH 16 LANG 191"),
    ("dravidian-codemix/mal_full_offensive_dev.csv", HEADERLESS, 0, "NOT 1779 UNT 20 IND 24 GRP 13 LANG 163"),
    (
        "davidson/labeled_data.csv",
        "--label-column class --map 0=GRP --map 1=OFF --map 2=NOT",
        0,
        "GRP 1430 OFF 19190 NOT 4163",
    ),
    ("pars-off/Pars-OFF_levelc_test.csv", "", 0, "IND 170 GRP 79 OTH 37"),
    ("phate/val_simple.csv", "--label-column HateSpeech --map 0=NOT --map 1=OFF", 0, "OFF 323 NOT 383"),
    ("parsoffensive/ParsOffensive.xlsx", "--map Neutral=NOT --map Offensive=OFF", 1, "NOT 5213 OFF 3219"),
    ("hatecheck/hatecheck_cases_final_hindi.csv", HATECHECK, 0, "OFF 2488 NOT 1077"),
    ("hs-brexit/HS-Brexit_dev.json", "--label-column hard_label --map 0=NOT --map 1=OFF", 0, "OFF 19 NOT 149"),
]


def last_answers(project):
    return Counter(label.rpartition("/")[2] for label in gold(project).values())


@pytest.mark.parametrize(("file", "options", "rejected", "labels"), CORPORA, ids=[row[0] for row in CORPORA])
def test_counts(corpora, file, options, rejected, labels):
    team = Team(scheme="dravidian")
    assert command("import", "study", corpora / file, *options.split())["rejected"] == rejected
    assert last_answers(team.project) == dict(zip(labels.split()[::2], map(int, labels.split()[1::2]), strict=True))


def test_olid(corpora, team):
    levels = [f"--label-column=subtask_{level}" for level in "abc"]
    command("import", "study", corpora / "olid/olid-training-v1.0.tsv", *levels, "--split=train")
    training = last_answers(team.project)
    assert training == {"NOT": 8840, "UNT": 524, "IND": 2407, "GRP": 1074, "OTH": 395}
    for level in "abc":
        files = [corpora / f"olid/testset-level{level}.tsv", "--labels", corpora / f"olid/labels-level{level}.csv"]
        command("import", "study", *files, "--split=test")
    assert last_answers(team.project) - training == {"NOT": 620, "UNT": 27, "IND": 100, "GRP": 78, "OTH": 35}


def test_convabuse_has_a_row_for_each_vote(corpora, team):
    options = [f"--id-column={column}" for column in ("conv_id", "prev_agent", "prev_user", "agent", "user")]
    options += [f"--map=is_abuse.{grade}={'OFF' if grade < 0 else 'NOT'}" for grade in range(-3, 2)]
    file = corpora / "convabuse/ConvAbuseEMNLPfull.csv"
    report = command("import", "study", file, "--text-column=user", "--label-column=is_abuse.*", *options)
    assert (report["added"], report["known"] + report["rejected"]) == (4185, 357)
    sizes = Counter(min(size, 4) for size in Counter(Vote.objects.values_list("item", flat=True)).values())
    assert (sizes, team.project.annotators.count()) == ({2: 1094, 3: 2445, 4: 646}, 8)


def test_hs_brexit_has_parallel_lists_of_votes(corpora, team):
    file = corpora / "hs-brexit/HS-Brexit_train.json"
    report = command("import", "study", file, "--votes-column=annotations", "--map=0=NOT", "--map=1=OFF")
    assert (report["votes"], report["unsettled"], team.project.annotators.count()) == (6 * 784, 58, 6)
