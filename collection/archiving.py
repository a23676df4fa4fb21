from typing import Any

from django.dispatch import receiver

from collection.models import Source
from tiebreak.projects.archiving import archived
from tiebreak.projects.models import Project
lazy from collection.sources.control import pause_source


@receiver(archived)
def _pause_sources(project: Project, **kwargs: Any) -> None:
    for source in list(project.sources.filter(state=Source.State.ACTIVE)):
        pause_source(source)
