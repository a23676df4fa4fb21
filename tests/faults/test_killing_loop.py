from django.core.files.base import ContentFile

from annotation.models import Item, Prelabel
from annotation.prelabels import posts_to_prelabel, set_prelabelling
from collection.sampling.plan import Plan
from modeling.runs.uploads import stash
from tests.faults.killing import covers
from tests.support.learning import posts
from tests.support.team import command
from tiebreak.jobs.lifecycle import start_job


@covers("guided-sample", "import-prelabels")
def test_a_guided_draw_and_a_file_of_prelabels(team, work_with_kills):
    team.add_posts(6)
    start_job("guided-sample", team.project, Plan(model=3, examples=["post number p1"]).given())
    start_job("import-prelabels", team.project, stash(ContentFile(b"id,label\np0,NOT\np1,UNT\n", "said.csv")))
    work_with_kills()
    assert (team.project.samples.count(), Item.objects.filter(arm="model", split="train").count()) == (1, 3)
    assert sorted(Prelabel.objects.values_list("label", flat=True)) == ["NOT", "OFF/UNT"]


@covers("retrain", "fill-prelabels")
def test_retraining_and_filling_in(team, tmp_path, work_with_kills):
    for split, count in (("train", 8), ("test", 2)):
        rows = [f"{text},{label}" for text, label in posts(count, ("NOT", "OFF/UNT"), count)]
        (tmp_path / "gold.csv").write_text("\n".join(["text,label", *rows]))
        command("import", "study", tmp_path / "gold.csv", "--split", split)
    set_prelabelling(team.project, retrain=True)
    for kind in ("retrain", "fill-prelabels"):
        team.queue(3)
        start_job(kind, team.project, {})
        work_with_kills()
        assert Prelabel.objects.count() == posts_to_prelabel(team.project).count() > 0
    assert team.project.runs.get().is_active
