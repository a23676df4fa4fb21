from django.conf import settings

from modeling.demo.colleagues import SLUG, follow_the_visitor
from tiebreak.jobs.kinds import chore
from tiebreak.projects.models import Project


@chore
def simulate_colleagues() -> None:
    if settings.DEMO:
        for project in Project.objects.filter(slug=SLUG):
            follow_the_visitor(project)
