"""Nothing that a manager types or uploads points at the server's files or code."""

import pytest
import yaml
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.schemes.loading import scheme_from_yaml
from modeling.learning.catalogue import read_recipe
from modeling.runs.starting import plan_run
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job


def test_a_recipe_is_never_a_path(team, tmp_path):
    (file := tmp_path / "own.yaml").write_text("extends: quick")
    assert plan_run(team.project, str(file), trusted=True).name == "own"
    for name in (str(file), str(tmp_path / "missing.yaml"), "../recipes/quick"):
        with pytest.raises(Refusal, match=r"There is no recipe .* Choose from"):
            plan_run(team.project, name)
    with pytest.raises(Refusal, match="Choose from"):
        read_recipe(f"extends: {file.with_suffix('')}".encode())


@pytest.mark.parametrize("encoder", ["/srv/encoder", "~", "..", "someone/any-model"])
@pytest.mark.parametrize("place", ["settings", "grid", "features"])
def test_an_uploaded_recipe_names_only_preset_encoders(team, encoder, place):
    User.objects.filter(pk=team.manager.pk).update(is_staff=True)
    team.manager.user_permissions.add(Permission.objects.get(codename="add_run"))
    model = {
        "settings": {"learner": "transformer", "settings": {"encoder": encoder}},
        "grid": {"learner": "transformer", "grid": {"encoder": ["roberta", encoder]}},
        "features": {"learner": "svm", "features": [{"kind": "sentences", "encoder": encoder}]},
    }[place]
    file = SimpleUploadedFile("own.yaml", yaml.safe_dump({"models": {"m": model}}).encode())
    form = {"project": team.project.pk, "recipe": "quick", "own_recipe": file}
    assert "Only an admin can name an encoder" in team.client(team.manager).post("/admin/modeling/run/add/", form).text
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    "recipe",
    [
        "models: !!python/name:os.getcwd",
        "models: {m: {learner: sklearn.svm.SVC, features: [word]}}",
        "models: {m: {learner: svm, features: [{kind: word, input: filename}]}}",
        "models: {m: {learner: adaboost, features: [word], settings: {estimator: os.getcwd}}}",
    ],
)
def test_a_recipe_names_no_code(team, recipe):
    with pytest.raises(Refusal):
        plan_run(team.project, ("own", read_recipe(recipe.encode())))


def test_a_scheme_runs_no_code(tmp_path):
    with pytest.raises(Refusal):
        scheme_from_yaml(f"!!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert not (tmp_path / "made").exists()


def test_a_name_on_a_page_is_never_a_path(team, tmp_path):
    (file := tmp_path / "server.yaml").write_text("private")
    manager = team.client(team.manager)
    manager.post("/new-project/", {"name": "n", "slug": "n", "language": "en", "scheme": str(file)})
    manager.post("/p/study/lexicons/", {"language": "../../"})
    manager.post("/p/study/lexicons/", {"name": "words", "file": str(file)})
    assert not team.project.lexicons.exists()
    assert not Job.objects.exists()
    assert team.manager.memberships.count() == 1
    with pytest.raises(Refusal, match="is not registered"):
        plan_run(team.project, "stacking-classical", vectors=str(file))
