from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from tests.support.routes import MANAGERS, READERS, Route


def routes(team):
    snapshot = team.snapshot
    release = team.project.releases.create(snapshot=snapshot, state="ready")
    default_storage.save(release.file_name, ContentFile(b"zip"))
    doomed = team.project.releases.create(snapshot=snapshot, state="removed")
    yield Route("p/<slug>/export/", get=READERS, post=READERS, archived=True)
    yield Route("p/<slug>/export/file/", query="what=gold&format=jsonl", get=READERS)
    yield Route("p/<slug>/export/downloads/", get=READERS)
    yield Route("p/<slug>/export/compare/", query=f"old={snapshot.pk}&new={snapshot.pk}", get=READERS)
    yield Route("p/<slug>/export/<int:pk>/losses/", get=READERS, pk=snapshot.pk)
    yield Route("p/<slug>/releases/", get=READERS, post=READERS, archived=True)
    yield Route("p/<slug>/releases/<int:pk>.zip", get=READERS, pk=release.pk)
    yield Route("p/<slug>/releases/<int:pk>/delete/", post=MANAGERS, pk=doomed.pk)
