from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.importing.uploads import save_upload
from collection.takedown_requests import Request, request_takedown
from tests.support.furnished import markup
from tests.support.routes import MANAGERS, READERS, Route

MANAGE = {"get": MANAGERS, "post": MANAGERS}


def routes(team):
    yield Route("p/<slug>/pool/", get=READERS)
    yield Route("p/<slug>/samples/", get=READERS, post=MANAGERS, body={"how": "random"})

    file = SimpleUploadedFile("posts.csv", f"id,text,{markup('file')[1:]}\n1,A {markup('post')[1:]},x\n".encode())
    yield Route("p/<slug>/import/", **MANAGE)
    yield Route("p/<slug>/import/preview/<slug:token>/", **MANAGE, token=save_upload(team.project, file, []))
    yield Route("p/<slug>/import/<int:pk>/", get=MANAGERS, pk=team.import_job.pk)
    yield Route("p/<slug>/import/<int:pk>/rejected.csv", get=MANAGERS, pk=team.import_job.pk)

    yield Route("p/<slug>/lexicons/", get=READERS, post=MANAGERS)
    yield Route("p/<slug>/lexicons/<int:pk>/", get=READERS, pk=team.lexicon.pk)
    yield Route("p/<slug>/lexicons/<int:pk>/change/", post=MANAGERS, body={"remove": 1}, pk=team.lexicon.pk)

    yield Route("p/<slug>/sources/", get=READERS)
    yield Route("p/<slug>/sources/recheck/", post=MANAGERS)
    yield Route("p/<slug>/sources/new/<kind>/", **MANAGE, kind="bluesky")
    yield Route("p/<slug>/sources/<int:pk>/", get=READERS, pk=team.source.pk)
    yield Route("p/<slug>/sources/<int:pk>/settings/", **MANAGE, pk=team.source.pk)
    yield Route("p/<slug>/sources/<int:pk>/test/", post=MANAGERS, pk=team.source.pk)
    yield Route("p/<slug>/sources/<int:pk>/control/", post=MANAGERS, body={"start": 1}, pk=team.source.pk)

    [gone] = team.add_posts(["Soon gone"])
    request_takedown(team.project, Request([gone.key]), markup("note"))
    preview = {"ids": f"{team.dispute.post.key}\n{markup('id')}", "reason": markup("note")}
    yield Route("p/<slug>/takedowns/", **MANAGE, body=preview, archived=True)
