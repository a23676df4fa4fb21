import re

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Guideline, Round, SchemeVersion
from annotation.schemes.tree import Scheme
from tiebreak.errors import Refusal
from tiebreak.projects.members import set_role
from tiebreak.projects.models import Project, Role

SLUG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,49}")
LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})?")


@transaction.atomic
def create_project(
    slug: str,
    scheme: Scheme,
    guidelines: str = "",
    *,
    name: str = "",
    language: str = "en",
    dev_percent: int = 10,
    test_percent: int = 20,
    manager: User | None = None,
) -> Project:
    language = language.lower()
    if not SLUG.fullmatch(slug):
        raise Refusal(f"“{slug}” cannot be a project's short name: use up to 50 Latin letters, digits, - and _.")
    if len(name) > 120:
        raise Refusal("A project's name has at most 120 characters.")
    if not LANGUAGE.fullmatch(language):
        raise Refusal(f"“{language}” is not a language code. Use one such as en, fa or ta.")
    if min(dev_percent, test_percent) < 0 or dev_percent + test_percent >= 100:
        raise Refusal("The dev and test shares must be 0 or more, and leave something for training.")
    if Project.objects.filter(slug__iexact=slug).exists():
        raise Refusal(f"There is a project “{slug}” already.")
    project = Project.objects.create(
        slug=slug, name=name or slug, language=language, dev_percent=dev_percent, test_percent=test_percent
    )
    SchemeVersion.objects.create(project=project, number=1, tree=scheme.data)
    Guideline.objects.create(project=project, number=1, text=guidelines)
    Round.objects.create(project=project, name=Round.MAIN)
    if manager:
        set_role(project, manager, Role.MANAGER)
    return project
